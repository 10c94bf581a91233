// Package object reads programs and libraries: their functions, code and source positions.
package object

import (
	"cmp"
	"debug/dwarf"
	"debug/gosym"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"stepwatch/internal/profile/unwind"
)

// File is an ELF, Mach-O or PE file. Addresses are those that objdump shows.
type File struct {
	// Arch is named as in package disasm, and empty for any other.
	Arch    string
	BuildID string

	hasSymbolTable bool
	closers        []io.Closer
	segments       []segment
	// Each of these is read when it is first needed.
	symbols   func() []symbol
	imports   func() map[uint64]string
	debugInfo func() *dwarf.Data
	goTable   func() *gosym.Table
	unwinding func() *unwind.Table
	goFrames  func() *unwind.GoTable
	// units holds the compilation units that have been read.
	units map[dwarf.Offset]*unit
}

type segment struct {
	address, offset, size uint64
	content               io.ReaderAt
}

type symbol struct {
	name       string
	start, end uint64
	// rank orders the aliases of one address; the lowest is shown.
	rank int
	data bool
}

// Function is a function's extent. In a stripped file it may have no name.
type Function struct {
	Name       string
	Start, End uint64
}

// Open opens a file and keeps it open, so that it can be read after it has been deleted.
func Open(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file, err := Read(handle, path)
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	file.closers = append(file.closers, handle)
	return file, nil
}

// Read reads an image; path only serves to find its separate debug file.
func Read(image io.ReaderAt, path string) (*File, error) {
	file := &File{
		imports:   func() map[uint64]string { return nil },
		goTable:   func() *gosym.Table { return nil },
		unwinding: func() *unwind.Table { return &unwind.Table{} },
		goFrames:  func() *unwind.GoTable { return nil },
		units:     map[dwarf.Offset]*unit{},
	}
	if file.readELF(image, path) != nil && file.readMachO(image) != nil && file.readPE(image) != nil {
		return nil, fmt.Errorf("%s is not a program or library", path)
	}
	file.symbols, file.imports = sync.OnceValue(file.symbols), sync.OnceValue(file.imports)
	file.debugInfo, file.goTable = sync.OnceValue(file.debugInfo), sync.OnceValue(file.goTable)
	file.unwinding, file.goFrames = sync.OnceValue(file.unwinding), sync.OnceValue(file.goFrames)
	return file, nil
}

// Close releases the file, which was only read.
func (f *File) Close() {
	for _, closer := range f.closers {
		_ = closer.Close()
	}
}

// Describes reports whether the file, or its debug file, has names for its functions and source lines.
func (f *File) Describes() (names, lines bool) {
	lines = f.debugInfo() != nil || f.goTable() != nil
	return lines || f.hasSymbolTable, lines
}

// Address translates an offset in the file.
func (f *File) Address(offset uint64) (uint64, bool) {
	for _, s := range f.segments {
		if offset-s.offset < s.size {
			return s.address + offset - s.offset, true
		}
	}
	return 0, false
}

// Holds reports whether an address lies in the file's image.
func (f *File) Holds(address uint64) bool {
	return slices.ContainsFunc(f.segments, func(s segment) bool { return address-s.address < s.size }) ||
		f.symbolAt(address) != nil
}

// Code returns the bytes between two addresses, or nil if the file lacks them.
func (f *File) Code(start, end uint64) []byte {
	for _, s := range f.segments {
		if start-s.address < s.size {
			code := make([]byte, min(end-start, s.size-(start-s.address)))
			if n, _ := s.content.ReadAt(code, int64(start-s.address)); n == len(code) {
				return code
			}
		}
	}
	return nil
}

// Rule says how to find the caller of the code at an address.
func (f *File) Rule(address uint64) unwind.Rule {
	if s := f.symbolAt(address); s != nil && strings.HasSuffix(s.name, stubSuffix) {
		return unwind.FixedFrame(0)
	}
	if table := f.goFrames(); table != nil {
		if rule, found := table.Rule(address); found {
			return rule
		}
	}
	return f.unwinding().Rule(address)
}

// Function finds the function that holds an address. Its name is as the linker has it; see Demangle.
func (f *File) Function(address uint64) (Function, bool) {
	if s := f.symbolAt(address); s != nil && !s.data {
		return Function{s.name, s.start, s.end}, true
	}
	if table := f.goTable(); table != nil {
		if function := table.PCToFunc(address); function != nil {
			return Function{function.Name, function.Entry, function.End}, true
		}
	}
	start, end, found := f.unwinding().Bounds(address)
	return Function{Start: start, End: end}, found
}

// Label names what an instruction refers to, or returns "".
func (f *File) Label(address uint64) string {
	if name := f.imports()[address]; name != "" {
		return Demangle(name)
	}
	if s := f.symbolAt(address); s != nil {
		return Demangle(s.name)
	}
	function, _ := f.Function(address)
	return function.Name
}

func (f *File) symbolAt(address uint64) *symbol {
	symbols := f.symbols()
	i := sort.Search(len(symbols), func(i int) bool { return symbols[i].start > address }) - 1
	if i < 0 || address >= symbols[i].end {
		return nil
	}
	return &symbols[i]
}

// tidy sorts symbols, keeps one name for each address, and ends each at the next at the latest.
func tidy(symbols []symbol) []symbol {
	slices.SortFunc(symbols, func(a, b symbol) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(a.rank-b.rank, len(b.name)-len(a.name), cmp.Compare(a.name, b.name))
	})
	symbols = slices.CompactFunc(symbols, func(a, b symbol) bool { return a.start == b.start })
	for i := 1; i < len(symbols); i++ {
		symbols[i-1].end = min(symbols[i-1].end, symbols[i].start)
	}
	return symbols
}

// Demangle spells a C++ or Rust name as its source does, without parameters.
func Demangle(name string) string {
	const maxLengthPower = 12
	base, stub := strings.CutSuffix(name, stubSuffix)
	base, _, _ = strings.Cut(base, "@GLIBC")
	base, _, _ = strings.Cut(strings.TrimSuffix(base, "@"), ".llvm.")
	base = demangle.Filter(strings.TrimSuffix(base, ".abi0"), demangle.NoParams, demangle.MaxLength(maxLengthPower))
	if stub {
		return base + stubSuffix
	}
	return base
}
