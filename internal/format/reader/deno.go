package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSON("deno", "deno", isDenoJSON, readDenoJSON)
	registerText("deno-text", "deno", readDenoText, "time/iter (avg)")
}

func isDenoJSON(n jsondoc.Node) bool {
	return n.Has("runtime") && n.Get("benches").Item(0).Has("results")
}

func readDenoJSON(s *sheet.Sheet, n jsondoc.Node) {
	runtime, _ := logs.CutField(n.Text("runtime"))
	s.Note(bench.ContextToolchain, strings.Replace(runtime, "/", " ", 1))
	s.Note(bench.ContextCPU, n.Text("cpu"))
	seen := sheet.Namesakes{}
	for b := range n.Get("benches").Items() {
		id := seen.Distinct(fileCase(b.Text("origin"), b.Text("group"), b.Text("name")))
		for result := range b.Get("results").Items() {
			if result.Has("failed") {
				s.Fail(0, id, result.Text("failed", "message"))
			} else {
				s.Add(id, bench.MetricTime, quantity.InNanoseconds, result.Number("ok", "avg"))
			}
		}
	}
}

var (
	denoRow     = logs.Pattern(`^(?:\| )?(.+?) +(?:\| +)?([\d.]+ \S+) +(?:\| +)?([\d,.]+) +(?:\| +)?\(.* … `)
	denoFailure = logs.Pattern(`^(\S.*?) +error: (.*)$`)
)

func readDenoText(s *sheet.Sheet, content string) {
	file, group, seen := "", "", sheet.Namesakes{}
	inTable := false
	for number, line := range logs.Lines(content) {
		row := denoRow().FindStringSubmatch(line)
		failure := denoFailure().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "file://"):
			file, group = line, ""
		case strings.Contains(line, "time/iter (avg)"):
			inTable = true
		case !inTable:
		case row != nil:
			s.AddText(seen.Distinct(fileCase(file, group, row[1])), bench.MetricTime, row[2])
		case failure != nil:
			s.Fail(number, seen.Distinct(fileCase(file, group, failure[1])), failure[2])
		case strings.HasPrefix(line, "group "):
			group = strings.TrimPrefix(line, "group ")
		}
	}
}
