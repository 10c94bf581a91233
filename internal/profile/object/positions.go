package object

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
)

// Position is a place in a function's source.
type Position struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// BytecodeIndex is given by the JVM only.
	BytecodeIndex *int `json:"bytecode_index,omitempty"`
}

// Locator gives the positions of an instruction, from the innermost inlined function outwards.
type Locator func(address uint64) []Position

type lineRow struct {
	address uint64
	file    string
	line    int
	end     bool
}

// inlined is one inlined call; file and line are those of the call.
type inlined struct {
	ranges [][2]uint64
	name   string
	file   string
	line   int
}

// Locator reads the debug information of one function. Without any, the result finds nothing.
func (f *File) Locator(function Function) Locator {
	name := Demangle(function.Name)
	if data := f.debugInfo(); data != nil {
		if locator := dwarfLocator(data, function, name); locator != nil {
			return locator
		}
	}
	table := f.goTable()
	return func(address uint64) []Position {
		if table == nil {
			return nil
		}
		file, line, _ := table.PCToLine(address)
		return []Position{{Function: name, File: file, Line: line}}
	}
}

func dwarfLocator(data *dwarf.Data, function Function, name string) Locator {
	entries := data.Reader()
	unit, err := entries.SeekPC(function.Start)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	rows := lineRows(lines)
	calls := inlinedCalls(data, entries, lines.Files(), function)
	return func(address uint64) []Position {
		i := sort.Search(len(rows), func(i int) bool { return rows[i].address > address }) - 1
		if i < 0 || rows[i].end {
			return nil
		}
		var positions []Position
		file, line := rows[i].file, rows[i].line
		for _, call := range slices.Backward(calls) {
			if covers(call.ranges, address) {
				positions = append(positions, Position{Function: call.name, File: file, Line: line})
				file, line = call.file, call.line
			}
		}
		return append(positions, Position{Function: name, File: file, Line: line})
	}
}

func lineRows(lines *dwarf.LineReader) []lineRow {
	var rows []lineRow
	var entry dwarf.LineEntry
	for lines.Next(&entry) == nil {
		if last := len(rows) - 1; last >= 0 && !rows[last].end && rows[last].address == entry.Address {
			rows = rows[:last]
		}
		if entry.File != nil {
			rows = append(rows, lineRow{entry.Address, entry.File.Name, entry.Line, entry.EndSequence})
		}
	}
	// One sequence may start where another ends; the start must win.
	slices.SortFunc(rows, func(a, b lineRow) int {
		if a.address == b.address && a.end != b.end {
			if a.end {
				return -1
			}
			return 1
		}
		return cmp.Compare(a.address, b.address)
	})
	return rows
}

// inlinedCalls lists what was inlined into a function, outer calls before inner ones.
func inlinedCalls(data *dwarf.Data, entries *dwarf.Reader, files []*dwarf.LineFile, function Function) []inlined {
	var calls []inlined
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := data.Ranges(entry)
		overlaps := slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] < function.End && r[1] > function.Start })
		switch {
		case !overlaps && len(ranges) > 0:
			entries.SkipChildren()
		case overlaps && entry.Tag == dwarf.TagInlinedSubroutine:
			line, _ := entry.Val(dwarf.AttrCallLine).(int64)
			call := inlined{ranges: ranges, name: entryName(data, entry), line: int(line)}
			if index, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && uint64(index) < uint64(len(files)) && files[index] != nil {
				call.file = files[index].Name
			}
			calls = append(calls, call)
		}
	}
}

// entryName follows an inlined call to its declaration, and prefers the name that a symbol would have.
func entryName(data *dwarf.Data, entry *dwarf.Entry) string {
	const maxHops = 4
	name, entries := "?", data.Reader()
	for hop := 0; entry != nil && hop < maxHops; hop++ {
		if linkage, ok := entry.Val(dwarf.AttrLinkageName).(string); ok {
			return Demangle(linkage)
		}
		if plain, ok := entry.Val(dwarf.AttrName).(string); ok {
			name = plain
		}
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		entries.Seek(origin)
		entry, _ = entries.Next()
	}
	return name
}

func covers(ranges [][2]uint64, address uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}
