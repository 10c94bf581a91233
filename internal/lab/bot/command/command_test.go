package command

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

var known = VocabularyOf(&config.Config{Variants: map[string]config.Variant{"mono": {}, "nonativepgo": {}}})

// differences is the command as JSON, without the fields that a bare mention has too.
func differences(t *testing.T, body string) string {
	t.Helper()
	fields := func(body string) (all map[string]json.RawMessage) {
		parsed, err := Parse(body, known, "perf-lab[bot]")
		if err != nil {
			t.Fatalf("%q: %v", body, err)
		}
		encoded, _ := json.Marshal(parsed)
		if err := json.Unmarshal(encoded, &all); err != nil {
			t.Fatal(err)
		}
		return all
	}
	got := fields(body)
	for name, usual := range fields("@stepwatch") {
		if string(got[name]) == string(usual) {
			delete(got, name)
		}
	}
	encoded, _ := json.Marshal(got)
	return strings.ReplaceAll(string(encoded[1:len(encoded)-1]), `"`, "'")
}

func TestCommands(t *testing.T) {
	const both = "'targets':['arm64','amd']"
	for body, want := range map[string]string{
		"@stepwatch -intel":                                        "",
		"@stepwatch -arm64 -amd -ARM64":                            both,
		"Let us see.\r\n\r\n  @StepWatch: -arm64\u00a0-amd \r\nOK": both,
		"@stepwatch –arm64 —amd":                                   both,
		"@stepwatch `-arm64 -amd`":                                 both,
		"@stepwatch -arm64 \\\n  -amd\n- a list":                   both,
		"@perf-lab -arm64 -amd":                                    both,
		"> @stepwatch -intel\n\n@stepwatch -arm64 -amd":            both,
		"@stepwatch -perf":                                         "'profiler':true",
		"@stepwatch --profiler":                                    "'profiler':true",
		"@stepwatch --profiler EP":                                 "'args':['--profiler','EP']",
		"@stepwatch -perf_events ld_align_lat":                     "'events':['ld_align_lat'],'profiler':true",
		"@stepwatch -perf-events=a, cpu/event=0x3c,umask=0/":       "'events':['a','cpu/event=0x3c,umask=0/'],'profiler':true",
		"@stepwatch -commit 72ea87f vs 380898a":                    "'commits':['72ea87f','380898a']",
		"@stepwatch -commit main~2 -mono":                          "'commits':['main~2'],'variants':['mono']",
		"@stepwatch -commit https://forge.invalid/o/r/commit/72e":  "'commits':['72e']",
		"@stepwatch -pr #12 -nonativepgo":                          "'pr':12,'variants':['nonativepgo']",
		"@stepwatch help":                                          "'help':true",
		"@stepwatch Accept, it buys safety's sake":                 "'targets':[],'triage':'accept'",
		`@stepwatch --envvars A:"--interpreter" --filter “*a b*”`:  "'args':['--envvars','A:--interpreter','--filter','*a b*']",
		`@stepwatch -bench=A\d -count 3 -benchmem $(id);`:          `'args':['-bench=A\\d','-count','3','-benchmem','$(id);']`,
		"@stepwatch decode -f 1 -jvmArgs -Xmx1g -- -amd":           "'args':['decode','-f','1','-jvmArgs','-Xmx1g','-amd']",
		"@stepwatch\n\n```Go\nx\n\n@stepwatch -amd\n```\n```\ny":   `'language':'go','snippet':'x\n\n@stepwatch -amd'`,
		"@stepwatch -perf ```cs\r\n[Benchmark] void A() {}```":     "'language':'cs','profiler':true,'snippet':'[Benchmark] void A() {}'",
		"@stepwatch ```def bench(): pass```":                       "'language':'python','snippet':'def bench(): pass'",
		"@stepwatch\n  ````py\n  if a:\n    ```\n  ````":           "'language':'py','snippet':'if a:\\n  ```'",
		"```\nsome log\n```\n@stepwatch":                           "",
		"~~~\nfunc B(b *testing.B)\n~~~\n@stepwatch":               "'language':'go','snippet':'func B(b *testing.B)'",
	} {
		if got := differences(t, body); got != want {
			t.Errorf("%q:\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestTheReferenceManualsExample(t *testing.T) {
	manual, err := os.ReadFile(testenv.Shared(t, "reference/bot-manual.txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "Examples:")
	const want = "'args':['--envvars','DOTNET_JitDisasm:Foo'],'profiler':true,'targets':['intel','arm64']"
	if got := differences(t, "@stepwatch"+example); got != want {
		t.Errorf("got %s", got)
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"-amr64":                   "did you mean -arm64?",
		"-intel -profile":          "did you mean -profiler?",
		"-prof":                    "did you mean -profiler?",
		"-comit=abc":               "did you mean -commit?",
		"-nonativpgo":              "did you mean -nonativepgo?",
		"arm64":                    "did you mean -arm64?",
		"acept":                    "did you mean accept?",
		"-amd=1":                   "takes no value",
		"-commit":                  "one commit or two",
		"-commit a vs":             "one commit or two",
		"-commit a vs b vs c":      "one commit or two",
		"-commit --upload-pack=x":  "one commit or two",
		"-commit a..b":             "BASE vs HEAD",
		"-commit 'a;b'":            "is not a commit",
		"-pr x":                    "number of one pull request",
		"-pr 0":                    "number of one pull request",
		"-pr 1 -pr 2":              "number of one pull request",
		"-perf_events -amd":        "names of events",
		"-perf_events a,-o":        "not the name of an event",
		`--filter "a`:              "not closed",
		"\n```go\n```":             "empty",
		strings.Repeat("a ", 300):  "more than 200 words",
		strings.Repeat("a", 1<<20): "longer than 256 KiB",
	} {
		if _, err := Parse("@stepwatch "+line, known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", line, err, want)
		}
	}
}

func TestTalkAboutTheBotIsNoCommand(t *testing.T) {
	for _, body := range []string{
		"", "thanks @stepwatch -amd", "> @stepwatch -amd", "`@stepwatch -amd`", "```\n@stepwatch -amd\n```",
		"@stepwatcher -amd", "@stepwatch-team look", "@stepwatch/owners", "<!--\n@stepwatch -amd\n-->",
	} {
		if _, err := Parse(body, known); !errors.Is(err, ErrNotAddressed) || Addressed(body) {
			t.Errorf("%q: %v", body, err)
		}
	}
}

func TestAProjectsOwnWords(t *testing.T) {
	settings := &config.Config{Bot: config.Bot{Targets: []string{"graviton", "m2"}, DefaultTarget: "m2"}}
	own := VocabularyOf(settings)
	if parsed, err := Parse("@stepwatch", own); err != nil || parsed.Targets[0] != "m2" {
		t.Errorf("the default: %+v, %v", parsed, err)
	}
	if _, err := Parse("@stepwatch -intel", own); err == nil {
		t.Error("-intel is accepted, though the project has no such target")
	}
	manual := Manual(settings, own).Markdown()
	if !strings.Contains(manual, "`-graviton`") || strings.Contains(manual, "intel") || Addressed(manual) {
		t.Errorf("the manual:\n%s", manual)
	}
}

func TestAnyCommentIsReadSafely(t *testing.T) {
	parts := rapid.SampledFrom([]string{"@stepwatch", " ", " ", "\n", "```", "~~~", "`", `"`, "'", "-", "--", "=", "-commit", "vs", "-pr", "-perf_events", ",", "a", "1", "—", "\xff", "<!--", "-->"})
	rapid.Check(t, func(t *rapid.T) {
		parsed, err := Parse("@stepwatch "+strings.Join(rapid.SliceOfN(parts, 0, 30).Draw(t, "parts"), ""), known)
		if err != nil {
			return
		}
		for _, value := range append(parsed.Commits, parsed.Events...) {
			if value == "" || value[0] == '-' {
				t.Fatalf("%q could be taken for an option", value)
			}
		}
	})
}
