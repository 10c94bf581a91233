package profile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/profile/jit"
)

const (
	runtimeJVM    = "java"
	runtimeDotnet = "dotnet"
	runtimeNode   = "node"
	runtimePython = "python"
	// perfMapFolder is fixed by convention, whatever TMPDIR says.
	perfMapFolder = "/tmp"
	// lineTablesFile is where a runner that compiles scripts may say which source line each of their lines came from.
	lineTablesFile = "lines.json"
)

var runtimeAdvice = map[string]string{
	runtimeJVM: "Let stepwatch start the JVM; to attach, it needs JDK 17 or later with jcmd on the PATH, and " +
		"-XX:+PreserveFramePointer for stacks.",
	runtimeDotnet: "Let stepwatch start the program, or start it with DOTNET_PerfMapEnabled=1 " +
		"DOTNET_PerfMapStubGranularity=4 DOTNET_EnableWriteXorExecute=0.",
	runtimeNode: "Let stepwatch start Node, or start it with --perf-basic-prof.",
	runtimePython: "For Python's own functions and lines, install py-spy ('pip install py-spy') and let stepwatch " +
		"start the program.",
}

// runtimeOf recognises a runtime by the name of its program or main library.
func runtimeOf(file string) string {
	switch {
	case file == "java" || file == "libjvm.so":
		return runtimeJVM
	case file == "dotnet" || file == "libcoreclr.so":
		return runtimeDotnet
	case file == "node" || file == "nodejs" || strings.HasPrefix(file, "libnode.so"):
		return runtimeNode
	case strings.HasPrefix(file, "libpython") || strings.TrimRight(file, "0123456789.") == "python":
		return runtimePython
	}
	return ""
}

// prepended sets a variable to a value, followed by what it held.
func prepended(environment []string, name, value, separator string) []string {
	for _, variable := range slices.Backward(environment) {
		if given, found := strings.CutPrefix(variable, name+"="); found {
			value += separator + given
			break
		}
	}
	return append(slices.Clone(environment), name+"="+value)
}

// runtimeEnvironment makes every runtime describe its code. All are set, since
// a script or a build tool may start any of them. The user's own options come last, and so win.
func runtimeEnvironment(environment []string, scratch string) []string {
	environment = prepended(environment, "JAVA_TOOL_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions "+
		"-XX:+UnlockDiagnosticVMOptions -XX:+PreserveFramePointer -XX:+DebugNonSafepoints "+
		"-XX:+PrintAssembly -XX:+PrintInterpreter -XX:+DumpPerfMapAtExit -XX:-DisplayVMOutput -XX:+LogVMOutput "+
		`"-XX:LogFile=`+filepath.Join(scratch, "jvm-%p.log")+`"`, " ")
	environment = prepended(environment, "NODE_OPTIONS", "--perf-prof --interpreted-frames-native-stack", " ")
	return append(
		environment,
		// Without the last two, the jitdump is cut short and the samples fall in a second mapping of the code.
		"DOTNET_PerfMapEnabled=1",
		"DOTNET_PerfMapJitDumpPath="+scratch,
		"DOTNET_PerfMapStubGranularity=4",
		"DOTNET_EnableWriteXorExecute=0",
		"PYTHONPERFSUPPORT=1",
		"STEPWATCH_LINE_TABLES="+filepath.Join(scratch, lineTablesFile),
	)
}

// printsCode recognises the JVM's functions that run only because of runtimeEnvironment.
func printsCode(function string) bool {
	switch function {
	case "nmethod::print_nmethod",
		"nmethod::decode2",
		"Disassembler::decode",
		"AbstractDisassembler::decode_instruction_abstract",
		"AbstractInterpreter::print",
		"StubQueue::print",
		"CodeCache::write_perf_map":
		return true
	}
	return false
}

