package object

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
	"sync"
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
	start, end uint64
	file       string
	line       int
}

// inlined is one inlined call; file and line are those of the call.
type inlined struct {
	ranges [][2]uint64
	name   func() string
	file   string
	line   int
}

// unit is a compilation unit, read once for all of its functions.
type unit struct {
	rows  []lineRow
	files []*dwarf.LineFile
	// outer lists the functions that are quick to find, and all lists those inside types and other functions too.
	outer, all func() []subprogram
}

type subprogram struct {
	ranges [][2]uint64
	offset dwarf.Offset
}

// Locator reads the debug information of one function. Without any, the result finds nothing.
func (f *File) Locator(function Function) Locator {
	name := Demangle(function.Name)
	if data := f.debugInfo(); data != nil {
		if locator := f.dwarfLocator(data, function, name); locator != nil {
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

func (f *File) unitAt(data *dwarf.Data, address uint64) *unit {
	entry, err := data.Reader().SeekPC(address)
	if err != nil {
		return nil
	}
	if known := f.units[entry.Offset]; known != nil {
		return known
	}
	lines, err := data.LineReader(entry)
	if err != nil || lines == nil {
		return nil
	}
	read := &unit{rows: lineRows(lines)}
	read.files = lines.Files()
	read.outer = sync.OnceValue(func() []subprogram { return subprograms(data, entry.Offset, true) })
	read.all = sync.OnceValue(func() []subprogram { return subprograms(data, entry.Offset, false) })
	f.units[entry.Offset] = read
	return read
}

func (f *File) dwarfLocator(data *dwarf.Data, function Function, name string) Locator {
	within := f.unitAt(data, function.Start)
	if within == nil {
		return nil
	}
	rows, calls := within.rows, within.inlinedCalls(data, function.Start)
	return func(address uint64) []Position {
		i := sort.Search(len(rows), func(i int) bool { return rows[i].start > address }) - 1
		if i < 0 || address >= rows[i].end {
			return nil
		}
		var positions []Position
		file, line := rows[i].file, rows[i].line
		for _, call := range slices.Backward(calls) {
			if covers(call.ranges, address) {
				positions = append(positions, Position{Function: call.name(), File: file, Line: line})
				file, line = call.file, call.line
			}
		}
		return append(positions, Position{Function: name, File: file, Line: line})
	}
}

// lineRows leaves out the code that the linker dropped, whose rows start at address 0.
func lineRows(lines *dwarf.LineReader) []lineRow {
	var rows []lineRow
	var entry dwarf.LineEntry
	dropped := false
	for last := (dwarf.LineEntry{EndSequence: true}); lines.Next(&entry) == nil; last = entry {
		if last.EndSequence {
			dropped = entry.Address == 0
		} else if !dropped && last.File != nil && last.Address < entry.Address {
			rows = append(rows, lineRow{last.Address, entry.Address, last.File.Name, last.Line})
		}
	}
	slices.SortFunc(rows, func(a, b lineRow) int { return cmp.Compare(a.start, b.start) })
	return rows
}

// subprograms lists a unit's functions. The quick way passes over types and
// other functions, which is where compilers put some lambdas and methods.
func subprograms(data *dwarf.Data, unit dwarf.Offset, quick bool) (found []subprogram) {
	entries := data.Reader()
	entries.Seek(unit)
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit && entry.Offset != unit {
			return found
		}
		if entry.Tag == dwarf.TagSubprogram {
			if ranges, _ := data.Ranges(entry); len(ranges) > 0 && ranges[0][0] != 0 {
				found = append(found, subprogram{ranges, entry.Offset})
			}
		}
		if quick && entry.Offset != unit && entry.Tag != dwarf.TagNamespace {
			entries.SkipChildren()
		}
	}
}

// seek moves a reader past the entry of the function at an address, and returns that entry or nil.
func (u *unit) seek(entries *dwarf.Reader, address uint64) *dwarf.Entry {
	for _, list := range []func() []subprogram{u.outer, u.all} {
		for _, function := range list() {
			if covers(function.ranges, address) {
				entries.Seek(function.offset)
				entry, _ := entries.Next()
				return entry
			}
		}
	}
	return nil
}

// inlinedCalls lists what was inlined into the function at an address, outer calls before inner ones.
func (u *unit) inlinedCalls(data *dwarf.Data, address uint64) (calls []inlined) {
	entries, files := data.Reader(), u.files
	function := u.seek(entries, address)
	for depth := 1; function != nil && function.Children && depth > 0; {
		entry, err := entries.Next()
		switch {
		case err != nil || entry == nil:
			return calls
		case entry.Tag == 0:
			depth--
		case entry.Children:
			depth++
		}
		if entry.Tag == dwarf.TagInlinedSubroutine {
			ranges, _ := data.Ranges(entry)
			line, _ := entry.Val(dwarf.AttrCallLine).(int64)
			call := inlined{
				ranges: ranges,
				name:   sync.OnceValue(func() string { return entryName(data, entry) }),
				line:   int(line),
			}
			if index, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && uint64(index) < uint64(len(files)) &&
				files[index] != nil {
				call.file = files[index].Name
			}
			calls = append(calls, call)
		}
	}
	return calls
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
