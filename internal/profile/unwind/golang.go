package unwind

import "sort"

// GoTable is the table by which Go's runtime walks its own stacks; a stripped program keeps it too.
// The layout is that of pcHeader, functab and _func in the runtime's symtab.go and runtime2.go, since Go 1.18.
type GoTable struct {
	data []byte
	// text is the address from which functions' entries are counted.
	text uint64
	// The offsets of the tables of values by address, and of the list of functions.
	values, functions uint64
	count             int
}

// ParseGo reads the .gopclntab section of an x86-64 program, and returns nil for a layout that it does not know.
func ParseGo(section []byte, text uint64) *GoTable {
	const go118, go120 = 0xfffffff0, 0xfffffff1
	t := &GoTable{data: section, text: text}
	if magic := t.number(0, 4); magic != go118 && magic != go120 {
		return nil
	}
	t.count = int(min(t.number(8, wordSize), uint64(len(section))))
	t.values, t.functions = t.number(56, wordSize), t.number(64, wordSize)
	return t
}

func (t *GoTable) from(offset uint64) *reader {
	return &reader{data: t.data[min(offset, uint64(len(t.data))):]}
}

func (t *GoTable) number(offset, size uint64) uint64 { return t.from(offset).fixed(size) }

// Rule returns the rule at an address, if that is in a Go function.
func (t *GoTable) Rule(address uint64) (Rule, bool) {
	const rowSize, frameSizesField = 8, 16
	entry := func(i int) uint64 { return t.text + t.number(t.functions+rowSize*uint64(i), 4) }
	// The list has one more row than functions, for the end of the last.
	i := sort.Search(t.count+1, func(i int) bool { return entry(i) > address }) - 1
	if i < 0 || i == t.count {
		return Rule{}, false
	}
	function := t.functions + t.number(t.functions+rowSize*uint64(i)+4, 4)
	steps := t.from(t.values + t.number(function+frameSizesField, 4))
	size, end := int64(-1), entry(i)
	for end <= address {
		zigzag := steps.unsigned()
		if zigzag == 0 {
			return Rule{}, false
		}
		size += int64(zigzag>>1) ^ -int64(zigzag&1)
		end += steps.unsigned()
	}
	rule := Rule{base: registerSP, offset: size + wordSize}
	if size > 0 {
		rule.savedBP = -2 * wordSize
	}
	return rule, true
}
