// Package unwind reads .eh_frame, the table that says where each function's
// caller is when there is no frame pointer. Stripped files keep it, so it also
// gives their functions' bounds.
package unwind

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
)

// Table is one file's unwinding information.
type Table struct{ entries []entry }

// entry covers one function (an FDE), and common is what entries share (a CIE).
type entry struct {
	start, end uint64
	common     *common
	program    []byte
}

type common struct {
	codeAlign       uint64
	dataAlign       int64
	pointerEncoding byte
	augmented       bool
	program         []byte
}

// Parse reads a 64-bit little-endian section that is loaded at an address, as far as it makes sense.
func Parse(section []byte, address uint64) *Table {
	table, commons := &Table{}, map[int]*common{}
	for at := 0; at+8 <= len(section); {
		end := at + 4 + int(binary.LittleEndian.Uint32(section[at:]))
		if end < at+8 || end > len(section) {
			break
		}
		in := reader{data: section[:end], at: at + 4, address: address}
		if back := int(in.fixed(4)); back == 0 {
			commons[at] = in.common()
		} else if shared := commons[at+4-back]; shared != nil {
			start := in.pointer(shared.pointerEncoding)
			size := in.pointer(shared.pointerEncoding & formatMask)
			if shared.augmented {
				in.take(in.unsigned())
			}
			table.entries = append(table.entries, entry{start, start + size, shared, in.rest()})
		}
		at = end
	}
	slices.SortFunc(table.entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	return table
}

// Bounds returns the extent of the function that holds an address.
func (t *Table) Bounds(address uint64) (start, end uint64, found bool) {
	if entry := t.find(address); entry != nil {
		return entry.start, entry.end, true
	}
	return 0, 0, false
}

func (t *Table) find(address uint64) *entry {
	i := sort.Search(len(t.entries), func(i int) bool { return t.entries[i].start > address }) - 1
	if i < 0 || address >= t.entries[i].end {
		return nil
	}
	return &t.entries[i]
}

// reader reads DWARF's encodings, and zeros once the data has run out.
type reader struct {
	data    []byte
	at      int
	address uint64
}

func (r *reader) common() *common {
	r.fixed(1)
	augmentation, _, _ := strings.Cut(string(r.data[r.at:]), "\x00")
	r.take(uint64(len(augmentation) + 1))
	shared := &common{codeAlign: r.unsigned(), dataAlign: r.signed(), augmented: strings.HasPrefix(augmentation, "z")}
	r.unsigned()
	if shared.augmented {
		extra := reader{data: r.take(r.unsigned())}
		for _, letter := range augmentation {
			switch letter {
			case 'R':
				shared.pointerEncoding = byte(extra.fixed(1))
			case 'P':
				extra.pointer(byte(extra.fixed(1)))
			case 'L':
				extra.fixed(1)
			}
		}
	}
	shared.program = r.rest()
	return shared
}

const formatMask = 0x0f

func (r *reader) pointer(encoding byte) uint64 {
	const baseMask, relative = 0x70, 0x10
	var base uint64
	if encoding&baseMask == relative {
		base = r.address + uint64(r.at)
	}
	switch encoding & formatMask {
	case 0x01:
		return base + r.unsigned()
	case 0x02:
		return base + r.fixed(2)
	case 0x03:
		return base + r.fixed(4)
	case 0x09:
		return base + uint64(r.signed())
	case 0x0a:
		return base + uint64(int16(r.fixed(2)))
	case 0x0b:
		return base + uint64(int32(r.fixed(4)))
	}
	return base + r.fixed(8)
}

func (r *reader) rest() []byte { return r.data[r.at:] }

func (r *reader) take(size uint64) []byte {
	taken := r.rest()[:min(size, uint64(len(r.rest())))]
	r.at += len(taken)
	return taken
}

func (r *reader) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], r.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) unsigned() uint64 {
	value, size := binary.Uvarint(r.rest())
	r.at += max(size, 0)
	return value
}

func (r *reader) signed() int64 {
	from := r.at
	value := r.unsigned()
	unused := max(64-7*(r.at-from), 0)
	return int64(value) << unused >> unused
}
