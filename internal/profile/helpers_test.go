package profile

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/testenv"
)

func testdata(name string) string {
	return filepath.Join(testenv.Root(), "internal", "profile", "testdata", name)
}

// run runs a tool in a folder, and returns what it printed.
func run(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, tool), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, output)
	}
	return string(output)
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// buildC builds testdata/hot.c in a folder whose name has a space.
func buildC(t *testing.T, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "hot program")
	run(t, "", "gcc", append([]string{"-O2", "-o", program, testdata("hot.c")}, flags...)...)
	return program
}

func buildGoTest(t *testing.T, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.invalid/hot\n\ngo 1.24\n")
	write(t, dir, "hot_test.go", content(t, testdata("hot_test.go.txt")))
	run(t, dir, "go", append([]string{"test", "-c", "-vet=off", "-o", "hot.exe"}, flags...)...)
	return filepath.Join(dir, "hot.exe")
}

func needSampling(t *testing.T) {
	t.Helper()
	if refusal := sampler.Probe(t.Context()).Refusal; refusal != nil {
		testenv.Lacks(t, refusal.Error())
	}
}

func record(t *testing.T, options Options, args ...string) *Profile {
	t.Helper()
	return recordCommand(t, options, Command{Args: args})
}

func recordCommand(t *testing.T, options Options, command Command) *Profile {
	t.Helper()
	needSampling(t)
	p, err := Record(t.Context(), command, options)
	if err != nil {
		t.Fatal(err)
	}
	checkConsistent(t, p)
	return p
}

// checkConsistent holds what every profile promises.
func checkConsistent(t *testing.T, p *Profile) {
	t.Helper()
	var methods, sources float64
	for _, method := range p.Methods {
		methods += method.Share
	}
	for _, source := range p.Sources {
		sources += source.Share
	}
	if p.Samples > 0 && (math.Abs(methods-1) > 1e-9 || math.Abs(sources-1) > 1e-9) {
		t.Errorf("the methods add up to %v and the sources to %v", methods, sources)
	}
	for _, region := range p.Regions {
		var instructions float64
		for _, instruction := range region.Instructions {
			instructions += instruction.Share
		}
		if math.Abs(instructions-region.Share) > 1e-9 {
			t.Errorf("the instructions of %s add up to %v, not %v", region.Method, instructions, region.Share)
		}
	}
	if _, err := json.Marshal(p); err != nil {
		t.Error(err)
	}
	if err := p.Stacks.check(); err != nil {
		t.Error(err)
	}
}

// hottest insists that the first method and region are a function's, and that the region holds its loop.
func hottest(t *testing.T, p *Profile, name string) Region {
	t.Helper()
	if len(p.Regions) == 0 || p.Methods[0].Name != name || p.Regions[0].Method != name {
		t.Fatalf("%s is not the hottest, with assembly: %+v\n%v", name, p.Methods[:min(len(p.Methods), 5)], p.Notes)
	}
	region := p.Regions[0]
	if !slices.ContainsFunc(region.Instructions, func(i Instruction) bool { return i.Target >= region.Start && i.Target < i.Address }) {
		t.Errorf("the region of %s has no loop", name)
	}
	if i := slices.IndexFunc(region.Instructions, func(i Instruction) bool { return i.Share > 0 && strings.HasPrefix(i.Text, ".byte") }); i >= 0 {
		t.Errorf("not decoded: %+v", region.Instructions[i])
	}
	return region
}

// inlinedFrom insists that the region has code of one function inlined into another, and returns an instruction of it.
func inlinedFrom(t *testing.T, region Region, inner, source string) Instruction {
	t.Helper()
	for _, i := range region.Instructions {
		outer := len(i.Frames) - 1
		if outer > 0 && i.Frames[0].Function == inner && i.Frames[outer].Function == region.Method && i.Source == source {
			return i
		}
	}
	t.Fatalf("no instruction is from %s at %s: %+v", inner, source, region.Instructions)
	return Instruction{}
}

func folded(t *testing.T, p *Profile) string {
	t.Helper()
	var out strings.Builder
	if err := p.WriteFolded(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}

func shareOf(p *Profile, name string) (share float64) {
	for _, method := range p.Methods {
		if method.Name == name {
			share += method.Share
		}
	}
	return share
}
