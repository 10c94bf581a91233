// Package perfdata reads what "perf record" writes, as a file or as a stream,
// in one pass and in bounded memory. The format is described in the kernel's
// tools/perf/Documentation/perf.data-file-format.txt.
package perfdata

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Magic starts a little-endian recording.
const Magic = "PERFILE2"

const (
	streamHeaderSize = 16
	recordHeaderSize = 8
	blockSize        = 1 << 20
	// maxPending bounds the records that wait to be put in order.
	maxPending = 32 << 20
)

// Record types, from linux/perf_event.h and perf's own additions.
const (
	recordMmap        = 1
	recordLost        = 2
	recordComm        = 3
	recordFork        = 7
	recordSample      = 9
	recordMmap2       = 10
	recordAttr        = 64
	recordTracing     = 66
	recordRound       = 68
	recordAuxtrace    = 71
	recordFeature     = 80
	recordCompressed  = 81
	recordCompressed2 = 83
)

var (
	le         = binary.LittleEndian
	errDamaged = errors.New("the perf recording is damaged")
)

// Handler receives a recording's records in the order of their time.
type Handler interface {
	// Sample must not keep its argument.
	Sample(*Sample)
	Map(Mapping)
	Exec(pid uint32, time uint64)
	Fork(parent, child uint32)
}

// Reader reads one recording. Its fields are complete once Read has returned.
type Reader struct {
	// Events are in the order in which they were asked for. Only the first one's samples are handed on.
	Events []*Event
	// Arch is as uname gives it, or empty.
	Arch string
	// Lost counts the records that the kernel dropped.
	Lost uint64
	// Truncated says that the recording ends early.
	Truncated bool

	// Foresee, if set before Read, is told of each mapping as soon as it arrives, while its file still exists.
	Foresee func(Mapping)

	in       io.Reader
	block    []byte
	byID     map[uint64]*Event
	buildIDs map[string]string
	sample   Sample

	pending         []timedRecord
	pendingBytes    int
	newest, settled uint64
}

type timedRecord struct {
	time    uint64
	arrival int
	data    []byte
}

// NewReader reads the header. A recording that was not written to a pipe needs an io.ReaderAt.
func NewReader(in io.Reader) (*Reader, error) {
	header := make([]byte, streamHeaderSize)
	if _, err := io.ReadFull(in, header); err != nil || string(header[:len(Magic)]) != Magic {
		return nil, errors.New("this is not a perf recording")
	}
	r := &Reader{in: in, byID: map[uint64]*Event{}, buildIDs: map[string]string{}}
	if le.Uint64(header[len(Magic):]) == streamHeaderSize {
		return r, nil
	}
	file, ok := in.(io.ReaderAt)
	if !ok {
		return nil, errors.New("this perf recording must be read from a file")
	}
	return r, r.readFileHeader(file)
}

// Read hands every record to the handler.
func (r *Reader) Read(handler Handler) error {
	for {
		record, err := r.next()
		if errors.Is(err, io.EOF) {
			r.Truncated = r.Truncated || len(r.block) > 0
			r.flush(handler, ^uint64(0))
			return nil
		}
		if err == nil {
			err = r.accept(record, handler)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) accept(record []byte, handler Handler) error {
	body := cursor{data: record[recordHeaderSize:]}
	switch le.Uint32(record) {
	case recordSample, recordMmap, recordMmap2, recordComm, recordFork:
		if len(r.Events) == 0 {
			return errDamaged
		}
		r.enqueue(record, handler)
	case recordRound:
		// Each CPU has its own buffer, so only what is older than the last round is complete.
		r.flush(handler, r.settled)
		r.settled = r.newest
	case recordLost:
		body.u64()
		r.Lost += body.u64()
	case recordAttr:
		size := (&cursor{data: body.data}).u64() >> 32
		r.addEvent(body.take(size), body.data)
	case recordFeature:
		r.readFeature(body.u64(), body.data)
	case recordTracing:
		return r.skip(uint64(body.u32()))
	case recordAuxtrace:
		return r.skip(body.u64())
	case recordCompressed, recordCompressed2:
		return errors.New("the perf recording is compressed; unpack it with: perf inject -i FILE -o plain.data")
	}
	return nil
}

func (r *Reader) enqueue(record []byte, handler Handler) {
	if kind := le.Uint32(record); r.Foresee != nil && (kind == recordMmap || kind == recordMmap2) {
		if mapping, executable := r.parseMapping(
			kind,
			le.Uint16(record[4:]),
			cursor{record[recordHeaderSize:]},
		); executable &&
			!mapping.Kernel {
			r.Foresee(mapping)
		}
	}
	time := r.timeOf(record)
	r.newest = max(r.newest, time)
	r.pending = append(r.pending, timedRecord{time, len(r.pending), record})
	if r.pendingBytes += len(record); r.pendingBytes > maxPending {
		r.flush(handler, r.newest)
	}
}

// flush delivers the waiting records up to a time.
func (r *Reader) flush(handler Handler, until uint64) {
	slices.SortFunc(r.pending, func(a, b timedRecord) int {
		return cmp.Or(cmp.Compare(a.time, b.time), a.arrival-b.arrival)
	})
	kept := 0
	for _, record := range r.pending {
		if record.time > until {
			record.arrival = kept
			r.pending[kept] = record
			kept++
			continue
		}
		r.pendingBytes -= len(record.data)
		r.deliver(record, handler)
	}
	clear(r.pending[kept:])
	r.pending = r.pending[:kept]
}

func (r *Reader) next() ([]byte, error) {
	if err := r.fill(recordHeaderSize); err != nil {
		return nil, err
	}
	size := int(le.Uint16(r.block[6:]))
	if size < recordHeaderSize {
		return nil, errDamaged
	}
	if err := r.fill(size); err != nil {
		return nil, err
	}
	record := r.block[:size:size]
	r.block = r.block[size:]
	return record, nil
}

// fill never reuses a block, so that records can wait in it without being copied.
func (r *Reader) fill(size int) error {
	if cap(r.block) < size {
		r.block = append(make([]byte, 0, blockSize), r.block...)
	}
	for len(r.block) < size {
		n, err := r.in.Read(r.block[len(r.block):cap(r.block)])
		r.block = r.block[:len(r.block)+n]
		if err != nil && len(r.block) < size {
			return fmt.Errorf("reading the perf recording: %w", err)
		}
	}
	return nil
}

func (r *Reader) skip(size uint64) error {
	held := min(size, uint64(len(r.block)))
	r.block = r.block[held:]
	if _, err := io.CopyN(io.Discard, r.in, int64(size-held)); err != nil {
		return errDamaged
	}
	return nil
}

// cursor reads fields one after another, and zeros once the data has run out.
type cursor struct{ data []byte }

func (c *cursor) take(size uint64) []byte {
	size = min(size, uint64(len(c.data)))
	taken := c.data[:size]
	c.data = c.data[size:]
	return taken
}

func (c *cursor) u64() uint64 {
	if field := c.take(8); len(field) == 8 {
		return le.Uint64(field)
	}
	return 0
}

func (c *cursor) u32() uint32 {
	if field := c.take(4); len(field) == 4 {
		return le.Uint32(field)
	}
	return 0
}
