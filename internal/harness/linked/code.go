// Package linked tells which functions differ between two builds of a native program. It reads the linker's inputs,
// in which no address is fixed yet, so code that has only moved reads the same.
package linked

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type digest = [sha256.Size]byte

// Code is what went into one program.
type Code struct {
	// root is the checkout, whose path is in some strings and differs between the sides.
	root []byte
	// globals has every definition of a name, since the linker may choose any of them.
	globals map[string][]place
	// used has the names that something here refers to.
	used map[string]bool
	// functions are the sections of code, and kept are those that the program uses without naming them,
	// such as its list of constructors.
	functions, kept []*section
	// facts are whatever else shapes the program.
	facts []string
	// digested counts the bytes that went into digests.
	digested int
}

// maxDigested ends a comparison in which very many functions lead to very much data. It takes some seconds.
const maxDigested = 1 << 30

// NewCode starts the account of a program that was built in a folder.
func NewCode(root string) *Code {
	return &Code{root: []byte(root), globals: map[string][]place{}, used: map[string]bool{}}
}

// Note adds something that shapes the whole program, such as an option of the linker or a system library.
func (c *Code) Note(fact string) { c.facts = append(c.facts, string(c.rootless([]byte(fact)))) }

// rootless keeps the length, so that offsets hold.
func (c *Code) rootless(content []byte) []byte {
	return bytes.ReplaceAll(content, c.root, bytes.Repeat([]byte{'/'}, len(c.root)))
}

// Difference has the functions that one side lacks or has in another form, with the data that they refer to.
// A run of head that enters none of Changed, like one of base that enters none of Gone, does the same on both sides.
type Difference struct{ Changed, Gone map[string]bool }

// Compare reports false if the programs may differ in more than their functions.
func Compare(base, head *Code) (Difference, bool) {
	before, after := base.digests(), head.digests()
	difference := Difference{Changed: map[string]bool{}, Gone: map[string]bool{}}
	for name, forms := range after {
		if !maps.Equal(forms, before[name]) {
			difference.Changed[name] = true
		}
	}
	for name := range before {
		if after[name] == nil {
			difference.Gone[name] = true
		}
	}
	confined := slices.Equal(base.facts, head.facts) && base.digest(base.roots()) == head.digest(head.roots())
	return difference, confined && max(base.digested, head.digested) < maxDigested
}

// roots are the data that can matter though no function here names them. A system library may read a variable
// that the program only defines, as an allocator does its settings.
func (c *Code) roots() []*section {
	roots := slices.Clone(c.kept)
	for _, name := range slices.Sorted(maps.Keys(c.globals)) {
		for _, definition := range c.globals[name] {
			isVisible := elf.ST_VISIBILITY(definition.symbol.Other) == elf.STV_DEFAULT
			if s := definition.section; s != nil && !s.isFunction && isVisible && !c.used[name] {
				roots = append(roots, s)
			}
		}
	}
	return roots
}

// digests gives the forms of each function. A name has several where files have private functions of that name.
func (c *Code) digests() map[string]map[digest]bool {
	forms := map[string]map[digest]bool{}
	for _, code := range c.functions {
		sum := c.digest(append([]*section{code}, code.handlers...))
		for _, name := range code.names {
			if forms[name] == nil {
				forms[name] = map[digest]bool{}
			}
			forms[name][sum] = true
		}
	}
	return forms
}

// digest covers some sections and all the data that they lead to. Other functions count only by name.
func (c *Code) digest(sections []*section) digest {
	w := walk{Code: c, sum: sha256.New(), seen: map[*section]int{}}
	for _, s := range sections {
		w.number(s)
	}
	for at := 0; at < len(w.queue) && c.digested < maxDigested; at++ {
		w.section(w.queue[at])
	}
	return digest(w.sum.Sum(nil))
}

type walk struct {
	*Code
	sum   hash.Hash
	queue []*section
	seen  map[*section]int
}

func (w *walk) add(parts ...any) {
	size, _ := fmt.Fprintln(w.sum, parts...)
	w.digested += size
}

// number stands for a section, since constants have no names that hold from build to build.
func (w *walk) number(s *section) int {
	number, known := w.seen[s]
	if !known {
		number = len(w.queue)
		w.seen[s] = number
		w.queue = append(w.queue, s)
	}
	return number
}

func (w *walk) section(s *section) {
	if w.isPanicLocation(s) {
		w.add("location")
		return
	}
	w.sum.Write(s.content[:])
	for _, r := range s.references {
		for _, target := range w.resolve(r) {
			if w.digested >= maxDigested {
				return
			}
			w.target(target, r.addend)
		}
	}
}

func (w *walk) resolve(r reference) []place {
	if definitions := w.globals[r.symbol.Name]; len(definitions) > 0 && elf.ST_BIND(r.symbol.Info) != elf.STB_LOCAL {
		return definitions
	}
	return []place{r.place}
}

func (w *walk) target(to place, addend int64) {
	switch s, offset := to.section, int64(to.symbol.Value); {
	case s == nil:
		w.add("outside", to.symbol.Name, to.symbol.Value, to.symbol.Size, addend)
	case s.isFunction:
		w.add("call", s.names[0], offset+addend)
	case s.pool != nil && elf.ST_TYPE(to.symbol.Info) == elf.STT_SECTION:
		w.add("constant", strconv.Quote(string(s.entryAt(offset+addend))))
	case s.pool != nil:
		w.add("constant", strconv.Quote(string(s.entryAt(offset))), addend)
	default:
		w.add("data", w.number(s), offset+addend)
	}
}

// isPanicLocation finds Rust's record of a file, line and column. Any edit above that line changes it.
func (w *walk) isPanicLocation(s *section) bool {
	if len(s.short) != panicLocationSize || len(s.references) != 1 || !s.isConstant {
		return false
	}
	to := w.resolve(s.references[0])[0]
	if to.section == nil {
		return false
	}
	text := to.section.short
	if to.section.pool != nil {
		text = to.section.entryAt(int64(to.symbol.Value) + s.references[0].addend)
	}
	file := strings.TrimSuffix(string(text), "\x00")
	return strings.HasSuffix(file, ".rs") && binary.LittleEndian.Uint64(s.short[8:]) == uint64(len(file))
}

const panicLocationSize = 24

// stableName drops the number by which LLVM makes a private name unique, which depends on the rest of its file.
func stableName(name string) string {
	stable, _, _ := strings.Cut(name, ".llvm.")
	return stable
}
