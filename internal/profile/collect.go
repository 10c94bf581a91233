package profile

import (
	"cmp"
	"slices"
	"sync"

	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/object"
)

const (
	unknownName = "[unknown]"
	// fewSamples is where a share of a half becomes uncertain by ten points.
	fewSamples = 100
	// noticeable is the share from which a shortcoming deserves a note.
	noticeable = 0.05
)

// collector gathers samples from any origin into a Profile.
type collector struct {
	*tree
	profile  *Profile
	options  Options
	routines []*routine
}

// routine is one piece of machine code: a function in a file, or one compilation of a method.
type routine struct {
	frame      Frame
	start, end uint64
	compileID  int
	hits       map[uint64]float64
	// locate is nil if the code has no source positions.
	locate func() object.Locator
	// code is nil, or returns nil, if the bytes are out of reach.
	code func() *machineCode
}

// machineCode is what annotating a routine takes.
type machineCode struct {
	arch      string
	bytes     []byte
	describe  func(disasm.Instruction) (positions []Position, bytecode string)
	label     func(address uint64) string
	isAddress func(value uint64) bool
}

func newCollector(title string, options Options) *collector {
	return &collector{
		tree:    newTree(),
		options: options,
		profile: &Profile{Version: formatVersion, Title: title, Notes: []string{}},
	}
}

func (c *collector) hit(r *routine, address uint64, weight float64) {
	if r.hits == nil {
		r.hits = map[uint64]float64{}
		c.routines = append(c.routines, r)
	}
	r.hits[address] += weight
}

// fileRoutine is a function in a program or library.
func fileRoutine(file *object.File, function object.Function, frame Frame) *routine {
	locator := sync.OnceValue(func() object.Locator { return file.Locator(function) })
	return &routine{frame: frame, start: function.Start, end: function.End, locate: locator, code: func() *machineCode {
		locate := locator()
		return &machineCode{
			arch: file.Arch, bytes: file.Code(function.Start, function.End), label: file.Label, isAddress: file.Holds,
			describe: func(instruction disasm.Instruction) ([]Position, string) { return locate(instruction.Address), "" },
		}
	}}
}

func (c *collector) finish() *Profile {
	p := c.profile
	p.Stacks = c.merged()
	c.children = nil
	for _, weight := range p.Stacks.Self {
		p.Total += weight
	}
	source := newSourceText(c.options.SourceRoots)
	p.summarise()
	p.summariseOwnCode(source)
	c.findRegions(source)
	if c.overflowed {
		p.note("There were too many different stacks to keep; the rest stand under %s without their "+
			"callers.", overflowFrame.Name)
	}
	if p.Resource == Time && p.Samples > 0 && p.Samples < fewSamples {
		p.note("With only %d samples the shares are rough. Let the program work for longer, or use --runs or a higher "+
			"--frequency.", p.Samples)
	}
	return p
}

// summarise derives the methods and the sources from the stacks.
func (p *Profile) summarise() {
	s := p.Stacks.ByFunction()
	self, inclusive := make([]float64, len(s.Frames)), make([]float64, len(s.Frames))
	lastStack := make([]int, len(s.Frames))
	for node, weight := range s.Self {
		self[s.Frame[s.compiled(int32(node))]] += weight
	}
	stack := 0
	s.each(func(frames []int32, weight float64) {
		stack++
		for _, frame := range frames {
			if lastStack[frame] != stack { // recursion counts once
				lastStack[frame] = stack
				inclusive[frame] += weight
			}
		}
	})
	p.Methods, p.Sources = []Method{}, []Source{}
	sources := map[Source]float64{}
	for id, frame := range s.Frames {
		if self[id] > 0 {
			p.Methods = append(p.Methods, Method{frame.Name, frame.Source, p.share(self[id]), p.share(inclusive[id])})
			sources[Source{Name: frame.Source, Kind: frame.Kind}] += self[id]
		}
	}
	for source, weight := range sources {
		source.Share = p.share(weight)
		p.Sources = append(p.Sources, source)
	}
	hottestFirst(p.Methods, func(m Method) (float64, string) { return m.Share, m.Name })
	hottestFirst(p.Sources, func(s Source) (float64, string) { return s.Share, s.Name })
}

// share is capped, since sums of the same weights in another order can differ in the last bit.
func (p *Profile) share(weight float64) float64 { return min(weight/p.Total, 1) }

func hottestFirst[T any](items []T, key func(T) (float64, string)) {
	slices.SortStableFunc(items, func(a, b T) int {
		weightA, nameA := key(a)
		weightB, nameB := key(b)
		return cmp.Or(cmp.Compare(weightB, weightA), cmp.Compare(nameA, nameB))
	})
}
