package reader

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
)

// walkXML visits each element, from the first tag that starts with root to the last one that closes it.
func walkXML(s *sheet.Sheet, content, root string, visit func(parents []xml.StartElement, element xml.StartElement)) {
	start := strings.Index(content, "<"+root)
	if start < 0 {
		return
	}
	end := len(content)
	last := strings.LastIndex(content, "</"+root)
	if last > start {
		end = logs.LineAfter(content, last)
	}
	decoder := xml.NewDecoder(strings.NewReader(content[start:end]))
	decoder.Strict = false // the benchmarks' own output may stand between the elements
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	err := visitElements(decoder, visit)
	if err == io.EOF {
		return
	}
	var syntax *xml.SyntaxError
	if errors.As(err, &syntax) {
		err = errors.New(syntax.Msg)
	}
	line, _ := decoder.InputPos()
	s.Refuse(line+strings.Count(content[:start], "\n"), "malformed XML: %v", err)
}

func visitElements(decoder *xml.Decoder, visit func([]xml.StartElement, xml.StartElement)) error {
	var parents []xml.StartElement
	for len(parents) <= jsondoc.MaxNesting {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			visit(parents, token)
			parents = append(parents, token)
		case xml.EndElement:
			parents = parents[:len(parents)-1]
		}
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
