package perfdata

import (
	"bytes"
	"encoding/hex"
	"io"
	"math"
)

const (
	fileHeaderSize = 104
	sectionSize    = 16
	// maxSection bounds what a damaged header can make us read.
	maxSection = 16 << 20
)

// The optional sections that are used, by their bit in the header.
const (
	featureBuildIDs = 2
	featureArch     = 6
	featureEvents   = 12
)

func (r *Reader) readFileHeader(file io.ReaderAt) error {
	header := cursor{readSection(file, 0, fileHeaderSize)}
	header.take(streamHeaderSize)
	attrSize := header.u64()
	attrs := cursor{readSection(file, header.u64(), header.u64())}
	dataStart, dataSize := header.u64(), header.u64()
	header.take(sectionSize)
	features := header.u64()
	if attrSize <= sectionSize || len(attrs.data) == 0 || dataStart > math.MaxInt32 || dataSize > math.MaxInt64/2 {
		return errDamaged
	}
	for len(attrs.data) > 0 {
		r.addEvent(attrs.take(attrSize-sectionSize), readSection(file, attrs.u64(), attrs.u64()))
	}
	if dataSize == 0 { // perf was killed before it wrote the size
		r.Truncated, dataSize, features = true, math.MaxInt64/2, 0
	}
	r.in = io.NewSectionReader(file, int64(dataStart), int64(dataSize))
	entry := dataStart + dataSize
	for feature := range uint64(featureEvents + 1) {
		if features&(1<<feature) == 0 {
			continue
		}
		section := cursor{readSection(file, entry, sectionSize)}
		r.Truncated = r.Truncated || len(section.data) == 0
		r.readFeature(feature, readSection(file, section.u64(), section.u64()))
		entry += sectionSize
	}
	return nil
}

// readSection returns nil for a section that is not all there.
func readSection(file io.ReaderAt, offset, size uint64) []byte {
	if size == 0 || size > maxSection {
		return nil
	}
	// Looking for the last byte first spares the memory that each entry of a damaged table would claim.
	if n, _ := file.ReadAt(make([]byte, 1), int64(offset+size-1)); n == 0 {
		return nil
	}
	data := make([]byte, size)
	if n, _ := file.ReadAt(data, int64(offset)); n < len(data) {
		return nil
	}
	return data
}

func (r *Reader) readFeature(feature uint64, data []byte) {
	c := cursor{data}
	switch feature {
	case featureArch:
		r.Arch = cString(c.take(uint64(c.u32())))
	case featureEvents:
		count, attrSize := int(c.u32()), uint64(c.u32())
		for _, event := range r.Events[:min(count, len(r.Events))] {
			c.take(attrSize)
			ids := uint64(c.u32())
			event.Name = cString(c.take(uint64(c.u32())))
			c.take(8 * ids)
		}
	case featureBuildIDs:
		const idStart, idSize, pathStart, hasSize = 12, 20, 36, 1 << 15
		for len(c.data) > pathStart && le.Uint16(c.data[6:]) > pathStart {
			entry := c.take(uint64(le.Uint16(c.data[6:])))
			id := entry[idStart : idStart+idSize]
			if le.Uint16(entry[4:])&hasSize != 0 {
				id = id[:min(idSize, entry[idStart+idSize])]
			}
			r.buildIDs[cString(entry[pathStart:])] = hex.EncodeToString(id)
		}
	}
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
