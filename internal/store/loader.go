package store

import (
	"slices"

	"stepwatch/internal/bench"
)

// loader turns blocks, which arrive by run, into series.
type loader struct {
	catalog  *catalog
	runs     []int64
	indexOf  map[int64]int32
	position []int32 // of each run's commit
	// wanted is by the number of a series, and blocks holds their measures. Both are nil for all.
	wanted []bool
	blocks []int64

	series []bench.Series
	// slot is 1 more than the index in series, by the number of a series, and 0 until it has a point.
	slot []int32
	// everyRun counts from 0. Series that miss no run share it, and gaps marks the others.
	everyRun []int32
	gaps     []bool
	// room is how many more points may be allocated ahead: no more in all than the runs can have.
	room int
}

func newLoader(c *catalog, keys []bench.Key, commits [][]int64, mostResults int) *loader {
	l := &loader{catalog: c, indexOf: make(map[int64]int32, len(commits)), slot: make([]int32, len(c.series))}
	for at, runs := range commits {
		for _, id := range runs {
			index := int32(len(l.runs))
			l.indexOf[id], l.everyRun = index, append(l.everyRun, index)
			l.runs, l.position = append(l.runs, id), append(l.position, int32(at))
		}
	}
	if keys != nil {
		l.want(keys)
		mostResults = min(mostResults, len(keys))
	}
	l.series, l.room = make([]bench.Series, 0, mostResults), len(l.runs)*mostResults
	return l
}

func (l *loader) want(keys []bench.Key) {
	l.wanted = make([]bool, len(l.catalog.series))
	for _, key := range keys {
		if series, ok := l.catalog.seriesOf[l.catalog.currentKey(key)]; ok {
			l.wanted[series] = true
		}
	}
	for measure, series := range l.catalog.series {
		if l.wanted[series] {
			l.blocks = append(l.blocks, int64(measure/blockWidth))
		}
	}
	l.blocks = slices.Compact(l.blocks)
	if len(l.blocks) == 0 {
		l.runs = nil
	}
}

// passes divides the blocks to read. Each run adds a point to every series,
// which is several times quicker while those are few enough to stay in the processor's cache.
func (l *loader) passes() []blockSet {
	const seriesAtOnce = 2048
	if l.wanted != nil {
		return []blockSet{listedBlocks(l.blocks)}
	}
	count, blocks := cap(l.series)/seriesAtOnce, len(l.slot)/blockWidth+1
	if count < 2 {
		return []blockSet{allBlocks}
	}
	passes := make([]blockSet, count)
	for k := range passes {
		passes[k] = blockRange(k*blocks/count, (k+1)*blocks/count)
	}
	return passes
}

func (l *loader) wants(measure int) bool {
	return measure < len(l.slot) && (l.wanted == nil || l.wanted[l.catalog.series[measure]])
}

func (l *loader) add(run int64, block int, values, samples []byte) error {
	index := l.indexOf[run]
	return unpackBlock(block, values, samples, l.wants, func(p *point) {
		number := l.catalog.series[p.measure]
		if l.slot[number] == 0 {
			l.begin(number, index)
		}
		l.catalog.convert(p)
		l.addPoint(l.slot[number]-1, index, p)
	})
}

func (l *loader) begin(number int, run int32) {
	room := min(len(l.runs)-int(run), l.room)
	l.room -= room
	l.series = append(l.series, bench.Series{Measure: l.catalog.shown[number], Values: make([]float64, 0, room)})
	l.gaps = append(l.gaps, false)
	l.slot[number] = int32(len(l.series))
}

func (l *loader) addPoint(slot, run int32, p *point) {
	s := &l.series[slot]
	count := len(s.Values)
	if p.err != 0 && s.Errors == nil {
		s.Errors = make([]float32, count, cap(s.Values))
	}
	if p.samples != nil && s.Samples == nil {
		s.Samples = make([][]float64, count, cap(s.Values))
	}
	if l.gaps[slot] || count > 0 && s.At[count-1] != run-1 {
		l.gaps[slot], s.At = true, append(s.At, run)
	} else {
		s.At = l.everyRun[int(run)-count : run+1 : run+1]
	}
	s.Values = append(s.Values, p.value)
	if s.Errors != nil {
		s.Errors = append(s.Errors, p.err)
	}
	if s.Samples != nil {
		s.Samples = append(s.Samples, p.samples)
	}
}

// finish gives the series in the order of their numbers.
func (l *loader) finish(withSamples bool) []bench.Series {
	series := l.series
	slots := slices.DeleteFunc(l.slot, func(slot int32) bool { return slot == 0 })
	if !slices.IsSorted(slots) {
		series = make([]bench.Series, len(slots))
		for i, slot := range slots {
			series[i] = l.series[slot-1]
		}
	}
	for i := range series {
		series[i].Rearrange(l.position)
		if !withSamples {
			series[i].Samples = nil
		}
	}
	return series
}
