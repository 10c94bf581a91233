package object

import (
	"debug/dwarf"
	"debug/gosym"
	"debug/macho"
	"debug/pe"
	"errors"
	"io"
	"strings"

	"stepwatch/internal/profile/disasm"
)

// Mach-O and PE files are met only as the Go test binaries behind a pprof profile.

func (f *File) readMachO(image io.ReaderAt) error {
	program, err := macho.NewFile(image)
	if err != nil {
		return err
	}
	text := program.Section("__text")
	if text == nil {
		return errors.New("no code")
	}
	f.Arch = map[macho.Cpu]string{macho.CpuAmd64: disasm.AMD64, macho.CpuArm64: disasm.ARM64}[program.Cpu]
	f.segments = []segment{{text.Addr, uint64(text.Offset), text.Size, text}}
	f.debugInfo = orNothing(program.DWARF)
	f.symbols = func() (symbols []symbol) {
		if program.Symtab == nil {
			return nil
		}
		for _, entry := range program.Symtab.Syms {
			if entry.Value-text.Addr < text.Size && entry.Name != "" {
				symbols = append(
					symbols,
					symbol{name: strings.TrimPrefix(entry.Name, "_"), start: entry.Value, end: text.Addr + text.Size},
				)
			}
		}
		return tidy(symbols)
	}
	if section := program.Section("__gopclntab"); section != nil {
		f.goTable = func() *gosym.Table {
			table, _ := section.Data()
			return goTable(table, text.Addr)
		}
	}
	return nil
}

func (f *File) readPE(image io.ReaderAt) error {
	program, err := pe.NewFile(image)
	if err != nil {
		return err
	}
	header, is64 := program.OptionalHeader.(*pe.OptionalHeader64)
	text := program.Section(".text")
	if !is64 || text == nil {
		return errors.New("no 64-bit code")
	}
	f.Arch = map[uint16]string{pe.IMAGE_FILE_MACHINE_AMD64: disasm.AMD64, pe.IMAGE_FILE_MACHINE_ARM64: disasm.ARM64}[program.Machine]
	// Profiles from Windows count offsets in the loaded image and not in the file.
	start, size := header.ImageBase+uint64(text.VirtualAddress), uint64(text.Size)
	f.segments = []segment{{start, uint64(text.VirtualAddress), size, text}}
	f.debugInfo = orNothing(program.DWARF)
	f.symbols = func() (symbols []symbol) {
		for _, entry := range program.Symbols {
			if number := int(
				entry.SectionNumber,
			); number > 0 && number <= len(program.Sections) && program.Sections[number-1] == text &&
				!strings.HasPrefix(entry.Name, ".") {
				symbols = append(symbols, symbol{name: entry.Name, start: start + uint64(entry.Value), end: start + size})
			}
		}
		return tidy(symbols)
	}
	return nil
}

func orNothing(read func() (*dwarf.Data, error)) func() *dwarf.Data {
	return func() *dwarf.Data {
		if data, err := read(); err == nil {
			return data
		}
		return nil
	}
}
