package jit

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// The layout is that of the kernel's tools/perf/Documentation/jitdump-specification.txt.
const (
	dumpMagic       = 0x4a695444
	dumpHeaderSize  = 40
	dumpRecordStart = 16
	dumpLoad        = 0
	dumpLoadSize    = 40
	maxDumpRecord   = 64 << 20
)

var le = binary.LittleEndian

// ReadDump reads a jitdump up to its end, or to where the runtime was cut off.
// Its line records are passed over: .NET writes none, and Node 20's have garbled file names.
func ReadDump(source io.Reader, wanted Wanted) []*Blob {
	in := bufio.NewReaderSize(source, 1<<16)
	header, err := in.Peek(dumpHeaderSize)
	if err != nil || le.Uint32(header) != dumpMagic {
		return nil
	}
	var blobs []*Blob
	var body []byte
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
		if le.Uint32(start[:]) == dumpLoad {
			if blob := loadedBlob(body, wanted); blob != nil {
				blob.Time = le.Uint64(start[8:])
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
