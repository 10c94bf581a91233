package classfile

import (
	"fmt"
	"strings"
)

// The instructions that are told apart here.
const (
	opNull          = 0x01
	opOne           = 0x04
	opLoadConstant  = 0x12
	opIncrement     = 0x84
	opTableSwitch   = 0xaa
	opLookupSwitch  = 0xab
	opInvokeVirtual = 0xb6
	opInvokeStatic  = 0xb8
	opThrow         = 0xbf
	opWide          = 0xc4
)

// operands has, for runs of instructions, how many bytes number a constant and how many plain ones follow.
var operands = []struct{ first, last, constant, plain int }{
	{0x10, 0x10, 0, 1}, {0x11, 0x11, 0, 2}, // push
	{opLoadConstant, opLoadConstant, 1, 0}, {0x13, 0x14, 2, 0},
	{0x15, 0x19, 0, 1}, {0x36, 0x3a, 0, 1}, {opIncrement, opIncrement, 0, 2}, // variables
	{0x99, 0xa8, 0, 2}, {0xa9, 0xa9, 0, 1}, {0xc6, 0xc7, 0, 2}, {0xc8, 0xc9, 0, 4}, // jumps
	{0xb2, opInvokeStatic, 2, 0}, {0xb9, 0xba, 2, 2}, // fields and calls
	{0xbb, 0xbb, 2, 0}, {0xbc, 0xbc, 0, 1}, {0xbd, 0xbd, 2, 0}, {0xc0, 0xc1, 2, 0}, {0xc5, 0xc5, 2, 1}, // new and casts
}

// spellCode takes a Code attribute, and gives its instructions and what it catches.
func (p *pool) spellCode(attribute *reader) string {
	var text strings.Builder
	attribute.take(4) // the sizes of the stack and of the variables
	code := &reader{content: attribute.take(attribute.number(4))}
	for code.at < len(code.content) {
		op := code.number(1)
		constant, plain := operandsOf(op, *code)
		fmt.Fprintf(&text, " %x ", op)
		if constant > 0 {
			text.WriteString(p.spell(code.number(constant)))
		}
		fmt.Fprintf(&text, "%x", code.take(plain))
	}
	for left := attribute.number(2); left > 0 && !attribute.failed; left-- {
		fmt.Fprintf(&text, " catch %x %s", attribute.take(6), p.spellAll(attribute.take(2)))
	}
	p.failed = p.failed || code.failed || attribute.failed
	return text.String()
}

// operandsOf looks ahead in a copy of the reader.
func operandsOf(op int, ahead reader) (constant, plain int) {
	padding := -ahead.at & 3
	switch op {
	case opTableSwitch:
		ahead.take(padding + 4)
		low, high := int32(ahead.number(4)), int32(ahead.number(4))
		return 0, padding + 12 + 4*(int(high)-int(low)+1)
	case opLookupSwitch:
		ahead.take(padding + 4)
		return 0, padding + 8 + 8*ahead.number(4)
	case opWide:
		if ahead.number(1) == opIncrement {
			return 0, 5
		}
		return 0, 3
	}
	for _, run := range operands {
		if run.first <= op && op <= run.last {
			return run.constant, run.plain
		}
	}
	return 0, 0
}
