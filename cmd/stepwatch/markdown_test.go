package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

// page is a Markdown file of the manual, taken apart.
type page struct {
	path   string
	blocks []codeBlock
	// spans are the pieces of inline code, and prose is all else outside the blocks.
	spans   []string
	prose   string
	anchors map[string]bool
}

type codeBlock struct{ language, content string }

var (
	fenceLine   = regexp.MustCompile("^ *(```+)(\\w*)$")
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	headingLine = regexp.MustCompile(`^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\d _-]`)
)

func readPage(path string) *page {
	p := &page{path: path, anchors: map[string]bool{}}
	fence := ""
	for line := range strings.Lines(string(testenv.Must(os.ReadFile(path)))) {
		switch marks := fenceLine.FindStringSubmatch(strings.TrimRight(line, "\r\n")); {
		case fence == "" && marks != nil:
			fence, p.blocks = marks[1], append(p.blocks, codeBlock{language: marks[2]})
		case fence != "" && strings.TrimSpace(line) == fence:
			fence = ""
		case fence != "":
			p.blocks[len(p.blocks)-1].content += line
		default:
			p.addProse(line)
		}
	}
	return p
}

func (p *page) addProse(line string) {
	if heading := headingLine.FindStringSubmatch(line); heading != nil {
		p.anchors[strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")] = true
	}
	for _, span := range codeSpan.FindAllStringSubmatch(line, -1) {
		p.spans = append(p.spans, span[1])
	}
	p.prose += codeSpan.ReplaceAllString(line, "code")
}

// eachPage runs a test on the README and on every other page.
func eachPage(t *testing.T, test func(*testing.T, *page)) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths := testenv.Must(filepath.Glob(filepath.Join(testenv.Root(), pattern)))
		if len(paths) == 0 {
			t.Fatal("no page matches " + pattern)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				test(t, readPage(path))
			})
		}
	}
}
