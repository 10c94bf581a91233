package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanFile = `[project]
name = "démo"
[suite.Unit]
build = """
make
make bench"""
run = "./bench"
env = { CFLAGS = "-O2" }
[[detect.override]]
threshold = "5%"
[[detect.override]]
threshold = "7%"
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := Parse(FileName, []byte(cleanFile))
	if err != nil || want.Suites["Unit"].Env["CFLAGS"] != "-O2" || len(want.Detect.Overrides) != 2 {
		t.Fatalf("%+v, %v", want, err)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanFile)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"byte-order mark": "\ufeff" + cleanFile,
		"UTF-16":          wide,
		"CRLF":            strings.ReplaceAll(cleanFile, "\n", "\r\n"),
		"letter case":     strings.NewReplacer("[project]", "[Project]", "run =", "RUN =", "suite.", "Suite.", "env", "Env").Replace(cleanFile),
	} {
		if got, err := Parse(FileName, []byte(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestMistakesNameTheirLineAndCure(t *testing.T) {
	for _, test := range [][2]string{
		{"[suite.a]\n\nbiuld = 'x'", `:3: unknown key "biuld" in [suite.a]; the nearest valid key is "build"`},
		{"[suites.a]\nrun = 'x'", `:1: unknown key "suites"; the nearest valid key is "suite"`},
		{"[[detect.override]]\nmetrc = 'x'", `:2: unknown key "metrc" in [detect.override]; the nearest valid key is "metric"`},
		{"suite.a = { rn = 'x' }", `:1: unknown key "rn" in [suite.a]; the nearest valid key is "run"`},
		{"[project]\nprerequisites = []", `"prerequisites" belongs in [repro]`},
		{"[project]\nnme = 'a'\nurll = 'b'", `:3: unknown key "urll"`},
		{"[suite]\nrun = 'x'", ":2: this section needs a name, as in [suite.NAME]"},
		{"[[suite]]\nrun = 'x'", ":1: write [suite.NAME]"},
		{"[detect.override]", ":1: write [[detect.override]]"},
		{"[project.name]", ":1: project.name is a key"},
		{"[suite.a]\nrun = ['x']", ":2: suite.a.run must be text in quotes"},
		{"[suite.a.env]\nN = 1", ":2: suite.a.env.N must be text in quotes"},
		{"[repro]\nprerequisites = 'Go'", ":2: repro.prerequisites must be a list"},
		{"[detect]\nthreshold = 0.5", `:2: detect.threshold: "0.5" is not a percentage`},
		{"[[detect.override]]\nbenchmark = '('", ":2: detect.override.benchmark: error parsing regexp"},
		{"[[detect.override]]\nlimit = 'fast'", `:2: detect.override.limit: "fast" is not a limit`},
		{"[[detect.override]]\nlimit = '1,500 ms'", "could be read two ways"},
		{"[[detect.override]]\nlimit = '5 ms'", "number 1 has a limit, so it needs a metric"},
		{"[project]\nname = 'a'\nName = 'b'", ":3: project.name is set twice"},
		{"[project]\nname = “a”", "straight quotes"},
		{"```toml\n[project]\n```", "Markdown fence"},
		{"[project]\rname = 'a'", "line ends"},
		{"[project]\nname =\u00a0'a'", "no-break space"},
		{"[project]\nname: a", "key = value"},
		{"[project]\nname = demo", "text needs quotes"},
		{"[suite.a]\nrun = \"bin\\main.exe\"", "single quotes"},
		{strings.Repeat("# padding\n", 200_000), "larger than 1 MiB"},
		{"[repro]\nprerequisites = " + strings.Repeat("[", 500_000), ":2: "},
	} {
		if _, err := Parse(FileName, []byte(test[0])); err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%.60q: got %v, want %s", test[0], err, test[1])
		}
	}
}

func TestFindLooksUpward(t *testing.T) {
	top := t.TempDir()
	if err := os.WriteFile(filepath.Join(top, FileName), []byte(cleanFile), 0o644); err != nil {
		t.Fatal(err)
	}
	if got, err := Find(filepath.Join(top, "a", "b")); err != nil || got.Dir != top || got.Project.Name != "démo" {
		t.Errorf("%+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(cleanFile))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse(FileName, data); err != nil && !strings.HasPrefix(err.Error(), FileName) {
			t.Errorf("the message does not name the file: %v", err)
		}
	})
}
