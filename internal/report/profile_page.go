package report

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/profile"
	"stepwatch/internal/text"
)

var (
	//go:embed profile_page.css
	profilePageCSS string
	//go:embed profile_flame.js
	profileFlameJS string
)

// FlameAnchor leads to the flame graph within a page.
const FlameAnchor = "flame-graph"

// maxFlameNodes keeps the page small and quick; lighter frames count towards their callers.
const maxFlameNodes = 40_000

// WriteProfilePage writes a profile as one page with a flame graph. It loads nothing.
func WriteProfilePage(w io.Writer, p *profile.Profile) error {
	var body, assembly, sources strings.Builder
	anchors := newPageAnchors()
	for i, region := range p.Regions {
		anchors.mark(&assembly, anchors.Assembly, functionsIn(region)...)
		document.WriteHTML(&assembly, regionHeading(i, region))
		writeAssemblyHTML(&assembly, assemblyLines(region))
	}
	place := func(l profile.Line) (string, int) { return l.Function, l.Line }
	writeSources(&sources, anchors, p.Lines, place, func(lines []profile.Line) document.Table {
		table := document.NewTable(">Share", "Line", "|Code")
		for _, line := range lines {
			table.Add(document.Plain(profileShare(line.Share)), document.Code(line.Place()), codeIfAny(line.Code))
		}
		return table
	})
	document.WriteHTML(&body, profileOverview(p))
	if err := writeFlameGraph(&body, newFlameData(p.Stacks.ByFunction(), nil, p.Unit, anchors)); err != nil {
		return err
	}
	body.WriteString(assembly.String())
	document.WriteHTML(&body, profileTables(p, anchors))
	return writeProfileFrame(w, "Profile of "+p.Title, body.String()+sources.String())
}

// WriteDifferencePage writes a difference as one page with a differential flame graph, and any further blocks. It
// loads nothing.
func WriteDifferencePage(w io.Writer, d *profile.Difference, further ...document.Block) error {
	var body, details strings.Builder
	anchors := newPageAnchors()
	for _, code := range d.Code {
		anchors.mark(&details, anchors.Assembly, code.Function, code.HeadMethod)
		document.WriteHTML(&details, codeHeading(code))
		writeCodeChangeHTML(&details, code.Rows)
	}
	place := func(l profile.LineChange) (string, int) { return l.Function, l.Line }
	writeSources(
		&details,
		anchors,
		d.Lines,
		place,
		func(lines []profile.LineChange) document.Table { return lineChangeTable(d, lines) },
	)
	document.WriteHTML(
		&body,
		slices.Concat(commitFacts(d), differenceOverview(d, profileRows, anchors), lineChanges(d, summaryLines)),
	)
	if err := writeFlameGraph(&body, newFlameData(&d.Stacks, d.BaseSelf, d.Unit, anchors)); err != nil {
		return err
	}
	body.WriteString(details.String())
	document.WriteHTML(&body, append(profileNotes(d.Notes), further...))
	return writeProfileFrame(w, differenceTopic(d)+d.Title, body.String())
}

