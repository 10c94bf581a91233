package unwind

import "encoding/binary"

// DWARF's numbers for the x86-64 registers that unwinding needs.
const (
	registerBP     = 6
	registerSP     = 7
	registerReturn = 16
	registerOther  = ^uint64(0)
	wordSize       = 8
)

// Rule finds the caller of x86-64 code at one address. Offsets are from the
// stack pointer as it was before the call.
type Rule struct {
	base      uint64
	offset    int64
	savedBP   int64
	outermost bool
}

// FramePointer is the rule for code that keeps a frame pointer, and the guess where there is no table.
func FramePointer() Rule { return Rule{base: registerBP, offset: 2 * wordSize, savedBP: -2 * wordSize} }

// FixedFrame is the rule for code that has pushed so many words and leaves the frame pointer alone.
func FixedFrame(words int64) Rule { return Rule{base: registerSP, offset: (words + 1) * wordSize} }

// Rule returns the rule in force at an address.
func (t *Table) Rule(address uint64) Rule {
	entry := t.find(address)
	if entry == nil {
		return FramePointer()
	}
	initial := entry.run(entry.common.program, Rule{}, address)
	if rule := entry.run(entry.program, initial, address); rule.base == registerBP || rule.base == registerSP {
		return rule
	}
	return FramePointer()
}

// run follows a call-frame program up to an address. The opcodes are those of DWARF 5, section 7.24.
func (e *entry) run(program []byte, rule Rule, address uint64) Rule {
	in, location := reader{data: program}, e.start
	var remembered []Rule
	for len(in.rest()) > 0 && location <= address {
		switch opcode := in.fixed(1); {
		case opcode>>6 == 1: // advance_loc
			location += opcode & 0x3f * e.common.codeAlign
		case opcode >= 0x02 && opcode <= 0x04: // advance_loc1, 2 and 4
			location += in.fixed(1<<(opcode-0x02)) * e.common.codeAlign
		case opcode == 0x0a: // remember_state
			remembered = append(remembered, rule)
		case opcode == 0x0b && len(remembered) > 0: // restore_state
			rule, remembered = remembered[len(remembered)-1], remembered[:len(remembered)-1]
		default:
			rule.apply(opcode, &in, e.common.dataAlign)
		}
	}
	return rule
}

func (r *Rule) apply(opcode uint64, in *reader, align int64) {
	switch opcode >> 6 {
	case 2: // offset
		r.save(opcode&0x3f, int64(in.unsigned())*align)
	case 3: // restore
		r.save(opcode&0x3f, 0)
	}
	switch opcode {
	case 0x05: // offset_extended
		r.save(in.unsigned(), int64(in.unsigned())*align)
	case 0x11: // offset_extended_sf
		r.save(in.unsigned(), in.signed()*align)
	case 0x06, 0x08: // restore_extended, same_value
		r.save(in.unsigned(), 0)
	case 0x07: // undefined
		r.outermost = in.unsigned() == registerReturn || r.outermost
	case 0x0c: // def_cfa
		r.base, r.offset = in.unsigned(), int64(in.unsigned())
	case 0x12: // def_cfa_sf
		r.base, r.offset = in.unsigned(), in.signed()*align
	case 0x0d: // def_cfa_register
		r.base = in.unsigned()
	case 0x0e: // def_cfa_offset
		r.offset = int64(in.unsigned())
	case 0x13: // def_cfa_offset_sf
		r.offset = in.signed() * align
	case 0x0f: // def_cfa_expression
		r.base = registerOther
		in.take(in.unsigned())
	case 0x10, 0x16: // expression, val_expression
		in.unsigned()
		in.take(in.unsigned())
	case 0x09, 0x14, 0x15: // register, val_offset, val_offset_sf
		in.unsigned()
		in.unsigned()
	case 0x2e: // GNU_args_size
		in.unsigned()
	}
}

func (r *Rule) save(register uint64, offset int64) {
	if register == registerBP {
		r.savedBP = offset
	}
}

// Walker climbs a copy of the top of a stack.
type Walker struct {
	// IP is the instruction pointer, and a return address after the first step.
	IP          uint64
	sp, bp, top uint64
	stack       []byte
}

// NewWalker starts at a sample's registers; the copy begins at sp.
func NewWalker(ip, sp, bp uint64, stack []byte) Walker {
	return Walker{IP: ip, sp: sp, bp: bp, top: sp, stack: stack}
}

// HasFrame reports whether the frame pointer is that of the current function, and not still its caller's.
func (w *Walker) HasFrame(rule Rule) bool {
	return rule.base == registerBP || w.bp == w.sp+uint64(rule.offset)-2*wordSize
}

// Step moves to the caller, and reports whether there is one within the copy.
func (w *Walker) Step(rule Rule) bool {
	frame := w.sp + uint64(rule.offset)
	if rule.base == registerBP {
		frame = w.bp + uint64(rule.offset)
	}
	caller, found := w.read(frame - wordSize)
	if rule.outermost || frame <= w.sp || !found || caller == 0 {
		return false
	}
	// In an epilogue the slot may have been popped already, and the register is then right as it is.
	if saved, found := w.read(frame + uint64(rule.savedBP)); rule.savedBP != 0 && found {
		w.bp = saved
	}
	w.IP, w.sp = caller, frame
	return true
}

func (w *Walker) read(address uint64) (uint64, bool) {
	offset := address - w.top
	if size := uint64(len(w.stack)); offset > size || size-offset < wordSize {
		return 0, false
	}
	return binary.LittleEndian.Uint64(w.stack[offset:]), true
}
