package profile

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"stepwatch/internal/profile/disasm"
)

// Sizes are in bytes of code.
const (
	// regionGap is the stretch without samples that ends a region.
	regionGap = 96
	// A function up to smallFunction is shown whole, and up to wholeFunction for a comparison.
	smallFunction = 192
	wholeFunction = 6 << 10
	// A region grows to the loops around it, up to this size.
	largestLoop    = 1536
	largestRoutine = 4 << 20
	// margin is how many instructions of context a region gets on each side.
	margin = 3
	// maxListed bounds the lists whose tail is of no use.
	maxListed = 100
)

// span is a range of addresses, with the weight of its samples.
type span struct {
	start, end uint64
	weight     float64
}

func (c *collector) findRegions(source *sourceText) {
	p := c.profile
	weights := map[*routine]float64{}
	for _, r := range c.routines {
		for _, weight := range r.hits {
			weights[r] += weight
		}
	}
	hottestFirst(c.routines, func(r *routine) (float64, string) { return weights[r], r.frame.Name })
	for _, r := range c.routines {
		wanted := func(weight float64) bool { return p.share(weight) >= min(c.options.threshold(), keptThreshold) }
		var listing *listing
		spans := clusters(r.hits)
		if wanted(weights[r]) {
			listing = newListing(r, c.options.Syntax, source)
			if listing != nil {
				spans = listing.widen(spans, c.options.WholeFunctions)
			}
		}
		slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(b.weight, a.weight) })
		for _, s := range spans {
			region := Region{
				Method:    r.frame.Name,
				Source:    r.frame.Source,
				Share:     p.share(s.weight),
				Start:     Address(s.start),
				End:       Address(s.end),
				CompileID: r.compileID,
			}
			if listing != nil && wanted(s.weight) {
				region.Instructions = listing.annotate(s, p.Total)
			}
			p.OtherRegions = append(p.OtherRegions, region)
		}
	}
	p.showRegions(c.options.threshold())
	p.OtherRegions = slices.Clone(p.OtherRegions[:min(len(p.OtherRegions), maxListed)])
	p.noteMissingLines()
}

// showRegions puts the regions above a threshold into Regions, and always the hottest that has assembly.
func (p *Profile) showRegions(threshold float64) {
	const leastShown = 0.01
	all := slices.Concat(p.Regions, p.OtherRegions)
	hottestFirst(all, func(r Region) (float64, string) { return r.Share, r.Method })
	p.Regions, p.OtherRegions = []Region{}, []Region{}
	for _, region := range all {
		if len(region.Instructions) > 0 && (region.Share >= threshold || len(p.Regions) == 0 && region.Share >= leastShown) {
			p.Regions = append(p.Regions, region)
		} else {
			p.OtherRegions = append(p.OtherRegions, region)
		}
	}
}

// applyThreshold shows a saved profile with another threshold, if one is given.
func (p *Profile) applyThreshold(options Options) {
	if options.Threshold == 0 {
		return
	}
	p.showRegions(options.Threshold)
	if !options.WholeFunctions &&
		slices.ContainsFunc(p.OtherRegions, func(r Region) bool { return r.Share >= options.Threshold }) {
		p.note("The file has no assembly for some regions above the threshold: they were below %.1f%%, or their code "+
			"was out of reach.", 100*keptThreshold)
	}
}

func (p *Profile) noteMissingLines() {
	if len(p.Regions) == 0 {
		return
	}
	hottest := p.Regions[0]
	inProgram := slices.ContainsFunc(
		p.Sources,
		func(s Source) bool { return s.Name == hottest.Source && s.Kind == Program },
	)
	if inProgram && !slices.ContainsFunc(hottest.Instructions, func(i Instruction) bool { return i.Source != "" }) {
		p.note("%s has no debug information, so there are no source lines. Build it with -g (Cargo: debug = true in the "+
			"profile); the code stays the same.", hottest.Source)
	}
}

// clusters groups sampled addresses that lie close together, in the order of address.
func clusters(hits map[uint64]float64) []span {
	var spans []span
	for _, address := range slices.Sorted(maps.Keys(hits)) {
		spans = join(spans, span{address, address + 1, hits[address]}, regionGap)
	}
	return spans
}

// join appends a span, merging it with those before it that are within a gap.
func join(spans []span, next span, gap uint64) []span {
	for len(spans) > 0 && next.start <= spans[len(spans)-1].end+gap {
		last := spans[len(spans)-1]
		next = span{min(last.start, next.start), max(last.end, next.end), last.weight + next.weight}
		spans = spans[:len(spans)-1]
	}
	return append(spans, next)
}

// widen grows spans to whole instructions, whole loops and some context.
func (l *listing) widen(spans []span, whole bool) []span {
	size := l.routine.end - l.routine.start
	var widened []span
	for _, s := range spans {
		if size <= smallFunction || whole && size <= wholeFunction {
			s.start, s.end = l.routine.start, l.routine.end
		}
		sampled := s
		for _, jump := range l.instructions[l.index(s.start):min(l.index(s.end+largestLoop)+1, len(l.instructions))] {
			if jump.Flow == disasm.Branch && jump.Refers >= l.routine.start && jump.Refers < sampled.end &&
				jump.Address-jump.Refers <= largestLoop {
				s.start, s.end = min(s.start, jump.Refers), max(s.end, jump.Address+1)
			}
		}
		first := l.instructions[max(l.index(s.start)-margin, 0)]
		last := l.instructions[min(l.index(s.end-1)+margin, len(l.instructions)-1)]
		widened = join(widened, span{first.Address, last.Address + uint64(last.Size), s.weight}, 0)
	}
	return widened
}

// index finds the instruction that holds an address, or the nearest.
func (l *listing) index(address uint64) int {
	return max(sort.Search(len(l.instructions), func(i int) bool { return l.instructions[i].Address > address })-1, 0)
}
