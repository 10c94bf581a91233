// Package disasm decodes x86-64 and arm64 machine code.
package disasm

import (
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// The architectures, named as Go names them.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
)

// Syntax is a way to write x86 instructions; arm64 has only one.
type Syntax string

// The zero Syntax is Intel's.
const (
	Intel Syntax = "intel"
	ATT   Syntax = "att"
)

// Flow says how an instruction passes control on.
type Flow uint8

// The kinds of flow that have a known target.
const (
	Straight Flow = iota
	Jump
	Branch
	Call
)

// Instruction is one decoded instruction.
type Instruction struct {
	Address uint64
	Size    int
	Text    string
	Flow    Flow
	// Refers is the address that the instruction names relative to its own:
	// the target of a jump or call, or else data. It is 0 if there is none.
	Refers uint64
}

// Decode sweeps code that starts at an address. Bytes that are no known
// instruction are listed as such. It returns nil for an unknown architecture.
func Decode(arch string, code []byte, address uint64, syntax Syntax) []Instruction {
	var instructions []Instruction
	for len(code) > 0 {
		var next Instruction
		switch arch {
		case AMD64:
			next = decodeX86(code, address, syntax)
		case ARM64:
			next = decodeARM64(code, address)
		default:
			return nil
		}
		next.Address = address
		instructions = append(instructions, next)
		code, address = code[next.Size:], address+uint64(next.Size)
	}
	return instructions
}

func undecoded(code []byte, size int) Instruction {
	size = min(size, len(code))
	return Instruction{Size: size, Text: fmt.Sprintf(".byte % #x", code[:size])}
}

func decodeARM64(code []byte, address uint64) Instruction {
	const size, pageMask = 4, 0xfff
	decoded, err := arm64asm.Decode(code)
	if err != nil {
		return undecoded(code, size)
	}
	instruction := Instruction{Size: size, Text: strings.TrimSpace(arm64asm.GNUSyntax(decoded))}
	for _, argument := range decoded.Args {
		if offset, ok := argument.(arm64asm.PCRel); ok {
			if decoded.Op == arm64asm.ADRP {
				address &^= pageMask
			}
			instruction.Refers = address + uint64(offset)
			instruction.Text = strings.Replace(
				instruction.Text,
				strings.ToLower(offset.String()),
				fmt.Sprintf("%#x", instruction.Refers),
				1,
			)
		}
	}
	switch decoded.Op {
	case arm64asm.BL:
		instruction.Flow = Call
	case arm64asm.CBZ, arm64asm.CBNZ, arm64asm.TBZ, arm64asm.TBNZ:
		instruction.Flow = Branch
	case arm64asm.B:
		instruction.Flow = Jump
		if _, conditional := decoded.Args[0].(arm64asm.Cond); conditional {
			instruction.Flow = Branch
		}
	}
	return instruction
}
