package jit

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"stepwatch/internal/profile/object"
)

// The layout is that of the kernel's tools/perf/Documentation/jitdump-specification.txt.
const (
	dumpMagic       = 0x4a695444
	dumpHeaderSize  = 40
	dumpRecordStart = 16
	dumpLoad        = 0
	dumpLines       = 2
	dumpLoadSize    = 40
	maxDumpRecord   = 64 << 20
)

var le = binary.LittleEndian

// ReadDump reads a jitdump up to its end, or to where the runtime was cut off.
func ReadDump(source io.Reader, wanted Wanted) []*Blob {
	in := bufio.NewReaderSize(source, 1<<16)
	header, err := in.Peek(dumpHeaderSize)
	if err != nil || le.Uint32(header) != dumpMagic {
		return nil
	}
	var blobs []*Blob
	var body, lines []byte
	_, err = in.Discard(int(le.Uint32(header[8:])))
	for err == nil {
		var start [dumpRecordStart]byte
		_, err = io.ReadFull(in, start[:])
		size := int(le.Uint32(start[4:])) - dumpRecordStart
		if err != nil || size < 0 || size > maxDumpRecord {
			break
		}
		body = slices.Grow(body[:0], size)[:size]
		if _, err = io.ReadFull(in, body); err != nil {
			break
		}
		switch le.Uint32(start[:]) {
		case dumpLines: // they come before their code
			lines = append(lines[:0], body...)
		case dumpLoad:
			if blob := loadedBlob(body, wanted); blob != nil {
				blob.Time = le.Uint64(start[8:])
				blob.markV8Lines(lines)
				blobs = append(blobs, blob)
			}
		}
	}
	return blobs
}

func loadedBlob(body []byte, wanted Wanted) *Blob {
	if len(body) < dumpLoadSize {
		return nil
	}
	start, size := le.Uint64(body[16:]), le.Uint64(body[24:])
	if !wanted(start, start+size) {
		return nil
	}
	blob := &Blob{Start: start, End: start + size, CompileID: int(le.Uint32(body[32:]))}
	label, code, _ := bytes.Cut(body[dumpLoadSize:], []byte{0})
	blob.setName(string(label))
	if uint64(len(code)) >= size {
		blob.Code = bytes.Clone(code[:size])
	}
	return blob
}

// markV8Lines reads a record of lines, which only V8 writes. Node 20 garbles the start of each
// file name, zero bytes included, so an entry ends where the next address in the code begins.
func (b *Blob) markV8Lines(record []byte) {
	// V8 counts its addresses as if an ELF header came before the code.
	const headerSize, entrySize, garbled, shift = 16, 16, 16, 0x40
	if len(record) < headerSize || le.Uint64(record) != b.Start {
		return
	}
	isEntry := func(data []byte) bool {
		return len(data) > entrySize && le.Uint64(data)-shift-b.Start <= b.End-b.Start
	}
	for rest := record[headerSize:]; isEntry(rest); {
		end := entrySize + 1
		for end < len(rest) && (rest[end-1] != 0 || !isEntry(rest[end:])) {
			end++
		}
		next := mark{until: b.End}
		if end < len(rest) {
			next.until = le.Uint64(rest[end:]) - shift
		}
		// Code that was inlined from another file gets no line, since that file's name is lost.
		file := strings.TrimRight(string(rest[min(entrySize+garbled, end):end]), "\x00")
		if strings.HasSuffix(b.File, file) {
			next.positions = []object.Position{{Function: b.Name, File: b.File, Line: int(le.Uint32(rest[8:]))}}
		}
		b.marks, rest = append(b.marks, next), rest[end:]
	}
}
