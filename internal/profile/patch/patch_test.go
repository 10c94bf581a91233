package patch

import (
	"strings"
	"testing"
)

func TestLinesAreFollowed(t *testing.T) {
	files := Parse("diff --git a b\n--- \"caf\\303\\251.sql\"\n+++ new name.sql\t\n@@ -2,0 +3,2 @@ f\n+a\r\n+++ b\n" +
		"@@ -5 +6,0 @@\n--- c\n\\ No newline at end of file\ndiff --git x x\nBinary files differ\n")
	if len(files) != 1 || files[0].BasePath != "café.sql" || files[0].HeadPath != "new name.sql" {
		t.Fatalf("%+v", files)
	}
	for base, want := range map[int]int{2: 2, 3: 5, 5: 7, 6: 7} {
		if got, hunk := files[0].FromBase(base); got != want || (hunk != nil) != (base == 5) {
			t.Errorf("line %d goes to %d, hunk %v", base, got, hunk)
		}
	}
	if hunk := files[0].Adding(4); hunk == nil || strings.Join(hunk.Added, "|") != "a|++ b" || files[0].Adding(5) != nil {
		t.Errorf("line 4 is in %+v", hunk)
	}
}

func TestFunctionsAreFoundByIndentation(t *testing.T) {
	// Each source has a line before the function and one after it; HERE is the sampled line.
	for _, source := range []string{
		"}\n//go:noinline\nfunc (p *P) next(\n\ta int,\n) int {\nagain:\n\tif next(a) {\n\t\tHERE\n\t}\n}\nfunc b() {",
		"impl P {\n    #[inline]\n    fn next<T>(a: T)\n    where\n        T: Copy,\n    {\n        HERE\n    }\n    fn b() {",
		"}\nint P::next(int a)\n{\n#if A\n  HERE\n#endif\n}\nint b()",
		"class P {\n  @Override\n  public int next(int a)\n      throws E {\n    HERE\n  }\n}",
		"class P:\n    @cache\n    def next(self):\n        HERE\n\n# a note\n        return 1\n    def b(self):",
		"x();\nconst next = (a) => {\n  HERE\n};\ny();",
	} {
		lines := Source(strings.Split(source, "\n"))
		before, _, _ := strings.Cut(source, "HERE")
		if got := lines.Function("next", strings.Count(before, "\n")+1); got != (Extent{2, len(lines) - 1}) {
			t.Errorf("%v in:\n%s", got, source)
		}
	}
}

func TestCosmeticHunks(t *testing.T) {
	for _, c := range []struct {
		file, removed, added string
		cosmetic             bool
	}{
		{"a.go", "f(a, b)", "// why\nf(a,\n  b)", true},
		{"a.c", "x = 1;", "  x = 1; // one", true},
		{"a.go", "", "//go:noinline", false},
		{"a.rs", "#[inline]", "", false},
		{"a.c", "*p = 1;", "*p = 2;", false},
		{"a.py", "    f()", "        f()", false},
	} {
		hunk := Hunk{File: &File{HeadPath: c.file}, Removed: strings.Split(c.removed, "\n"), Added: strings.Split(c.added, "\n")}
		if hunk.Cosmetic() != c.cosmetic {
			t.Errorf("%+v", c)
		}
	}
}

func TestRenamedVariablesAreHarmless(t *testing.T) {
	source := Source{"func f(item int) {", "\tg(item, limit)", "}"}
	for removed, want := range map[string]bool{
		"g(value, limit)": true, "g(limit, limit)": false, "h(item, limit)": false, "g(item, small)": false, "g(value, limit+1)": false,
	} {
		hunk := &Hunk{File: &File{}, HeadStart: 2, Removed: []string{removed}, Added: source[1:2]}
		if source.Harmless(hunk, Extent{1, 3}) != want {
			t.Errorf("from %s: harmless is %v", removed, !want)
		}
	}
}
