package linked

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
)

// traps are the instructions that raise SIGTRAP.
var traps = map[elf.Machine][]byte{
	elf.EM_X86_64:  {0xcc},
	elf.EM_AARCH64: {0x00, 0x00, 0x20, 0xd4},
}

// Program is a linked program that may be written to.
type Program interface {
	io.ReaderAt
	io.WriterAt
}

// Trap fills some functions with traps, whole, since their seldom run parts are entered in the middle.
// One that the program lacks was dropped by the linker as unused.
func Trap(program Program, functions map[string]bool) error {
	file, err := elf.NewFile(program)
	if err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	trap := traps[file.Machine]
	for _, symbol := range symbols {
		isHere := symbol.Section != elf.SHN_UNDEF && int(symbol.Section) < len(file.Sections)
		if !isHere || elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || !functions[stableName(symbol.Name)] {
			continue
		}
		code := file.Sections[symbol.Section]
		if trap == nil || symbol.Size > maxFunctionSize {
			return errors.New("no trap fits " + symbol.Name)
		}
		filling := bytes.Repeat(trap, int(symbol.Size)/len(trap))
		if _, err := program.WriteAt(filling, int64(code.Offset+symbol.Value-code.Addr)); err != nil {
			return err
		}
	}
	return nil
}

const maxFunctionSize = 64 << 20
