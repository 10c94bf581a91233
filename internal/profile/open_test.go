package profile

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
)

const someStacks = "main;parse;read_[k] 10\nmain;parse;a b<c> 60\nmain;parse;parse 20\nmain 10\n"

func openText(t *testing.T, text string) *Profile {
	t.Helper()
	p, err := Open(write(t, t.TempDir(), "stacks", text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	checkConsistent(t, p)
	return p
}

// damage opens copies of a file with some bytes changed: any result will do, but for a crash or a hang.
func damage(t *testing.T, whole string) {
	t.Helper()
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for range 20 {
		copied := []byte(whole)
		for range 8 {
			copied[8+random.IntN(1+random.IntN(len(copied)-8))] = byte(random.Uint32())
		}
		if p, err := Open(write(t, dir, "damaged", string(copied)), Options{}); err == nil {
			checkConsistent(t, p)
		}
	}
}

func TestFoldedStacks(t *testing.T) {
	want := []Method{{"a b<c>", "program", 0.6, 0.6}, {"parse", "program", 0.2, 0.9}, {"main", "program", 0.1, 1}, {"read", "[kernel]", 0.1, 0.1}}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(someStacks)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"plain":  someStacks,
		"saved":  "\ufeff# comment\r\n\r\n" + strings.ReplaceAll(someStacks, "\n", " \r\n"),
		"CR":     strings.ReplaceAll(someStacks, "\n", "\r"),
		"UTF-16": string(wide),
	} {
		if got := openText(t, text).Methods; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestExportsOpenAgain(t *testing.T) {
	original := openText(t, someStacks)
	var packed bytes.Buffer
	if err := original.WritePprof(&packed); err != nil {
		t.Fatal(err)
	}
	saved, _ := json.Marshal(original)
	for name, exported := range map[string]string{"folded": folded(t, original), "pprof": packed.String(), "JSON": string(saved)} {
		if got, want := folded(t, openText(t, exported)), "main 10\nmain;parse;a b<c> 60\nmain;parse;parse 20\nmain;parse;read 10\n"; got != want {
			t.Errorf("%s: got %q", name, got)
		}
		damage(t, exported)
	}
}

func TestBadFilesNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "no samples",
		"main;a 1\nmain;b\n": "line 2",
		"main;a -1\n":        "line 1",
		"main;a NaN\n":       "line 1",
		"\x00\x01\x02":       "none of perf.data",
		"PERFILE2\x68\x00\x00\x00\x00\x00\x00\x00": "damaged",
		"FLR\x00\x00\x02":                          "damaged",
		`{"benchmarks": []}`:                       "not a profile",
		`{"stepwatch_profile": 99}`:                "newer",
		`{"stepwatch_profile": 1, "total": 1, "stacks": {"parent": [0], "frame": [0], "self": [1]}}`: "damaged",
	} {
		_, err := Open(write(t, t.TempDir(), "input", text), Options{})
		fails(t, err, "input", want)
	}
}

func TestJFR(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Compiling the source first makes the recording long enough to have its tables in several parts.
	run(t, dir, "java", "-XX:StartFlightRecording=filename=hot.jfr,settings=profile", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", testdata("Hot.java"))
	p, err := Open(filepath.Join(dir, "hot.jfr"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	checkConsistent(t, p)
	contains(t, folded(t, p), "Hot::main;Hot::hotLoop")
	damage(t, content(t, filepath.Join(dir, "hot.jfr")))
	for line := range strings.Lines(run(t, dir, "jfr", "summary", "hot.jfr")) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == "jdk.ExecutionSample" && fields[1] == strconv.FormatInt(p.Samples, 10) {
			return
		}
	}
	t.Errorf("jfr summary does not count %d samples", p.Samples)
}

func TestTooManyStacksKeepTheirLeaves(t *testing.T) {
	t.Parallel()
	c, random := newCollector("", Options{}), rand.New(rand.NewPCG(3, 4))
	left, right, leaf := c.intern(Frame{Name: "left"}), c.intern(Frame{Name: "right"}), c.intern(Frame{Name: "leaf"})
	for range maxNodes / 20 {
		stack := []int32{leaf}
		for range 60 {
			stack = append(stack, []int32{left, right}[random.IntN(2)])
		}
		c.add(stack, 1)
	}
	p := c.finish()
	if len(p.Stacks.Parent) > maxNodes+maxDepth || shareOf(p, "leaf") != 1 {
		t.Errorf("%d nodes, methods %+v", len(p.Stacks.Parent), p.Methods)
	}
	contains(t, strings.Join(p.Notes, "\n"), "too many")
}
