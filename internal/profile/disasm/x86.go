package disasm

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// misread lists the instructions that x86asm does not know or gives the wrong length.
var misread = []struct{ code, text string }{
	{"\xf3\x0f\x1e\xfa", "endbr64"},
	{"\xf3\x0f\x1e\xfb", "endbr32"},
	{"\xc5\xf8\x77", "vzeroupper"},
	{"\xc5\xfc\x77", "vzeroall"},
	{"\xc4\xe1\x78\x77", "vzeroupper"},
	{"\xc4\xe1\x7c\x77", "vzeroall"},
	{"\x0f\x01\xee", "rdpkru"},
	{"\x0f\x01\xef", "wrpkru"},
}

func decodeX86(code []byte, address uint64, syntax Syntax) Instruction {
	for _, known := range misread {
		if len(code) >= len(known.code) && string(code[:len(known.code)]) == known.code {
			return Instruction{Size: len(known.code), Text: known.text}
		}
	}
	const fwait, x87, x87Mask = 0x9b, 0xd8, 0xf8
	if len(code) > 1 && code[0] == fwait &&
		code[1]&x87Mask == x87 { // "fwait; fnstsw" is one instruction to an assembler: fstsw
		waiting := decodeX86(code[1:], address+1, syntax)
		waiting.Size, waiting.Text = waiting.Size+1, strings.Replace(waiting.Text, "fn", "f", 1)
		return waiting
	}
	decoded, err := x86asm.Decode(code, 64)
	if err != nil || decoded.Op == 0 || decoded.Len > len(code) {
		return undecoded(code, unknownSize(code))
	}
	instruction := Instruction{Size: decoded.Len}
	next := address + uint64(decoded.Len)
	for i, argument := range decoded.Args {
		switch argument := argument.(type) {
		case x86asm.Rel:
			instruction.Refers, instruction.Flow = next+uint64(argument), Branch
		case x86asm.Mem:
			if argument.Base != 0 { // x86asm leaves 32-bit displacements unsigned
				argument.Disp = int64(int32(argument.Disp))
				decoded.Args[i] = argument
			}
			if argument.Base == x86asm.RIP {
				instruction.Refers = next + uint64(argument.Disp)
			}
		}
	}
	switch {
	case instruction.Refers != 0 && decoded.Op == x86asm.CALL:
		instruction.Flow = Call
	case instruction.Refers != 0 && decoded.Op == x86asm.JMP:
		instruction.Flow = Jump
	}
	instruction.Text = writeX86(decoded, address, syntax)
	return instruction
}

func writeX86(decoded x86asm.Inst, address uint64, syntax Syntax) string {
	if syntax == ATT {
		return x86asm.GNUSyntax(decoded, address, nil)
	}
	text := x86asm.IntelSyntax(decoded, address, nil)
	switch decoded.Op { // x86asm gives these an operand or a size that they do not have
	case x86asm.NOP:
		text, _, _ = strings.Cut(text, ",")
	case x86asm.LEA:
		text = strings.Replace(text, "ptr ", "", 1)
	}
	// x86asm spells conditions as "jnle" where compilers and objdump say "jg".
	name := strings.ToLower(decoded.Op.String())
	for _, family := range []string{"j", "cmov", "set"} {
		if strings.HasPrefix(name, family) && strings.HasPrefix(text, family) {
			_, operands, _ := strings.Cut(text, " ")
			return name + " " + operands
		}
	}
	return text
}

// unknownSize measures an instruction that x86asm does not know, so that the
// sweep stays in step. New instructions all have an escape, an opcode and a ModRM byte.
func unknownSize(code []byte) int {
	const longest, mapWithImmediate = 15, 3
	var padded [2 * longest]byte
	copy(padded[:longest], code)
	at := 0
	for strings.IndexByte("\x66\x67\xf2\xf3\x2e\x3e\x64\x65", padded[at]) >= 0 || padded[at]&0xf0 == 0x40 {
		at++
	}
	var opcodeMap byte
	switch first, second := padded[at], padded[at+1]; {
	case first == 0xc5:
		at, opcodeMap = at+2, 1
	case first == 0xc4:
		at, opcodeMap = at+3, second&0x1f
	case first == 0x62:
		at, opcodeMap = at+4, second&7
	case first == 0x0f && second == 0x38:
		at, opcodeMap = at+2, 2
	case first == 0x0f && second == 0x3a:
		at, opcodeMap = at+2, mapWithImmediate
	case first == 0x0f:
		at, opcodeMap = at+1, 1
	default:
		return 1
	}
	size := at + 1 + operandSize(padded[at+1], padded[at+2])
	if opcodeMap == mapWithImmediate ||
		opcodeMap == 1 && strings.IndexByte("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", padded[at]) >= 0 {
		size++
	}
	return size
}

// operandSize is the length of a ModRM byte with its index byte and displacement.
func operandSize(modRM, index byte) int {
	mode, base, size := modRM>>6, modRM&7, 1
	if mode != 3 && base == 4 {
		base, size = index&7, 2
	}
	switch {
	case mode == 1:
		return size + 1
	case mode == 2 || mode == 0 && base == 5:
		return size + 4
	}
	return size
}
