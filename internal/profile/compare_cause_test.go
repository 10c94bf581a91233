package profile

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stepwatch/internal/profile/patch"
)

const shopSource = `LIMIT = 10

def run(orders):
    for order in orders:
        total(order)
        label(order)

@cache
def total(order):
    if order in seen:
        return seen[order]
    return add(order)

def add(order):
    first = order.first
    return sum(order[:LIMIT])

def label(order):
    return order.name
`

// shopProfile reads stacks such as "run:5;total:10 30", in which a function outside shop.py has no line.
func shopProfile(t *testing.T, root, stacks string) *Profile {
	t.Helper()
	stacks = regexp.MustCompile(`(\w{3,}):(\d+)`).ReplaceAllString(stacks, "$1 ("+filepath.ToSlash(root)+"/shop.py:$2)")
	return openText(t, strings.NewReplacer(", ", "\n", "lower", "lower (/usr/lib/python3.11/text.py:1)").Replace(stacks))
}

// shopCommits makes an edit, given as pairs of old and new text.
func shopCommits(t *testing.T, edit ...string) *Commits {
	t.Helper()
	commits := &Commits{BaseRoot: t.TempDir(), HeadRoot: t.TempDir(), Files: []string{"shop.py"}}
	base := write(t, commits.BaseRoot, "shop.py", shopSource)
	head := write(t, commits.HeadRoot, "shop.py", strings.NewReplacer(edit...).Replace(shopSource))
	diff, _ := exec.Command("git", "diff", "--no-index", "--no-color", "--no-ext-diff", "--unified=0", base, head).Output()
	commits.Diff = patch.Parse(string(diff))
	commits.Diff[0].BasePath, commits.Diff[0].HeadPath = "shop.py", "shop.py"
	return commits
}

func TestTheChangedLineIsNamed(t *testing.T) {
	const base = "run:5;total:10 1000, run:5;total:12;add:15 500, run:5;total:12;add:16 500, run:6;label:19 2000"
	// These are on the hot path, and cost nothing.
	inCaller, inCallee := []string{"total(order)\n ", "total(order, )\n "}, []string{"= order.first", "= (order.first)"}
	for _, c := range []struct {
		name       string
		edit       []string
		head, want string
	}{
		{"a new call", append([]string{"order.name", "order.name.lower()"}, inCallee...),
			base + ", run:6;label:19;lower 1000",
			"`label` (shop.py:19, changed here) now calls `lower (text.py)`: all of the increase."},
		{"below a harmless edit", append([]string{"order[:LIMIT]", "sorted(order)"}, inCaller...),
			base + ", run:5;total:12;add:16 1000",
			"`add` (shop.py:16, changed here) spends more time: all of the increase."},
		{"above a harmless edit", append([]string{"        label(order)\n", "        add(order)\n        label(order)\n"}, inCallee...),
			"run:5;total:11 1000, run:5;total:13;add:16 500, run:5;total:13;add:17 500, run:7;label:20 2000, run:6;add:16 500, run:6;add:17 500",
			"`run` (shop.py:6, changed here) now calls `add (shop.py)`: all of the increase."},
		{"a removed shortcut", append([]string{"    if order in seen:\n        return seen[order]\n", ""}, inCaller...),
			"run:5;total:10;add:13 2000, run:5;total:10;add:14 2000, run:6;label:17 2000",
			"`total` (shop.py:10, changed here) spends more time in `add (shop.py)`: all of the increase."},
		{"a removed decorator", []string{"@cache\n", ""},
			"run:5;total:9 2000, run:5;total:11;add:14 1000, run:5;total:11;add:15 1000, run:6;label:18 2000",
			"`total` (shop.py:8, changed here) "},
		{"a constant", append([]string{"LIMIT = 10", "LIMIT = 99"}, inCaller...),
			base + ", run:5;total:12;add:16 1000",
			"`add (shop.py)` uses `LIMIT` (shop.py:1, changed here): all of the increase."},
		{"a renamed function", []string{"label(", "title(", "order[:LIMIT]", "sorted(order)"},
			strings.Replace(base, "label", "title", 1) + ", run:5;total:12;add:16 1000",
			"`add` (shop.py:16, changed here) spends more time: all of the increase."},
		{"below a renamed variable", []string{"def run(orders):\n    for order in orders:\n        total(order)\n        label(order)",
			"def run(orders):\n    for one in orders:\n        total(one)\n        label(one)"},
			base + ", run:6;label:19 1000",
			"All of the increase is in `label (shop.py)`. No changed line leads to it."},
		{"a field that is set elsewhere", []string{"first = order.first", "order.name = order.first * 99"},
			base + ", run:6;label:19 1000",
			"`label (shop.py)` uses `name` (shop.py:15, changed here): all of the increase."},
		{"a new call of a function whose field is set elsewhere",
			[]string{"first = order.first", "order.first = order.first",
				"order.name", "order.name + tag(order)\n\ndef tag(order):\n    return order.first"},
			base + ", run:6;label:19;tag:22 1000",
			"`label` (shop.py:19, changed here) now calls `tag (shop.py)`"},
		{"a callee without samples", []string{"order.name", "order.name.lower()"},
			"run:5;total:10 1000, run:5;total:12;add:15 500, run:5;total:12;add:16 500, run:6;lower 3000",
			"`run (shop.py)` uses `label` (shop.py:19, changed here)"},
		{"only a comment", []string{"order.name", "order.name  # as typed"},
			base + ", run:6;label:19 1000",
			"All of the increase is in `label (shop.py)`. No changed line leads to it."},
		{"elsewhere", inCallee,
			base + ", run:6;label:19 1000",
			"All of the increase is in `label (shop.py)`. No changed line leads to it."},
	} {
		commits := shopCommits(t, c.edit...)
		d := Compare(shopProfile(t, commits.BaseRoot, base), shopProfile(t, commits.HeadRoot, c.head), Measured{}, commits)
		if !strings.HasPrefix(d.Headline, c.want) || d.Functions[0].Name != d.Culprit {
			t.Errorf("%s: %s", c.name, d.Headline)
		}
	}
}

