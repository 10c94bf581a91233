package pages

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"stepwatch/internal/document"
)

const (
	// plainSeries is the most series that get a file each, which needs no script and takes some 40 kB.
	plainSeries = 1000
	// seriesInPack makes a pack a few hundred kB.
	seriesInPack = 100
	// shellName is the one file that shows any packed page. The page's name is its query.
	shellName = "benchmark.html"
	// nameDigits is how many hexadecimal digits at the end of a page's name choose its pack, as in packs.js.
	nameDigits = 8
)

// writePack stores a value, compressed, as a script: that is all that a page opened from disk can load.
func (s *site) writePack(name string, value any) error {
	var script bytes.Buffer
	fmt.Fprintf(&script, `packLoaded(%q, "`, name)
	text := base64.NewEncoder(base64.StdEncoding, &script)
	packed := gzip.NewWriter(text)
	encoder := json.NewEncoder(packed)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// They write to memory, which does not fail.
	_ = packed.Close()
	_ = text.Close()
	script.WriteString("\");\n")
	return s.write("assets/"+name+".js", script.Bytes())
}

// pagePack is PagePack in packs.js: some benchmarks' pages, which share what their charts say of each run.
type pagePack struct {
	Pages map[string]*packedPage `json:"pages"`
	// Runs holds a commit and its words.
	Runs [][2]string `json:"runs"`

	runIndex map[[2]string]int
	current  *packedPage
}

type packedPage struct {
	HTML  string       `json:"html"`
	Lines []packedLine `json:"lines"`
}

// packedLine has an entry in each list for each point of a chart's line.
type packedLine struct {
	Positions []int    `json:"positions"`
	Runs      []int    `json:"runs"`
	Values    []string `json:"values"`
}

type packKey struct{}

// takePoints keeps what the circles of the current page's chart would say, so that it can be drawn without them.
func (p *pagePack) takePoints(chart document.LineChart) {
	for _, line := range chart.Lines {
		var packed packedLine
		for _, point := range line.Points {
			run := [2]string{point.Commit, point.Label}
			if _, known := p.runIndex[run]; !known {
				p.runIndex[run], p.Runs = len(p.Runs), append(p.Runs, run)
			}
			packed.Positions = append(packed.Positions, point.Position)
			packed.Runs = append(packed.Runs, p.runIndex[run])
			packed.Values = append(packed.Values, chart.Unit.Format(point.Value))
		}
		p.current.Lines = append(p.current.Lines, packed)
	}
}

// planPacks sorts the addresses of benchmarks' pages into packs.
func (s *site) planPacks(addresses []string) {
	s.packs = make([][]string, len(addresses)/seriesInPack)
	for _, address := range addresses {
		name := s.packedName(address)
		digits, _ := strconv.ParseUint(name[len(name)-nameDigits:], 16, 64) // nameOf wrote them
		pack := digits % uint64(len(s.packs))
		s.packs[pack] = append(s.packs[pack], address)
	}
}

func (s *site) packedName(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(s.nameOf(address), "benchmark-"), ".html")
}

// renderPack writes one of the packs that planPacks made.
func (s *site) renderPack(ctx context.Context, mux http.Handler, number int) error {
	pack := &pagePack{Pages: map[string]*packedPage{}, runIndex: map[[2]string]int{}}
	ctx = context.WithValue(ctx, packKey{}, pack)
	for _, address := range s.packs[number] {
		pack.current = &packedPage{}
		page, err := s.render(ctx, mux, address)
		if err != nil {
			return err
		}
		pack.current.HTML = string(page)
		pack.Pages[s.packedName(address)] = pack.current
	}
	return s.writePack(fmt.Sprint("pages-", number), pack)
}

func (s *site) writeShell(v *visit) error {
	var page capture
	v.w = &page
	if err := v.show("packed", "Benchmark", len(s.packs)); err != nil {
		return err
	}
	return s.write(shellName, page.Bytes())
}
