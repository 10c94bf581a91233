package perfdata

import (
	"encoding/hex"
	"math/bits"
)

// The fields that a sample may have, in the order of their bits.
const (
	hasIP = 1 << iota
	hasTID
	hasTime
	hasAddress
	hasRead
	hasCallchain
	hasID
	hasCPU
	hasPeriod
	hasStreamID
	hasRaw
	hasBranches
	hasRegisters
	hasStack
	hasIdentifier = 1 << 16
)

const (
	typeHardware   = 0
	typeSoftware   = 1
	softwareDummy  = 9
	modeMask       = 7
	modeKernel     = 1
	miscExec       = 1 << 13
	miscMmapData   = 1 << 13
	miscBuildID    = 1 << 14
	protectionExec = 4
)

// A call chain has markers between its kernel and user parts.
const (
	ContextKernel = ^uint64(128 - 1)
	ContextLeast  = ^uint64(4095 - 1)
)

// Event is one thing that was sampled.
type Event struct {
	Name string

	kind                       uint32
	config, period             uint64
	fields, readFormat         uint64
	branchFormat, registerMask uint64
	timedRecords               bool
}

// IsClock reports whether the event's periods are nanoseconds.
func (e *Event) IsClock() bool { return e.kind == typeSoftware && e.config <= 1 }

// IsDummy reports whether the event only carries mappings.
func (e *Event) IsDummy() bool { return e.kind == typeSoftware && e.config == softwareDummy }

// Same reports whether two events count one thing, as the two of a hybrid CPU's "cycles" do.
func (e *Event) Same(other *Event) bool {
	return e == other || e.kind == typeHardware && other.kind == typeHardware &&
		uint32(e.config) == uint32(other.config) && e.config != other.config
}

// Event returns the event whose samples are handed on, or nil if there is none.
func (r *Reader) Event() *Event {
	for _, event := range r.Events {
		if !event.IsDummy() {
			return event
		}
	}
	return nil
}

// Sample is one observation of a thread.
type Sample struct {
	PID              uint32
	Time, IP, Period uint64
	Kernel           bool
	// Chain is the kernel's walk of the stack, leaf first.
	Chain []uint64
	// Stack is a copy of the top of the user stack, from the stack pointer on.
	Stack []byte

	registerMask uint64
	registers    []byte
}

// Register returns a user register by perf's number for it, or 0 if it was not recorded.
func (s *Sample) Register(number uint) uint64 {
	offset := 8 * bits.OnesCount64(s.registerMask&(1<<number-1))
	if s.registerMask&(1<<number) == 0 || offset+8 > len(s.registers) {
		return 0
	}
	return le.Uint64(s.registers[offset:])
}

// Mapping is executable memory, from a file or not.
type Mapping struct {
	PID                uint32
	Start, End, Offset uint64
	Path, BuildID      string
	// Identity tells apart the files that have had one path.
	Identity string
	Kernel   bool
}

func (r *Reader) addEvent(attr, ids []byte) {
	const sampleIDAll = 1 << 18
	c := cursor{attr}
	event := &Event{kind: uint32(c.u64()), config: c.u64(), period: c.u64(), fields: c.u64(), readFormat: c.u64()}
	flags := c.u64()
	event.timedRecords = flags&sampleIDAll != 0
	c.take(24)
	event.branchFormat, event.registerMask = c.u64(), c.u64()
	r.Events = append(r.Events, event)
	for ; len(ids) >= 8; ids = ids[8:] {
		r.byID[le.Uint64(ids)] = event
	}
}

// words is the size of those of the wanted one-word fields that the event has.
func (e *Event) words(wanted uint64) int { return 8 * bits.OnesCount64(e.fields&wanted) }

// word reads a record's word at an offset from its body's start, or from its end if negative.
func word(record []byte, offset int) uint64 {
	body := record[recordHeaderSize:]
	if offset < 0 {
		offset += len(body)
	}
	if offset < 0 || offset+8 > len(body) {
		return 0
	}
	return le.Uint64(body[offset:])
}

func (r *Reader) eventOf(record []byte) *Event {
	first, isSample := r.Events[0], le.Uint32(record) == recordSample
	var offset int
	switch {
	case len(r.Events) == 1 || first.fields&(hasIdentifier|hasID) == 0:
		return first
	case first.fields&hasIdentifier != 0 && isSample:
		offset = 0
	case first.fields&hasIdentifier != 0:
		offset = -8
	case isSample:
		offset = first.words(hasIP | hasTID | hasTime | hasAddress)
	default:
		offset = -first.words(hasID | hasStreamID | hasCPU)
	}
	if event := r.byID[word(record, offset)]; event != nil {
		return event
	}
	return first
}