func TestAChangedLineStandsOutOfFewSamplesUnlessItsWorkOnlyMoved(t *testing.T) {
	const base = "run:5;total:12;add:15 20, run:5;total:12;add:16 260, run:6;label:19 120"
	for head, line := range map[string]int{
		"run:5;total:12;add:15 20, run:5;total:12;add:16 24, run:5;total:12;add:17 260, run:6;label:20 120": 16,
		"run:5;total:12;add:15 20, run:5;total:12;add:16 200, run:5;total:12;add:17 65, run:6;label:20 139": 0,
	} {
		commits := shopCommits(t, "order.first\n", "order.first\n    order.sort()\n")
		d := Compare(shopProfile(t, commits.BaseRoot, base), shopProfile(t, commits.HeadRoot, head), Measured{}, commits)
		if cmp.Or(d.Cause, &Cause{}).Line != line {
			t.Errorf("want line %d: %s", line, d.Headline)
		}
	}
}

func TestBareNames(t *testing.T) {
	for name, want := range map[string]string{
		"example.org/a.(*Parser).next.func1": "next", "a.Map[go.shape.int]": "Map", "a.utf8": "utf8", "a.each-range1": "each",
		"<a::Row as core::clone::Clone>::clone": "clone", "a::parse::{{closure}}": "parse", "a::Key<int>::find": "find",
		"org.a.Row::lambda$parse$0": "parse", "org.a.Row$Cell::<init>": "Cell", "Parser.next (a.py)": "next",
	} {
		if got := bareName(name); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestANewSleepIsNamed(t *testing.T) {
	commits := shopCommits(t, "order.name", "sleep(1)")
	base := shopProfile(t, commits.BaseRoot, "run:5;total:10 1000, run:6;label:19 20")
	head := shopProfile(t, commits.HeadRoot, "run:5;total:10 1000, run:6;label:19 20, run:6;label:19;sleep (/usr/lib/python3.11/t.py:1) 3")
	base.Runs, head.Runs = 1, 1
	d := Compare(base, head, Measured{Base: 100, Head: 300}, commits)
	if d.Headline != "The slowdown is not in work on the CPU: `label` (shop.py:19, changed here) now calls `sleep (t.py)`." {
		t.Error(d.Headline)
	}
}

func TestAFunctionWithoutLinesIsFoundByName(t *testing.T) {
	commits := &Commits{HeadRoot: t.TempDir(), Diff: patch.Parse("diff --git\n--- a.cpp\n+++ a.cpp\n@@ -2 +2 @@\n-  quick();\n+  slow();\n")}
	write(t, commits.HeadRoot, "a.cpp", "int Row::parse() {\n  slow();\n}\n")
	for function, want := range map[string]string{
		"db::Row::parse":  "`db::Row::parse` (a.cpp:2, changed here) spends more time: all of the increase.",
		"db::Cell::parse": "All of the increase is in `db::Cell::parse`.",
	} {
		base, head := openText(t, "main 500\nmain;"+function+" 500\n"), openText(t, "main 500\nmain;"+function+" 1500\n")
		if d := Compare(base, head, Measured{}, commits); d.Headline != want {
			t.Error(d.Headline)
		}
	}
}
