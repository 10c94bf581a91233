package object

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/unwind"
)

const (
	debugFolder = "/usr/lib/debug"
	stubSuffix  = "@plt"
)

func (f *File) readELF(image io.ReaderAt, path string) error {
	program, err := elf.NewFile(image)
	if err != nil {
		return err
	}
	f.Arch = map[elf.Machine]string{elf.EM_X86_64: disasm.AMD64, elf.EM_AARCH64: disasm.ARM64}[program.Machine]
	f.BuildID, f.hasSymbolTable = buildID(program), program.Section(".symtab") != nil
	for _, header := range program.Progs {
		if header.Type == elf.PT_LOAD {
			f.segments = append(f.segments, segment{header.Vaddr, header.Off, header.Filesz, header})
		}
	}
	debug := sync.OnceValue(func() *elf.File { return f.debugFile(program, path) })
	f.symbols = func() []symbol { return tidy(append(elfSymbols(program, debug()), f.stubs(program)...)) }
	f.imports = func() map[uint64]string { return elfImports(program) }
	f.debugInfo = func() *dwarf.Data { return elfDWARF(debug()) }
	f.goTable = func() *gosym.Table { return goTable(goSection(program)) }
	f.goFrames = func() *unwind.GoTable { return unwind.ParseGo(goSection(program)) }
	if section := program.Section(".eh_frame"); section != nil {
		f.unwinding = func() *unwind.Table { return unwind.Parse(content(program, ".eh_frame"), section.Addr) }
	}
	return nil
}

// content returns nil for a section that is missing or unreadable; what depends on it is then left out.
func content(program *elf.File, name string) []byte {
	section := program.Section(name)
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	data, _ := section.Data()
	return data
}

func buildID(program *elf.File) string {
	const noteHeaderSize = 16
	note := content(program, ".note.gnu.build-id")
	return hex.EncodeToString(note[min(noteHeaderSize, len(note)):])
}

// debugFile finds the symbols that were split from a program where gdb would, or returns the program.
func (f *File) debugFile(program *elf.File, path string) *elf.File {
	if program.Section(".debug_info") != nil {
		return program
	}
	var candidates []string
	if len(f.BuildID) > 2 {
		candidates = append(candidates, filepath.Join(debugFolder, ".build-id", f.BuildID[:2], f.BuildID[2:]+".debug"))
	}
	if link, _, found := bytes.Cut(content(program, ".gnu_debuglink"), []byte{0}); found {
		folder, name := filepath.Dir(path), filepath.Base(string(link))
		candidates = append(
			candidates,
			filepath.Join(folder, name),
			filepath.Join(folder, ".debug", name),
			filepath.Join(debugFolder, folder, name),
		)
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if debug, err := elf.Open(candidate); err == nil {
			f.closers = append(f.closers, debug)
			if buildID(debug) == f.BuildID {
				return debug
			}
		}
	}
	return program
}

func elfSymbols(program, debug *elf.File) []symbol {
	table, err := debug.Symbols()
	if err != nil {
		debug = program
		table, _ = program.DynamicSymbols()
	}
	symbols := make([]symbol, 0, len(table))
	for _, entry := range table {
		if entry.Section == elf.SHN_UNDEF || int(entry.Section) >= len(debug.Sections) || entry.Name == "" ||
			entry.Name[0] == '$' {
			continue
		}
		section, kind := debug.Sections[entry.Section], elf.ST_TYPE(entry.Info)
		next := symbol{
			name:  entry.Name,
			start: entry.Value,
			end:   entry.Value + entry.Size,
			rank:  aliasRank(entry),
			data:  section.Flags&elf.SHF_EXECINSTR == 0,
		}
		if kind == elf.STT_TLS || kind == elf.STT_SECTION || next.data && entry.Size == 0 {
			continue
		}
		if entry.Size == 0 { // assembly without a .size directive
			next.end = section.Addr + section.Size
		}
		symbols = append(symbols, next)
	}
	return symbols
}

// aliasRank prefers the name that perf does: sized, not weak, global, with few underscores.
func aliasRank(entry elf.Symbol) int {
	rank := len(entry.Name) - len(strings.TrimLeft(entry.Name, "_"))
	switch elf.ST_BIND(entry.Info) {
	case elf.STB_WEAK:
		rank += 200
	case elf.STB_LOCAL:
		rank += 100
	}
	if entry.Size == 0 {
		rank += 400
	}
	return rank
}

// elfImports names the slots of the global offset table.
func elfImports(program *elf.File) map[uint64]string {
	const entrySize = 24
	imported, _ := program.DynamicSymbols()
	slots := map[uint64]string{}
	for _, section := range []string{".rela.plt", ".rela.dyn"} {
		for entries := content(program, section); len(entries) >= entrySize; entries = entries[entrySize:] {
			if index := int(elf.R_SYM64(binary.LittleEndian.Uint64(entries[8:]))); index > 0 && index <= len(imported) {
				slots[binary.LittleEndian.Uint64(entries)] = imported[index-1].Name
			}
		}
	}
	return slots
}

// stubs names the entries of x86-64's procedure linkage table after the slots that they jump through.
func (f *File) stubs(program *elf.File) []symbol {
	var stubs []symbol
	for _, name := range []string{".plt", ".plt.sec", ".plt.got"} {
		section := program.Section(name)
		if section == nil || f.Arch != disasm.AMD64 {
			continue
		}
		size := section.Entsize
		if size == 0 {
			size = 16
		}
		for _, instruction := range disasm.Decode(f.Arch, content(program, name), section.Addr, disasm.Intel) {
			if imported := f.imports()[instruction.Refers]; imported != "" {
				start := instruction.Address - (instruction.Address-section.Addr)%size
				stubs = append(stubs, symbol{name: imported + stubSuffix, start: start, end: start + size})
			}
		}
	}
	return stubs
}

// elfDWARF unpacks only the sections that positions need, and all at once; elf.File.DWARF is several times slower.
func elfDWARF(program *elf.File) *dwarf.Data {
	names := []string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}
	sections := make([][]byte, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { sections[i] = content(program, ".debug_"+name) })
	}
	group.Wait()
	data, err := dwarf.New(sections[0], nil, nil, sections[1], sections[2], nil, sections[3], sections[4])
	for i := 5; i < len(names) && err == nil; i++ {
		err = data.AddSection(".debug_"+names[i], sections[i])
	}
	if err != nil {
		return nil
	}
	return data
}

// goSection gives the table of Go's functions, if there is one, and the address of the first.
func goSection(program *elf.File) (table []byte, start uint64) {
	text := program.Section(".text")
	for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab"} {
		table = append(table, content(program, name)...)
	}
	if table == nil || text == nil {
		return nil, 0
	}
	symbols, _ := program.Symbols()
	for _, entry := range symbols {
		if entry.Name == "runtime.text" { // with cgo, C's start-up code comes before it
			return table, entry.Value
		}
	}
	return table, text.Addr
}

// goTable reads the table that Go's runtime keeps even in a stripped program.
func goTable(table []byte, text uint64) *gosym.Table {
	parsed, err := gosym.NewTable(nil, gosym.NewLineTable(table, text))
	if err != nil || table == nil {
		return nil
	}
	return parsed
}
