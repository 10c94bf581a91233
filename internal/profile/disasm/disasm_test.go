package disasm

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		arch       string
		syntax     Syntax
		code, want string
		flow       Flow
		refers     uint64
	}{
		{AMD64, Intel, "f30f1efa c3", "endbr64; ret", Straight, 0},
		{AMD64, Intel, "c5f877 c3", "vzeroupper; ret", Straight, 0},
		{AMD64, Intel, "c4e3f96bc120 c3", ".byte 0xc4 0xe3 0xf9 0x6b 0xc1 0x20; ret", Straight, 0}, // AMD's FMA4
		{AMD64, Intel, "7ffe", "jg 0x1000", Branch, 0x1000},
		{AMD64, Intel, "e8fb000000", "call 0x1100", Call, 0x1100},
		{AMD64, Intel, "488d05f9feffff", "lea rax, [rip-0x107]", Straight, 0xf00},
		{AMD64, Intel, "8b8500ffffff", "mov eax, dword ptr [rbp-0x100]", Straight, 0},
		{AMD64, ATT, "4801d8", "add %rbx,%rax", Straight, 0},
		{ARM64, Intel, "2000028b c0035fd6", "add x0, x1, x2; ret", Straight, 0},
		{ARM64, Intel, "e1ffff54", "b.ne 0xffc", Branch, 0xffc},
		{ARM64, Intel, "400000b4", "cbz x0, 0x1008", Branch, 0x1008},
		{ARM64, Intel, "04000014", "b 0x1010", Jump, 0x1010},
		{ARM64, Intel, "40000094", "bl 0x1100", Call, 0x1100},
	} {
		code, _ := hex.DecodeString(strings.ReplaceAll(c.code, " ", ""))
		instructions := Decode(c.arch, code, 0x1000, c.syntax)
		var texts []string
		for _, instruction := range instructions {
			texts = append(texts, instruction.Text)
		}
		if got, first := strings.Join(texts, "; "), instructions[0]; got != c.want || first.Flow != c.flow || first.Refers != c.refers {
			t.Errorf("%s: got %q, flow %d to %#x", c.code, got, first.Flow, first.Refers)
		}
	}
}

func TestAnyBytesAreCoveredExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		code := make([]byte, 1+random.IntN(24))
		for i := range code {
			code[i] = byte(random.Uint32())
		}
		code[0] = []byte{code[0], 0xc4, 0xc5, 0x62, 0x0f}[random.IntN(5)]
		for _, syntax := range []Syntax{Intel, ATT} {
			size := 0
			for _, instruction := range Decode(AMD64, code, 0x1000, syntax) {
				size += instruction.Size
			}
			if size != len(code) {
				t.Fatalf("%x: %d bytes decoded", code, size)
			}
		}
	}
}
