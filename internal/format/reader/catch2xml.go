package reader

import (
	"encoding/xml"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("catch2-xml", bench.HarnessCatch2, readCatch2XML, "<BenchmarkResults")
}

func readCatch2XML(s *sheet.Sheet, content string) {
	var id sheet.Case
	seen := sheet.Namesakes{}
	walkXML(s, content, "Catch", func(parents []xml.StartElement, element xml.StartElement) {
		switch element.Name.Local {
		case "Catch", "Catch2TestRun":
			seen = sheet.Namesakes{}
		case "BenchmarkResults":
			var path []string
			for _, parent := range parents {
				if parent.Name.Local == "TestCase" || parent.Name.Local == "Section" {
					path = append(path, strings.TrimSpace(attribute(parent, "name")))
				}
			}
			id = seen.Distinct(catch2Case(path, attribute(element, "name")))
		case "mean":
			s.Add(id, bench.MetricTime, quantity.InNanoseconds, quantity.Ungrouped(attribute(element, "value")))
		case "failed":
			s.Fail(0, id, attribute(element, "message"))
		}
	})
}
