package jit

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"
)

const maxLineTables = 64 << 20

// anonymousName ends in the line at which the function starts.
var anonymousName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(anonymous \(.*:)(\d+)\)$`) })

// MapLines gives code that was compiled from another script the lines of that source.
// The tables are JSON: for each file, a list with the source line of each compiled line.
func MapLines(blobs []*Blob, tables io.Reader) {
	var byFile map[string][]int
	if json.NewDecoder(io.LimitReader(tables, maxLineTables)).Decode(&byFile) != nil {
		return // the runtime was cut off
	}
	for _, blob := range blobs {
		table, compiled := byFile[blob.File]
		if compiled {
			blob.mapLines(table)
		}
	}
}

func (b *Blob) mapLines(table []int) {
	sourceLine := func(line int) int {
		if line < 0 || line >= len(table) {
			return 0
		}
		return max(table[line], 0)
	}
	if match := anonymousName().FindStringSubmatch(b.Name); match != nil {
		line, _ := strconv.Atoi(match[2])
		b.Name = fmt.Sprint(match[1], sourceLine(line), ")")
	}
	for _, mark := range b.marks {
		for i := range mark.positions {
			position := &mark.positions[i]
			position.Function, position.Line = b.Name, sourceLine(position.Line)
		}
	}
}
