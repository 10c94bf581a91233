package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"stepwatch/internal/document"
	"stepwatch/internal/profile"
	"stepwatch/internal/testenv/browser"
)

const hostileSymbol = `</script><img src=x onerror="document.title='run'">`

func profileOfStacks(t *testing.T, stacks string) *profile.Profile {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stacks.folded")
	if err := os.WriteFile(path, []byte(stacks), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Open(path, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// flamePage drives a page that is served in a sandbox, as the dashboard serves it.
type flamePage struct {
	*testing.T
	tab context.Context
}

func (p flamePage) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.tab, actions...); err != nil {
		p.Fatal(err)
	}
}

func (p flamePage) open(write func(io.Writer) error) (size int) {
	p.Helper()
	var page bytes.Buffer
	if err := write(&page); err != nil {
		p.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "sandbox allow-scripts")
		_, _ = w.Write(page.Bytes())
	}))
	p.Cleanup(server.Close)
	p.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate(server.URL), chromedp.WaitReady(chromedp.CSS("#flame button")))
	return page.Len()
}

func (p flamePage) expect(expression, want string) {
	p.Helper()
	if got, err := chromedp.Run(p.tab, chromedp.Evaluate[string]("String("+expression+")")); got != want {
		p.Errorf("%s is %q, want %q (%v)", expression, got, want, err)
	}
}

func (p flamePage) click(name string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.JSPath(flameFrame(name))))
}

func flameFrame(name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("#flame button")].find(b => b.textContent === %q)`, name)
}

func TestFlameGraphInABrowser(t *testing.T) {
	t.Parallel()
	page := flamePage{t, browser.Open(t)}
	base := profileOfStacks(t, "main;sort;Key::operator< 300\nmain;sort;sort 100\nmain;load;read 500\nmain;"+hostileSymbol+" 100\n")
	page.open(func(w io.Writer) error { return WriteProfilePage(w, base) })
	page.expect(flameFrame("Key::operator<")+".style.width", "30%")
	page.expect(flameFrame(hostileSymbol)+".style.width", "10%")
	page.expect(`document.querySelectorAll("img").length + document.title`, "0Profile of stacks.folded")

	page.click("sort")
	page.expect(flameFrame("Key::operator<")+".style.width", "75%")
	page.expect(flameFrame("read"), "undefined")
	page.expect(`document.querySelector("#flame-detail").textContent`, "40.0% (400) · sort · program")
	page.do(chromedp.Click(chromedp.CSS("#flame-reset")))
	page.expect(flameFrame("read")+".style.width", "50%")

	page.do(chromedp.SendKeys(chromedp.CSS("#flame-search"), "SORT"))
	page.expect(`document.querySelector("#flame-matches").value`, "40.0% matched") // the recursive call counts once
	page.expect(`[...document.querySelectorAll("#flame .match")].map(b => b.textContent)`, "sort,sort")

	page.click("load")
	page.do(chromedp.SendKeys(chromedp.CSS("#flame-search"), "\u001b"))
	page.expect(flameFrame("read")+".style.width", "50%")

	// The matches are deep, and each is too narrow to draw.
	var deep strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&deep, "%sneedle%d 1\n", strings.Repeat("down;", 80), i)
	}
	page.open(func(w io.Writer) error { return WriteProfilePage(w, profileOfStacks(t, deep.String())) })
	page.do(chromedp.SendKeys(chromedp.CSS("#flame-search"), "needle"))
	page.expect(`[document.querySelectorAll("#flame .hides-match").length, document.querySelector("#flame").scrollTop > 0]`, "1,true")

	page.open(func(w io.Writer) error {
		return WriteProfilePage(w, profileOfStacks(t, "main (a.py:1);load (a.py:7) 9\n"))
	})
	page.click("load (a.py)")
	page.expect(`document.querySelector(document.querySelector("#flame-links a").hash).nextElementSibling.textContent`, "Lines of load (a.py)")

	head := profileOfStacks(t, "main;sort;Key::operator< 1500\nmain;load;read 500\n")
	page.open(func(w io.Writer) error {
		return WriteDifferencePage(w, profile.Compare(base, head, profile.Measured{}, nil))
	})
	page.expect(flameFrame("Key::operator<")+".className + "+flameFrame("read")+".className", "slower")
	page.do(chromedp.SendKeys(chromedp.CSS("#flame-side"), "b"))
	page.expect(flameFrame(hostileSymbol)+".className", "faster")

	var many strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&many, "main;a%d;b%d;c%d 10\n", i%10, i%1000, i%9973)
	}
	large := profileOfStacks(t, many.String())
	if size := page.open(func(w io.Writer) error { return WriteProfilePage(w, large) }); size > 2<<20 {
		t.Errorf("the page of a million samples has %d bytes", size)
	}
	page.click("a3")
	page.expect(`document.querySelectorAll("#flame button").length < 1000`, "true")
	page.expect(flameFrame("a3")+".style.width", "100%")
}

func TestAssemblyHasArrowsAndInlinedFrames(t *testing.T) {
	inlined := []profile.Position{{Function: "mix", File: "/src/a.c", Line: 5}, {Function: "loop", File: "/src/a.c", Line: 11}}
	got := assemblyText(assemblyLines(profile.Region{Instructions: []profile.Instruction{
		{Address: 0x10, Text: "je 0x18", Target: 0x18},
		{Address: 0x12, Text: "shl eax, 0x5", Share: 0.5, Frames: inlined, Code: "return sum << 5;"},
		{Address: 0x15, Text: "jne 0x12", Share: 0.0125, Target: 0x12, Frames: inlined, Code: "return sum << 5;"},
		{Address: 0x18, Text: "ret"},
	}}))
	const want = `         ╭  0x10:  je 0x18
         │  ; mix (a.c:5)  return sum << 5;
         │  ;   inlined into loop (a.c:11)
 50.00%  │↗ 0x12:  shl eax, 0x5
  1.25%  │╰ 0x15:  jne 0x12
         ↘  0x18:  ret