func (r *Reader) timeOf(record []byte) uint64 {
	switch event := r.eventOf(record); {
	case event.fields&hasTime == 0:
		return 0
	case le.Uint32(record) == recordSample:
		return word(record, event.words(hasIdentifier|hasIP|hasTID))
	case event.timedRecords:
		return word(record, -event.words(hasTime|hasID|hasStreamID|hasCPU|hasIdentifier))
	}
	return 0
}

func (r *Reader) deliver(record timedRecord, handler Handler) {
	kind, misc := le.Uint32(record.data), le.Uint16(record.data[4:])
	c := cursor{record.data[recordHeaderSize:]}
	switch kind {
	case recordSample:
		if event, wanted := r.eventOf(record.data), r.Event(); wanted != nil && wanted.Same(event) {
			r.sample.Kernel, r.sample.Time = misc&modeMask == modeKernel, record.time
			r.sample.parse(event, c)
			handler.Sample(&r.sample)
		}
	case recordComm:
		if misc&miscExec != 0 {
			handler.Exec(c.u32(), record.time)
		}
	case recordFork:
		if child, parent := c.u32(), c.u32(); child != parent {
			handler.Fork(parent, child)
		}
	default:
		if mapping, executable := r.parseMapping(kind, misc, c); executable {
			handler.Map(mapping)
		}
	}
}

func (r *Reader) parseMapping(kind uint32, misc uint16, c cursor) (Mapping, bool) {
	mapping := Mapping{
		PID:    uint32(c.u64()),
		Start:  c.u64(),
		End:    c.u64(),
		Offset: c.u64(),
		Kernel: misc&modeMask == modeKernel,
	}
	mapping.End += mapping.Start
	executable := misc&miscMmapData == 0
	if kind == recordMmap2 {
		id := c.take(24)
		mapping.Identity = string(id)
		if misc&miscBuildID != 0 && len(id) == 24 {
			mapping.BuildID = hex.EncodeToString(id[4 : 4+min(id[0], 20)])
		}
		executable = c.u64()&protectionExec != 0 || mapping.Kernel
	}
	mapping.Path = cString(c.data)
	if mapping.BuildID == "" {
		mapping.BuildID = r.buildIDs[mapping.Path]
	}
	return mapping, executable
}

func (s *Sample) parse(event *Event, c cursor) {
	field := func(which uint64) uint64 {
		if event.fields&which == 0 {
			return 0
		}
		return c.u64()
	}
	field(hasIdentifier)
	s.IP, s.PID = field(hasIP), uint32(field(hasTID))
	c.take(uint64(event.words(hasTime | hasAddress | hasID | hasStreamID | hasCPU)))
	s.Period = field(hasPeriod)
	if s.Period == 0 {
		s.Period = max(event.period, 1)
	}
	if event.fields&hasRead != 0 {
		event.skipCounters(&c)
	}
	s.Chain = s.Chain[:0]
	for chain := c.take(8 * field(hasCallchain)); len(chain) >= 8; chain = chain[8:] {
		s.Chain = append(s.Chain, le.Uint64(chain))
	}
	if event.fields&hasRaw != 0 {
		c.take(uint64(c.u32()))
	}
	if event.fields&hasBranches != 0 {
		const indexBit, entrySize = 17, 24
		c.take(entrySize*c.u64() + 8*(event.branchFormat>>indexBit&1))
	}
	s.registerMask, s.registers = event.registerMask, nil
	if field(hasRegisters) != 0 {
		s.registers = c.take(8 * uint64(bits.OnesCount64(event.registerMask)))
	}
	s.Stack = c.take(field(hasStack))
	s.Stack = s.Stack[:min(uint64(len(s.Stack)), c.u64())]
}

func (e *Event) skipCounters(c *cursor) {
	const times, group, perCounter = 1 | 2, 8, 4 | 16
	counters := uint64(1)
	if e.readFormat&group != 0 {
		counters = c.u64()
	}
	c.take(
		8 * (uint64(bits.OnesCount64(e.readFormat&times)) + counters*uint64(1+bits.OnesCount64(e.readFormat&perCounter))),
	)
}
