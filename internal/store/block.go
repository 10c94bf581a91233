package store

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// A run's results are cut into blocks by measure number. That keeps one series
// and the last runs of all series both quick to read, and no row ever changes.
//
// A value block is a bitmap of the measures present, a float64 for each and,
// unless all are 0, a float32 standard error for each. A sample block has for
// each of those measures the count of samples, the count of processes and each
// process's size as uvarints, and then the samples. Numbers are little-endian.
const (
	blockWidth  = 128
	bitmapBytes = blockWidth / 8
)

var errDamaged = errors.New("stored results do not decode")

// point is one result of a run.
type point struct {
	measure   int
	value     float64
	err       float32
	samples   []float64
	processes []int
}

// packBlock packs the points of one block, sorted by measure; samples is nil if none has any.
func packBlock(points []point) (values, samples []byte) {
	values = make([]byte, bitmapBytes, bitmapBytes+12*len(points))
	for _, p := range points {
		slot := p.measure % blockWidth
		values[slot/8] |= 1 << (slot % 8)
		values = binary.LittleEndian.AppendUint64(values, math.Float64bits(p.value))
	}
	if slices.ContainsFunc(points, func(p point) bool { return p.err != 0 }) {
		for _, p := range points {
			values = binary.LittleEndian.AppendUint32(values, math.Float32bits(p.err))
		}
	}
	if !slices.ContainsFunc(points, func(p point) bool { return len(p.samples) > 0 }) {
		return values, nil
	}
	for _, p := range points {
		samples = binary.AppendUvarint(binary.AppendUvarint(samples, uint64(len(p.samples))), uint64(len(p.processes)))
		for _, size := range p.processes {
			samples = binary.AppendUvarint(samples, uint64(size))
		}
		for _, sample := range p.samples {
			samples = binary.LittleEndian.AppendUint64(samples, math.Float64bits(sample))
		}
	}
	return values, samples
}

// unpackBlock visits the points of a block whose measure is wanted; all are if wanted is nil.
func unpackBlock(block int, values, samples []byte, wanted func(measure int) bool, visit func(*point)) error {
	if len(values) < bitmapBytes || block < 0 {
		return errDamaged
	}
	bitmap := [2]uint64{binary.LittleEndian.Uint64(values), binary.LittleEndian.Uint64(values[8:])}
	count, values := bits.OnesCount64(bitmap[0])+bits.OnesCount64(bitmap[1]), values[bitmapBytes:]
	if len(values) != 8*count && len(values) != 12*count {
		return errDamaged
	}
	errs, repeats, i := values[8*count:], sampleReader{rest: samples}, 0
	var p point
	for half, word := range bitmap {
		for ; word != 0; word, i = word&(word-1), i+1 {
			p.measure = block*blockWidth + half*64 + bits.TrailingZeros64(word)
			keep := wanted == nil || wanted(p.measure)
			if len(samples) > 0 {
				if p.samples, p.processes = repeats.next(keep); repeats.damaged {
					return errDamaged
				}
			}
			if !keep {
				continue
			}
			if p.value = math.Float64frombits(binary.LittleEndian.Uint64(values[8*i:])); !finite(p.value) {
				return errDamaged
			}
			if len(errs) > 0 {
				p.err = math.Float32frombits(binary.LittleEndian.Uint32(errs[4*i:]))
			}
			visit(&p)
		}
	}
	return nil
}

func finite(value float64) bool { return value-value == 0 }

type sampleReader struct {
	rest    []byte
	damaged bool
}

// count reads a number that cannot exceed the bytes left.
func (r *sampleReader) count() int {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 || value > uint64(len(r.rest)) {
		r.damaged = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(value)
}

func (r *sampleReader) next(keep bool) (samples []float64, processes []int) {
	count := r.count()
	for range r.count() {
		if size := r.count(); keep {
			processes = append(processes, size)
		}
	}
	if 8*count > len(r.rest) {
		r.damaged = true
		return nil, nil
	}
	if keep && count > 0 {
		samples = make([]float64, count)
		for i := range samples {
			samples[i] = math.Float64frombits(binary.LittleEndian.Uint64(r.rest[8*i:]))
		}
	}
	r.rest = r.rest[8*count:]
	return samples, processes
}
