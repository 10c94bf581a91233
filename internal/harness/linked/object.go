package linked

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// section is the least part of an object file that the linker moves as a whole.
type section struct {
	// content is the digest of its bytes and of where it refers to others.
	content    digest
	references []reference
	// names are those of its symbols, in order.
	names                  []string
	isFunction, isConstant bool
	// handlers are the tables that say which exceptions a function catches.
	handlers []*section
	// short has the bytes of a section that is no longer than a path.
	short []byte
	// pool has those of a section whose entries are constants of entrySize, or strings of such characters.
	pool       []byte
	entrySize  int64
	hasStrings bool
}

const maxShort = 4096

// place is a symbol, and the section of its own file that holds it, if any.
type place struct {
	symbol  *elf.Symbol
	section *section
}

type reference struct {
	place
	addend int64
}

// entryAt gives one constant of a pool. The linker merges each with its equals, so its neighbours do not matter.
func (s *section) entryAt(offset int64) []byte {
	if offset < 0 || offset >= int64(len(s.pool)) {
		return s.pool
	}
	start := offset - offset%s.entrySize
	end := start
	for entry := range slices.Chunk(s.pool[start:], int(s.entrySize)) {
		end += int64(len(entry))
		if !s.hasStrings || len(bytes.Trim(entry, "\x00")) == 0 {
			break
		}
	}
	return s.pool[start:end]
}

const (
	archiveMagic, thinArchiveMagic = "!<arch>\n", "!<thin>\n"
	memberHeaderSize               = 60
)

// Add reads one of the linker's inputs: an object file, an archive of them, or anything else, which counts whole.
func (c *Code) Add(input *io.SectionReader) error {
	magic := make([]byte, len(archiveMagic))
	_, _ = input.ReadAt(magic, 0) // a shorter file has no magic
	switch string(magic) {
	case archiveMagic:
		return c.addArchive(input)
	case thinArchiveMagic:
		return errors.New("a thin archive does not hold its code")
	}
	if file, err := elf.NewFile(input); err == nil && file.Type == elf.ET_REL {
		return c.addObject(file, input.Size())
	}
	content, err := io.ReadAll(input)
	c.Note(fmt.Sprintf("%x", sha256.Sum256(c.rootless(content))))
	return err
}

func (c *Code) addArchive(archive *io.SectionReader) error {
	header := make([]byte, memberHeaderSize)
	for at := int64(len(archiveMagic)); at < archive.Size(); {
		if _, err := archive.ReadAt(header, at); err != nil {
			return err
		}
		name := strings.TrimSpace(string(header[:16]))
		size, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 40)
		if err != nil {
			return err
		}
		at += memberHeaderSize
		isIndex := name == "/" || name == "//" || name == "/SYM64/"
		if !isIndex {
			if err := c.addMember(io.NewSectionReader(archive, at, min(int64(size), archive.Size()-at))); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		at += int64(size + size%2)
	}
	return nil
}

func (c *Code) addMember(member *io.SectionReader) error {
	file, err := elf.NewFile(member)
	if err != nil {
		return err
	}
	return c.addObject(file, member.Size())
}

var (
	// namedOnly matches the sections that matter only to what refers to them.
	namedOnly = regexp.MustCompile(`^\.(l?rodata|l?data|l?bss|tdata|tbss|gcc_except_table)($|\.)`)
	// descriptive matches those that tell of the code, and follow from it.
	descriptive = regexp.MustCompile(`^\.(eh_frame|sframe|note\.|debug_gdb_scripts)`)
)

func (c *Code) addObject(file *elf.File, size int64) error {
	if traps[file.Machine] == nil || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return fmt.Errorf("code for %s cannot be compared", file.Machine)
	}
	o := object{Code: c, file: file, sections: make([]*section, len(file.Sections))}
	left := uint64(size)
	for i, header := range file.Sections {
		isDebugging := header.Type == elf.SHT_PROGBITS && header.Flags&elf.SHF_ALLOC == 0 // it may be compressed
		if header.Type != elf.SHT_NOBITS && !isDebugging {
			if header.Size > left {
				return errors.New("its sections are larger than itself")
			}
			left -= header.Size
		}
		if strings.HasPrefix(header.Name, ".gnu.lto_") {
			return errors.New("its code is made only when it is linked")
		}
		if header.Flags&elf.SHF_ALLOC != 0 && !descriptive.MatchString(header.Name) {
			o.sections[i] = &section{}
		}
	}
	if err := o.readSymbols(); err != nil {
		return err
	}
	if err := o.readSections(); err != nil {
		return err
	}
	o.findHandlers()
	return nil
}

