package perfdata

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
)

// discard takes the records, and opens none of the files that they name.
type discard struct{}

func (discard) Sample(*Sample)      {}
func (discard) Map(Mapping)         {}
func (discard) Exec(uint32, uint64) {}
func (discard) Fork(uint32, uint32) {}

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = le.AppendUint64(data, value)
	}
	return data
}

func streamRecord(kind uint32, body ...uint64) []byte {
	record := le.AppendUint16(le.AppendUint32(nil, kind), 0)
	record = le.AppendUint16(record, uint16(recordHeaderSize+8*len(body)))
	return append(record, words(body...)...)
}

// fileOf wraps one event and its records as perf does when it writes to a file, with every feature that is read.
func fileOf(attr, records []byte) []byte {
	const dataStart = fileHeaderSize
	const features = 1<<featureBuildIDs | 1<<featureArch | 1<<featureEvents
	buildID := streamRecord(0, 1, 2, 3, 'a'<<32)
	arch := append(le.AppendUint32(nil, 4), "x86\x00"...)
	events := append(words(1, 4<<32), "cpu\x00"...)

	var table, sections []byte
	sectionsStart := uint64(dataStart + len(records) + 3*sectionSize)
	for _, section := range [][]byte{buildID, arch, events} {
		table = append(table, words(sectionsStart+uint64(len(sections)), uint64(len(section)))...)
		sections = append(sections, section...)
	}
	attrStart, attrSize := sectionsStart+uint64(len(sections)), uint64(len(attr)+sectionSize)
	header := words(fileHeaderSize, attrSize, attrStart, attrSize, dataStart, uint64(len(records)), 0, 0, features, 0, 0, 0)
	return slices.Concat([]byte(Magic), header, records, table, sections, attr, words(dataStart, 8))
}

func TestSectionsBeyondTheEndClaimNoMemory(t *testing.T) {
	const events, attrSize = 100, 8 + sectionSize
	header := words(fileHeaderSize, attrSize, fileHeaderSize, events*attrSize, fileHeaderSize, 1, 0, 0, 0, 0, 0, 0)
	file := slices.Concat([]byte(Magic), header, bytes.Repeat(words(0, 0, maxSection), events))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	reader, err := NewReader(bytes.NewReader(file))
	runtime.ReadMemStats(&after)
	if err != nil || len(reader.Events) != events {
		t.Fatalf("got %+v, %v", reader, err)
	}
	if claimed := after.TotalAlloc - before.TotalAlloc; claimed > maxSection {
		t.Errorf("a file of %d bytes took %d", len(file), claimed)
	}
}

// FuzzReader holds the reader to an error, never a panic, on any bytes.
func FuzzReader(f *testing.F) {
	const attrSize, ipThreadTimeAndStack = 64, 0x27
	attr := []uint64{attrSize<<32 | 1, 0, 999, ipThreadTimeAndStack, 0, 0, 0, 0}
	records := slices.Concat(
		streamRecord(recordMmap, 1<<32|1, 0x1000, 0x1000, 0, 'a'),
		streamRecord(recordSample, 0x1010, 1<<32|1, 5, 2, 0x1010, 0x1020),
		streamRecord(recordRound),
	)
	f.Add(slices.Concat([]byte(Magic), words(streamHeaderSize), streamRecord(recordAttr, append(attr, 7)...), records))
	f.Add(fileOf(words(attr...), records))
	f.Fuzz(func(t *testing.T, recording []byte) {
		reader, err := NewReader(bytes.NewReader(recording))
		if err != nil {
			return
		}
		if reader.Read(discard{}) == nil && len(reader.pending) > 0 {
			t.Errorf("%d records were never handed on", len(reader.pending))
		}
	})
}
