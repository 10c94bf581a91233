package format

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"stepwatch/internal/bench"
)

func readCatch2XML(s *sheet, content string) {
	start := strings.Index(content, "<Catch")
	if start < 0 {
		return
	}
	end := len(content)
	if last := strings.LastIndex(content, "</Catch"); last > start {
		end = lineAfter(content, last)
	}
	decoder := xml.NewDecoder(strings.NewReader(content[start:end]))
	decoder.Strict = false // the benchmarks' own output may stand between the elements
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := readCatch2Elements(s, decoder); err != io.EOF {
		line, _ := decoder.InputPos()
		var syntax *xml.SyntaxError
		if errors.As(err, &syntax) {
			err = errors.New(syntax.Msg)
		}
		s.refuse(line+strings.Count(content[:start], "\n"), "malformed XML: %v", err)
	}
}

func readCatch2Elements(s *sheet, decoder *xml.Decoder) error {
	var path []string // a name for each open element, empty unless it is a test case or a section
	var id caseID
	seen := namesakes{}
	for len(path) <= MaxNesting {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		if _, ends := token.(xml.EndElement); ends {
			path = path[:len(path)-1]
		}
		element, starts := token.(xml.StartElement)
		if !starts {
			continue
		}
		name := ""
		switch element.Name.Local {
		case "Catch", "Catch2TestRun":
			seen = namesakes{}
		case "TestCase", "Section":
			name = attribute(element, "name")
		case "BenchmarkResults":
			id = seen.distinct(catch2Case(strings.Split(joinNames("\n", path...), "\n"), attribute(element, "name")))
		case "mean":
			s.add(id, bench.MetricTime, inNanoseconds, ungrouped(attribute(element, "value")))
		case "failed":
			s.failed(0, id.name, attribute(element, "message"))
		}
		path = append(path, name)
	}
	return errors.New("nested deeper than the limit")
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