// object is one file while it is read. Its sections are nil where they play no part in a run.
type object struct {
	*Code
	file     *elf.File
	sections []*section
	// places are by the number of the symbol.
	places []place
	// unbounded has the sections with a function of unknown size, which no trap could fill.
	unbounded []*section
}

func (o *object) readSymbols() error {
	symbols, err := o.file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return err
	}
	o.places = []place{{symbol: &elf.Symbol{}}}
	for i := range symbols {
		p := place{symbol: &symbols[i]}
		if p.symbol.Section == elf.SHN_XINDEX {
			return errors.New("it has too many sections")
		}
		if int(p.symbol.Section) < len(o.sections) {
			p.section = o.sections[p.symbol.Section]
		}
		o.places = append(o.places, p)
		isGlobal := elf.ST_BIND(p.symbol.Info) != elf.STB_LOCAL
		if isGlobal && p.symbol.Section != elf.SHN_UNDEF {
			o.globals[p.symbol.Name] = append(o.globals[p.symbol.Name], p)
		}
		if p.section == nil {
			continue
		}
		switch kind := elf.ST_TYPE(p.symbol.Info); {
		case kind == elf.STT_FUNC && p.symbol.Size > 0:
			p.section.isFunction = true
			fallthrough
		case kind == elf.STT_OBJECT || kind == elf.STT_TLS:
			p.section.names = append(p.section.names, stableName(p.symbol.Name))
		case kind == elf.STT_FUNC || isGlobal:
			o.unbounded = append(o.unbounded, p.section)
		}
	}
	return nil
}

func (o *object) readSections() error {
	relocations := map[int]*elf.Section{}
	for _, header := range o.file.Sections {
		if header.Type == elf.SHT_RELA {
			relocations[int(header.Info)] = header
		}
	}
	for _, s := range o.unbounded {
		s.isFunction = false
	}
	for i, s := range o.sections {
		if s == nil {
			continue
		}
		header := o.file.Sections[i]
		if err := o.readSection(s, header, relocations[i]); err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
		if s.isFunction {
			o.functions = append(o.functions, s)
		} else if header.Size > 0 && !namedOnly.MatchString(header.Name) {
			o.kept = append(o.kept, s)
		}
	}
	return nil
}

func (o *object) readSection(s *section, header, relocations *elf.Section) (err error) {
	var content []byte
	if header.Type != elf.SHT_NOBITS {
		if content, err = header.Data(); err != nil {
			return err
		}
	}
	content = o.rootless(content)
	slices.Sort(s.names)
	s.isConstant = header.Flags&elf.SHF_WRITE == 0 || strings.HasPrefix(header.Name, ".data.rel.ro")
	if len(content) <= maxShort && !s.isFunction {
		s.short = content
	}
	if header.Flags&elf.SHF_MERGE != 0 && relocations == nil && 0 < header.Entsize && header.Entsize <= header.Size {
		s.pool, s.entrySize, s.hasStrings = content, int64(header.Entsize), header.Flags&elf.SHF_STRINGS != 0
	}
	sum := sha256.New()
	fmt.Fprintln(sum, header.Size, header.Addralign, s.isConstant)
	if !s.isConstant { // two variables are not one, however they start
		fmt.Fprintln(sum, s.names)
	}
	sum.Write(content)
	if relocations != nil {
		err = o.readReferences(s, relocations, sum)
	}
	s.content = digest(sum.Sum(nil))
	return err
}

func (o *object) readReferences(s *section, relocations *elf.Section, sum io.Writer) error {
	const entrySize, offsetAndKind = 24, 12 // an Elf64_Rela, and its part before the symbol's number
	entries, err := relocations.Data()
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		number := int(binary.LittleEndian.Uint32(entries[offsetAndKind:]))
		if number >= len(o.places) {
			return errors.New("it refers to no symbol")
		}
		o.used[o.places[number].symbol.Name] = true
		_, _ = sum.Write(entries[:offsetAndKind])
		s.references = append(s.references, reference{o.places[number], int64(binary.LittleEndian.Uint64(entries[16:]))})
	}
	return err
}

// findHandlers goes by name, since only the tables for unwinding refer to them.
func (o *object) findHandlers() {
	byFunction := map[string]*section{}
	for i, header := range o.file.Sections {
		if name, isTable := strings.CutPrefix(header.Name, ".gcc_except_table"); isTable && o.sections[i] != nil {
			byFunction[stableName(strings.TrimPrefix(name, "."))] = o.sections[i]
		}
	}
	for _, s := range o.sections {
		if s == nil || !s.isFunction {
			continue
		}
		for _, name := range append([]string{""}, s.names...) { // the nameless one is the whole file's
			if table := byFunction[name]; table != nil {
				s.handlers = append(s.handlers, table)
			}
		}
	}
}