// runtimeFiles finds what the runtimes of a recording wrote.
type runtimeFiles struct {
	// scratch and started are set if we started the program.
	scratch string
	started time.Time
	// confined, if set, lists the only folders that may be read: a sandboxed program can name any path.
	confined []string
	// attached says that the processes still run, so that their code can be read from memory.
	attached bool
}

// read returns each account of a process's generated code, the richest first.
func (f runtimeFiles) read(p *process, wanted jit.Wanted) [][]*jit.Blob {
	var accounts [][]*jit.Blob
	load := func(path string, parse func(io.Reader, jit.Wanted) []*jit.Blob) (blobs []*jit.Blob) {
		if file := f.open(path); file != nil {
			blobs = parse(file, wanted)
			accounts = append(accounts, blobs)
			_ = file.Close()
		}
		return blobs
	}
	if f.scratch != "" {
		for _, blob := range load(filepath.Join(f.scratch, fmt.Sprintf("jvm-pid%d.log", p.pid)), jit.ReadHotSpotLog) {
			blob.Time += p.born
		}
	}
	for _, dump := range p.dumps {
		f.mapLines(load(dump, jit.ReadDump))
	}
	for _, blob := range load(perfMapPath(p.pid), jit.ReadPerfMap) {
		if f.attached && !blob.Interpreted && blob.End-blob.Start <= largestRoutine {
			blob.Code = readMemory(int(p.pid), blob.Start, blob.End)
		}
	}
	return accounts
}

func (f runtimeFiles) mapLines(blobs []*jit.Blob) {
	if f.scratch == "" {
		return
	}
	file := f.open(filepath.Join(f.scratch, lineTablesFile))
	if file != nil {
		jit.MapLines(blobs, file)
		_ = file.Close()
	}
}

func perfMapPath(pid uint32) string { return fmt.Sprintf("%s/perf-%d.map", perfMapFolder, pid) }

// open returns nil for a file that is missing, out of bounds, or left by an earlier process with the same number.
func (f runtimeFiles) open(path string) *os.File {
	// File times come from a coarser clock than ours.
	if info, err := os.Stat(path); err != nil || info.ModTime().Before(f.started.Add(-time.Second)) {
		return nil
	}
	return openWithin(f.confined, path)
}

// remove deletes what runtimes wrote outside the scratch folder because we told them to.
func (f runtimeFiles) remove(processes []*process) {
	for _, p := range processes {
		if p.runtime == "" {
			continue
		}
		litter := append([]string{perfMapPath(p.pid)}, p.dumps...)
		for _, dump := range p.dumps {
			entries, _ := os.ReadDir(filepath.Dir(dump))
			for _, entry := range entries {
				if matches, _ := filepath.Match(fmt.Sprintf("isolate-0x*-%d-v8.log", p.pid), entry.Name()); matches {
					litter = append(litter, filepath.Join(filepath.Dir(dump), entry.Name()))
				}
			}
		}
		for _, path := range litter {
			if file := f.open(path); file != nil {
				_ = file.Close()
				_ = os.Remove(path)
			}
		}
	}
}

// interpreterOf gives the words of a script's first line, and none for any other program.
func interpreterOf(program string) []string {
	file := openRegular("", program)
	if file == nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	first, _, _ := strings.Cut(string(start), "\n")
	if words, isScript := strings.CutPrefix(first, "#!"); isScript {
		return strings.Fields(words)
	}
	return nil
}

// runtimeOfCommand recognises a runtime's own program, a script for it, and either behind a shell or a launcher.
func runtimeOfCommand(program string, args []string) string {
	words := append([]string{program}, interpreterOf(program)...)
	if isLauncher(program) {
		words = strings.Fields(strings.Join(args, " "))
	}
	for _, word := range words {
		name := filepath.Base(strings.Trim(word, `"'`))
		if name == "pytest" {
			return runtimePython
		}
		if runtimeOf(name) != "" {
			return runtimeOf(name)
		}
	}
	return ""
}

func isLauncher(program string) bool {
	return slices.Contains(strings.Fields("sh bash dash env uv poetry pdm hatch"), filepath.Base(program))
}