func writeProfileFrame(w io.Writer, title, body string) error {
	styles := document.ThemeCSS + document.DocumentCSS + document.ChartCSS + profilePageCSS
	_, err := fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>%[1]s</title>
<style>
%s</style>
<body class="report-page profile-page">
<main>
<h1>%[1]s</h1>
<div class="report">
%[3]s</div>
</main>
<script type="module">
%s</script>
</body>
</html>
`, document.EscapeHTML(title), styles, body, profileFlameJS)
	return err
}

// flameData is the call tree as the page's script reads it; weights include callees.
type flameData struct {
	Unit    bench.Unit      `json:"unit"`
	Anchors *pageAnchors    `json:"anchors"`
	Frames  []profile.Frame `json:"frames"`
	Parent  []int32         `json:"parent"`
	Frame   []int32         `json:"frame"`
	Head    []float32       `json:"head"`
	Base    []float32       `json:"base,omitempty"`
}

func newFlameData(stacks *profile.Stacks, baseSelf []float64, unit bench.Unit, anchors *pageAnchors) flameData {
	head := stacks.Totals(stacks.Self)
	base := head
	if baseSelf != nil {
		base = stacks.Totals(baseSelf)
	}
	// A parent weighs at least as much as its child and comes first, so it is kept whenever the child is.
	kept := make([]int32, len(head))
	for node := range kept {
		kept[node] = int32(node)
	}
	slices.SortFunc(kept, func(a, b int32) int { return cmp.Or(cmp.Compare(head[b]+base[b], head[a]+base[a]), int(a-b)) })
	data := flameData{Unit: unit, Anchors: anchors}
	nodes, frames := map[int32]int32{-1: -1}, map[int32]int32{}
	for _, node := range kept[:min(len(kept), maxFlameNodes)] {
		id := stacks.Frame[node]
		if _, known := frames[id]; !known {
			frame := stacks.Frames[id]
			frame.Name, frames[id] = text.Line(frame.Name), int32(len(data.Frames))
			data.Frames = append(data.Frames, frame)
		}
		nodes[node] = int32(len(data.Parent))
		data.Parent, data.Frame = append(data.Parent, nodes[stacks.Parent[node]]), append(data.Frame, frames[id])
		data.Head = append(data.Head, float32(head[node]))
		if baseSelf != nil {
			data.Base = append(data.Base, float32(base[node]))
		}
	}
	return data
}

func writeFlameGraph(out *strings.Builder, data flameData) error {
	if len(data.Parent) == 0 {
		return nil
	}
	encoded, err := json.Marshal(data) // which escapes "<", so that no name can end the element
	if err != nil {
		return err
	}
	legend := `<i class="program"></i>program <i class="library"></i>library ` +
		`<i class="jit"></i>JIT <i class="interpreter"></i>interpreter <i class="kernel"></i>kernel`
	sides := ""
	if data.Base != nil {
		legend = `<i class="slower"></i>costs more <i class="faster"></i>costs less`
		sides = `<label>Widths <select id="flame-side">` +
			`<option value="head">head</option><option value="base">base</option></select></label>`
	}
	fmt.Fprintf(out, `<h2 id="`+FlameAnchor+`">Flame graph</h2>
<div class="flame-tools">
<input id="flame-search" type="search" placeholder="Search functions" aria-label="Search functions">
<button id="flame-reset" type="button" disabled>Reset zoom</button>%s
<output id="flame-matches"></output><span id="flame-links"></span><span class="flame-legend">%s</span>
</div>
<p id="flame-detail">Callers are above the functions that they call.
Click a frame to zoom, and for links to its source and assembly; Escape zooms out.</p>
<div id="flame"></div>
<noscript><p class="caution">The flame graph needs JavaScript.</p></noscript>
<script id="flame-data" type="application/json">%s</script>
`, sides, legend, encoded)
	return nil
}

// heatClass grades an instruction against the hottest one near it.
func heatClass(share, hottest float64) string {
	switch {
	case share > hottest/2:
		return "hot"
	case share > hottest/8:
		return "warm"
	}
	return "cold"
}

func writeAssemblyHTML(out *strings.Builder, lines []assemblyLine) {
	var hottest float64
	for _, line := range lines {
		hottest = max(hottest, line.share)
	}
	out.WriteString(`<pre class="assembly" tabindex="0"><code>`)
	for _, line := range lines {
		class := heatClass(line.share, hottest)
		if line.comment {
			class = "muted"
		}
		fmt.Fprintf(out, `<span class="%s">%s</span>`+"\n", class, document.EscapeHTML(line.String()))
	}
	out.WriteString("</code></pre>\n")
}

func writeCodeChangeHTML(out *strings.Builder, rows []profile.CodeRow) {
	cell := func(side string, line *profile.CodeLine) string {
		if line == nil {
			return "<td></td>"
		}
		return fmt.Sprintf(
			`<td class="%s" title="%s">%s</td>`,
			side,
			document.EscapeHTML(line.Source),
			document.EscapeHTML(codeCell(line)),
		)
	}
	out.WriteString(
		`<div class="scroll" tabindex="0"><table class="code-change">` +
			`<thead><tr><th scope="col">Base</th><td></td><th scope="col">Head</th></tr></thead><tbody>` + "\n",
	)
	for _, row := range rows {
		fmt.Fprintf(
			out,
			`<tr class="%s">%s<td>%s</td>%s</tr>`+"\n",
			document.EscapeHTML(string(row.Status)),
			cell("base", row.Base),
			rowMarks[row.Status],
			cell("head", row.Head),
		)
	}
	out.WriteString("</tbody></table></div>\n")
}
