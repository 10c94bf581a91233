package object

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/testenv"
)

// The files are those that Go's own tests use, and come with the toolchain.
func TestMainIsFoundInEachFormat(t *testing.T) {
	root, err := exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"elf/testdata/gcc-amd64-linux-exec":           "push rbp",
		"macho/testdata/gcc-amd64-darwin-exec.base64": "push rbp",
		"pe/testdata/gcc-amd64-mingw-exec":            "sub rsp, 0x28",
	} {
		image, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "debug", name))
		if err != nil {
			testenv.Lacks(t, "this Go toolchain comes without its test files")
		}
		if strings.HasSuffix(name, ".base64") {
			image, _ = base64.StdEncoding.DecodeString(string(image))
		}
		file, err := Read(bytes.NewReader(image), name)
		if err != nil {
			t.Fatal(err)
		}
		var first string
		for offset := uint64(0); offset < uint64(len(image)) && first == ""; offset++ {
			address, _ := file.Address(offset)
			if function, _ := file.Function(address); function.Name == "main" {
				first = disasm.Decode(file.Arch, file.Code(function.Start, function.End), function.Start, disasm.Intel)[0].Text
			}
		}
		if first != want {
			t.Errorf("%s: main starts with %q", name, first)
		}
	}
}

func TestDemangle(t *testing.T) {
	for mangled, want := range map[string]string{
		"_ZNK4demo3KeyIjEltERKS1_": "demo::Key<unsigned int>::operator<",
		"_Znwm@plt":                "operator new@plt",
		"_ZN3hot8hot_loop17h8a2f3c1d9e0b4765E.llvm.123456": "hot::hot_loop",
		"memcpy@@GLIBC_2.14":   "memcpy",
		"runtime.memmove.abi0": "runtime.memmove",
	} {
		if got := Demangle(mangled); got != want {
			t.Errorf("%s: got %q", mangled, got)
		}
	}
}
