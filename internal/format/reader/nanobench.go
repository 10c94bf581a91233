package reader

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

const harnessNanobench = "nanobench"

func init() {
	registerJSON("nanobench-json", harnessNanobench, isNanobenchJSON, readNanobenchJSON)
	registerCSV("nanobench-csv", harnessNanobench, readNanobenchCSV, "elapsed", "title", "name", "batch")
	registerText("nanobench-text", harnessNanobench, readNanobenchText, "err% |")
}

// nanobenchCase leaves out the title that a table has by default.
func nanobenchCase(title, name, complexity string) sheet.Case {
	if title == "benchmark" {
		title = ""
	}
	id := sheet.Case{Class: title, Name: sheet.JoinNames("/", title, name)}
	if quantity.Grouped(complexity) > 0 {
		id.Name = sheet.WithParameters(id.Name, []string{"n=" + strings.ReplaceAll(complexity, ",", "")})
	}
	return id
}

// addNanobenchCount leaves out a zero, which stands for a counter that the machine lacks.
func addNanobenchCount(s *sheet.Sheet, id sheet.Case, metric string, count float64) {
	if count > 0 {
		s.Add(id, metric, quantity.InCounts, count)
	}
}

func isNanobenchJSON(n jsondoc.Node) bool { return n.Get("results").Item(0).Has("median(elapsed)") }

// readNanobenchJSON divides by the batch, as the console does.
func readNanobenchJSON(s *sheet.Sheet, n jsondoc.Node) {
	seen := sheet.Namesakes{}
	for result := range n.Get("results").Items() {
		id := seen.Distinct(nanobenchCase(result.Text("title"), result.Text("name"), result.Text("complexityN")))
		batch := result.Number("batch")
		var epochs []float64
		for epoch := range result.Get("measurements").Items() {
			epochs = append(epochs, epoch.Number("elapsed")/batch)
		}
		s.Add(id, bench.MetricTime, quantity.InSeconds, result.Number("median(elapsed)")/batch, epochs)
		addNanobenchCount(s, id, bench.MetricInstructions, result.Number("median(instructions)")/batch)
		addNanobenchCount(s, id, "cycles", result.Number("median(cpucycles)")/batch)
		addNanobenchCount(s, id, "branches", result.Number("median(branchinstructions)")/batch)
		addNanobenchCount(s, id, "branch_misses", result.Number("median(branchmisses)")/batch)
	}
}

func readNanobenchCSV(s *sheet.Sheet, t *table.Table) {
	t.Respell("instructions", "branches", "branch misses")
	seen := sheet.Namesakes{}
	for _, row := range t.Rows {
		batch := t.Number(t.Cell(row, "batch"))
		if math.IsNaN(batch) || t.Cell(row, "name") == "" {
			continue
		}
		id := seen.Distinct(nanobenchCase(t.Cell(row, "title"), t.Cell(row, "name"), ""))
		s.Add(id, bench.MetricTime, quantity.InSeconds, t.Number(t.Cell(row, "elapsed"))/batch)
		for _, title := range []string{"instructions", "branches", "branch misses"} {
			addNanobenchCount(s, id, table.LabelName(title), t.Number(t.Cell(row, title))/batch)
		}
	}
}

// readNanobenchText cuts the rows itself, since a name may hold a bar.
func readNanobenchText(s *sheet.Sheet, content string) {
	var t table.Table
	seen := sheet.Namesakes{}
	for _, line := range logs.Lines(content) {
		figures, name, isRow := strings.Cut(line, "`")
		if !isRow && strings.Contains(line, "err% |") {
			t.Titles = table.Cells(line, '|')
		}
		row := table.Row{Cells: table.Cells(figures, '|')}
		if !isRow || len(t.Titles) == 0 || len(row.Cells) != len(t.Titles) {
			continue
		}
		name, _, _ = strings.Cut(name, "` (Unstable ")
		name = strings.ReplaceAll(strings.TrimSuffix(name, "`"), "``", "`")
		id := seen.Distinct(nanobenchCase(t.Titles[len(t.Titles)-1], name, t.Cell(row, "complexityN")))
		addNanobenchRow(s, id, &t, row)
	}
}

func addNanobenchRow(s *sheet.Sheet, id sheet.Case, t *table.Table, row table.Row) {
	at := slices.Index(t.Titles, "err%") - 2
	if at < 0 {
		return
	}
	unit, per, _ := strings.Cut(t.Titles[at], "/")
	number := func(title string) float64 { return quantity.Grouped(strings.TrimSuffix(t.Cell(row, title), "%")) }
	// The time and its inverse both have two decimals, so the larger has more digits.
	time, rate := quantity.Grouped(row.Cell(at)), quantity.Grouped(row.Cell(at+1))
	if rate > time && time < 100 {
		time, unit = 1/rate, "s"
	}
	s.Add(id, bench.MetricTime, quantity.ParseUnit(unit), time)
	addNanobenchCount(s, id, bench.MetricInstructions, number("ins/"+per))
	addNanobenchCount(s, id, "cycles", number("cyc/"+per))
	addNanobenchCount(s, id, "branches", number("bra/"+per))
	addNanobenchCount(s, id, "branch_misses", number("bra/"+per)*number("miss%")/100)
}
