package measure

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/measure/process"
)

// toolchains tells from a project's files which command prints its toolchain's version.
var toolchains = []struct{ files, command string }{
	{"go.mod", "go version"},
	{"Cargo.toml", "rustc --version"},
	{"pom.xml build.gradle build.gradle.kts", "java --version"},
	{"*.csproj *.fsproj *.sln *.slnx", "dotnet --version"},
	{"package.json", "node --version"},
	{"pyproject.toml setup.py requirements.txt", "python3 --version"},
	{"CMakeLists.txt meson.build Makefile *.c *.cc *.cpp", "cc --version"},
}

const (
	buildPrograms  = "go cargo rustc cc c++ gcc g++ clang clang++ ld cmake java javac mvn dotnet node python python3"
	buildVariables = `^(GO[A-Z0-9]*|CGO_\w+|CC|CXX|(C|CPP|CXX|LD)FLAGS|RUST\w+|CARGO_\w+|CMAKE_\w+|JAVA_\w+|MAVEN_\w+|DOTNET_\w+|NODE_\w+|PYTHON\w+|VIRTUAL_ENV)=`
)

// toolchainStamp changes when a well-known compiler, a variable that steers one, or the build's own program does.
func toolchainStamp(build string) []string {
	programs := strings.Fields(buildPrograms)
	if words := strings.Fields(build); len(words) > 0 && (filepath.IsAbs(words[0]) || filepath.Base(words[0]) == words[0]) {
		programs = append(programs, words[0])
	}
	var stamp []string
	for _, program := range programs {
		path, _ := exec.LookPath(program)
		if info, err := os.Stat(path); err == nil {
			stamp = append(stamp, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	steers := regexp.MustCompile(buildVariables)
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		if steers.MatchString(variable) {
			stamp = append(stamp, variable)
		}
	}
	return stamp
}

// toolchain asks in the worktree, since a project may pin its own version.
func (b *Built) toolchain(ctx context.Context) (string, error) {
	ask := func(line string) (string, error) {
		var answer process.Tail
		_, err := b.execute(ctx, StepBuild, b.inDir(process.Shell(line), b.Dir), &answer, process.Options{})
		return answer.String(), withOutput(err, &answer)
	}
	if b.Suite.Toolchain != "" {
		return ask(b.Suite.Toolchain)
	}
	files, _ := os.ReadDir(b.Dir)
	for _, known := range toolchains {
		for pattern := range strings.FieldsSeq(known.files) {
			if !slices.ContainsFunc(files, func(file os.DirEntry) bool { found, _ := filepath.Match(pattern, file.Name()); return found }) {
				continue
			}
			if answer, err := ask(known.command); err == nil {
				first, _, _ := strings.Cut(answer, "\n")
				return strings.TrimPrefix(strings.TrimSpace(first), "go version "), nil
			}
			break
		}
	}
	return "", context.Cause(ctx)
}