`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestProfileSummaryKeepsNamesAsCode(t *testing.T) {
	base, head := profileOfStacks(t, "main;List`1::@all 100\nmain;b 900\n"), profileOfStacks(t, "main;List`1::@all 1100\nmain;b 900\n")
	difference := profile.Compare(base, head, profile.Measured{Base: 1000, Head: 2000}, nil)
	difference.Code = []profile.CodeChange{{Function: difference.Culprit, Rows: []profile.CodeRow{
		{Status: profile.RowChanged, Base: &profile.CodeLine{Text: "shr eax, 0x3"}, Head: &profile.CodeLine{Text: "div ecx", Share: 0.5}},
	}}}
	doc := ProfileSummary(difference)
	if headline := doc.Blocks[0].(document.Paragraph).Text; headline.String() != "All of the slowdown is in List`1::@all." || headline[1].Style&document.StyleCode == 0 {
		t.Errorf("%+v", headline)
	}
	for _, want := range []string{"+1000 ns", "```diff\n-              shr eax, 0x3\n+ 50.00%       div ecx\n"} {
		if got := doc.Markdown(); !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestTheCauseIsShownWithItsHunkAndLinked(t *testing.T) {
	d := &profile.Difference{
		Headline: "`parse` (a b.go:4, changed here) now calls `fmt.Sprintf`: all of the slowdown.", Unit: "ns", Base: 100, Head: 400,
		Address: "https://forge.invalid/a/b", Cause: &profile.Cause{File: "src/a b.go", Line: 4, Hunk: []profile.HunkLine{
			{Mark: "-", Line: 4, Code: "\treturn s", Base: 20}, {Mark: "+", Line: 4, Code: "\treturn fmt.Sprintf(s)", Head: 320},
		}},
	}
	d.HeadCommit.Hash = "abc"
	got := ProfileSummary(d).Markdown()
	for _, want := range []string{"(https://forge.invalid/a/b/blob/abc/src/a%20b.go#L4)", "-  20 ns             4  return s\n", "+         320 ns     4  return fmt.Sprintf(s)\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
