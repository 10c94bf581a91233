package perfdata

import (
	"bytes"
	"testing"
)

// discard takes the records, and opens none of the files that they name.
type discard struct{}

func (discard) Sample(*Sample)      {}
func (discard) Map(Mapping)         {}
func (discard) Exec(uint32, uint64) {}
func (discard) Fork(uint32, uint32) {}

func streamRecord(kind uint32, words ...uint64) []byte {
	record := le.AppendUint16(le.AppendUint32(nil, kind), 0)
	record = le.AppendUint16(record, uint16(recordHeaderSize+8*len(words)))
	for _, word := range words {
		record = le.AppendUint64(record, word)
	}
	return record
}

// FuzzReader holds the reader to an error, never a panic, on any bytes.
func FuzzReader(f *testing.F) {
	const attrSize, ipThreadTimeAndStack = 64, 0x27
	f.Add(bytes.Join([][]byte{
		le.AppendUint64([]byte(Magic), streamHeaderSize),
		streamRecord(recordAttr, attrSize<<32|1, 0, 999, ipThreadTimeAndStack, 0, 0, 0, 0, 7),
		streamRecord(recordMmap, 1<<32|1, 0x1000, 0x1000, 0, 'a'),
		streamRecord(recordSample, 0x1010, 1<<32|1, 5, 2, 0x1010, 0x1020),
		streamRecord(recordRound),
	}, nil))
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
