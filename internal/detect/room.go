package detect

import (
	"slices"
	"sync"
)

// room is the memory of a window's lines. It keeps each field of all lines side by side,
// since a pass over them reads only a few, and waits for memory more than it computes.
type room struct {
	floats       []float64
	ints         []int32
	lines, width int
}

// spareRooms lets the many windows of a large suite use the same memory in turn.
var spareRooms = sync.Pool{New: func() any { return new(room) }}

// divide readies the room for some lines of up to that many points or runs.
func (r *room) divide(lines, longest int) *room {
	const floatFields, intFields = 9, 2
	r.lines, r.width = lines, longest+1
	field := r.lines * r.width
	r.floats = slices.Grow(r.floats[:0], floatFields*field)[:floatFields*field]
	r.ints = slices.Grow(r.ints[:0], intFields*field)[:intFields*field]
	return r
}

// line makes an empty line in one of the room's places.
func (r *room) line(place, points, runs int) *line {
	start, field := place*r.width, r.lines*r.width
	l := &line{at: r.ints[start:][:points], slot: r.ints[field+start:][:points]}
	take := func(length int) []float64 {
		part := r.floats[start:][:length:length]
		start += field
		clear(part)
		return part
	}
	l.x, l.y, l.precision, l.levels, l.scratch = take(points), take(points), take(points), take(points), take(points)
	l.sums, l.weights = take(points+1), take(points+1)
	l.byRun, l.filled = take(runs), take(runs)
	return l
}
