package profile

import (
	"maps"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/profile/patch"
)

// calleePart is how large a callee must be, next to what its caller gained, for the calls to explain the gain.
const calleePart = 0.25

// side is one profile in a comparison. Its frames have the names that the other side uses too.
type side struct {
	*Profile
	stacks Stacks
	// cost is that of one operation.
	cost float64
	// own and places are columns beside the frames.
	own      []bool
	places   []place
	accounts map[string]*account
	// foreign is the share of the stacks that hold none of the program's own code.
	foreign float64
}

// place is a line as the head numbers it, or a hunk as a whole, and so is the same on both sides.
type place struct {
	file string
	line int
	hunk *patch.Hunk
}

func newSide(p *Profile, cost float64) *side {
	s := &side{Profile: p, stacks: p.Stacks, cost: cost}
	s.stacks.Frames = slices.Clone(p.Stacks.Frames)
	for id, frame := range s.stacks.Frames {
		s.stacks.Frames[id].Name = baseName(frame.Name)
		s.own = append(s.own, frame.Own())
		s.places = append(s.places, place{file: frame.File, line: frame.Line})
	}
	return s
}

func (s *side) names() map[string]bool {
	names := map[string]bool{}
	for _, frame := range s.stacks.Frames {
		names[frame.Name] = true
	}
	return names
}

func (s *side) rename(names map[string]string) {
	for id, frame := range s.stacks.Frames {
		if name, found := names[frame.Name]; found {
			s.stacks.Frames[id].Name = name
		}
	}
}

// qualifyInlined gives inlined functions their namespaces, which debug information may leave out.
func qualifyInlined(sides ...*side) {
	full := map[string]string{}
	for _, s := range sides {
		for id, frame := range s.stacks.Frames {
			if at := strings.LastIndex(frame.Name, "::"); at >= 0 && s.own[id] && !frame.Inlined {
				full[frame.Name[at+len("::"):]+" "+frame.base()] = frame.Name
			}
		}
	}
	for _, s := range sides {
		for id, frame := range s.stacks.Frames {
			if name := full[frame.Name+" "+frame.base()]; name != "" && frame.Inlined {
				s.stacks.Frames[id].Name = name
			}
		}
	}
}

// joinClosures counts a closure as part of the function around it, where that has samples too.
func joinClosures(sides ...*side) {
	key := func(frame Frame) string { return bareName(frame.Name) + " " + frame.base() }
	outer := map[string]string{}
	for _, s := range sides {
		for id, frame := range s.stacks.Frames {
			if s.own[id] && !closureName().MatchString(frame.Name) {
				outer[key(frame)] = frame.Name
			}
		}
	}
	for _, s := range sides {
		for id, frame := range s.stacks.Frames {
			if s.own[id] && closureName().MatchString(frame.Name) && outer[key(frame)] != "" {
				s.stacks.Frames[id].Name = outer[key(frame)]
			}
		}
	}
}

func (s *side) charge(whole string) {
	frames := s.stacks.Frames
	own, all := s.stacks.accounts(s.Total, func(frame, outer int32) bool {
		return s.own[frame] && (outer < 0 || frames[outer].Name != whole || frames[frame].Name == whole)
	})
	s.foreign = 0
	for _, leaf := range all {
		s.foreign += leaf.share
	}
	maps.Copy(all, own)
	s.accounts = all
}

func (s *side) costOf(weight float64) float64 { return weight / s.Total * s.cost }

// of never returns nil.
func (s *side) of(name string) *account {
	if found := s.accounts[name]; found != nil {
		return found
	}
	return &account{}
}

// chargeCalls gives a function that only the other side inlined the cost that its caller
// gained here: the call itself, the spills around it, and the optimisations that it bars.
func (s *side) chargeCalls(other *side) {
	for _, name := range slices.Sorted(maps.Keys(other.accounts)) {
		host := other.of(name).inlinedIn()
		if host == "" || s.of(name).inlinedIn() != "" {
			continue
		}
		ownWork := func(of *side) float64 { return of.of(host).share - sum(of.of(host).callees()) }
		gained := ownWork(s) - ownWork(other)*other.cost/s.cost
		if gained > 0 && s.of(name).share >= calleePart*gained {
			s.accounts[name].share += gained
			s.accounts[host].share -= gained
		}
	}
}

func sum(weights map[string]float64) (total float64) {
	for _, weight := range weights {
		total += weight
	}
	return total
}

// variance is that of the cost of a share, from the binomial spread of its samples.
func (s *side) variance(share float64) float64 {
	samples := float64(max(s.Samples, 1))
	share = (min(share, 1)*samples + 1) / (samples + 2) // never quite 0 or 1
	return s.cost * s.cost * share * (1 - share) / samples
}

// code is the hottest region of a function, or of the one that it was inlined into.
func (s *side) code(name string) Region {
	if host := s.of(name).inlinedIn(); host != "" {
		name = host
	}
	for _, region := range s.Regions {
		if baseName(region.Method) == name {
			return region
		}
	}
	return Region{}
}

// pair is the two sides of a comparison.
type pair struct {
	before, after *side
	// headCost is the one by which changes are judged; see settleCost.
	headCost float64
}

// newPair makes two sides speak of the same functions and lines. The repository is nil if the commits are.
func newPair(before, after *side, commits *Commits) (pair, *repository) {
	qualifyInlined(before, after)
	joinClosures(before, after)
	var sources *repository
	if commits != nil {
		sources = newRepository(commits)
		sources.locate(before, true)
		sources.locate(after, false)
		followRenames(before, after)
	}
	return pair{before: before, after: after}, sources
}

// charge settles both sides' accounts. The function whole, if one is named, keeps all that it calls.
func (p pair) charge(whole string) {
	p.before.charge(whole)
	p.after.charge(whole)
	if p.after.Resource == Time {
		p.after.chargeCalls(p.before)
		p.before.chargeCalls(p.after)
	}
}

// functions lists the accounts of either side.
func (p pair) functions() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.before.accounts)), maps.Keys(p.after.accounts))
	slices.Sort(names)
	return slices.Compact(names)
}

func (p pair) shares(function string) (before, after float64) {
	return p.before.of(function).share, p.after.of(function).share
}

// direction is 1 if the head costs more, and -1 if less.
func (p pair) direction() float64 { return math.Copysign(1, p.after.cost-p.before.cost) }

// gain is how far a share's cost moved the way that the whole did, and its standard error.
func (p pair) gain(before, after float64) (gain, deviation float64) {
	gain = p.direction() * (p.headCost*after - p.before.cost*before)
	return gain, math.Sqrt(p.before.variance(before) + p.after.variance(after))
}

// leads reports whether a gain is certain, and a large part of the change in the program's own code.
func (p pair) leads(before, after float64) bool {
	gain, deviation := p.gain(before, after)
	return gain > certainty*deviation && gain >= leadingPart*p.ownGain()
}

// ownGain leaves out, up to half, what a runtime's own threads gained by collecting and compiling,
// and the allocations that are in no profile.
func (p pair) ownGain() float64 {
	whole, _ := p.gain(1, 1)
	foreign, _ := p.gain(p.before.foreign, p.after.foreign)
	unseen, _ := p.gain(p.shares(unattributedName))
	seen := max(whole-unseen, whole/tinyBlock)
	return seen - min(max(foreign-unseen, 0), seen/2)
}

// settleCost picks, within the measured interval, the head's cost at which most of the code costs what it did.
// An error in the measured ratio would otherwise be blamed on the largest function.
func (p *pair) settleCost(measured Measured) {
	p.headCost = p.after.cost
	if p.before.cost == 0 || measured.Low <= 0 || measured.High < measured.Low {
		return
	}
	ratioOf := func(name string) float64 { return p.before.of(name).share / p.after.of(name).share }
	names := slices.Collect(maps.Keys(p.before.accounts))
	hottestFirst(names, func(name string) (float64, string) { return ratioOf(name), name })
	var median, passed float64
	for _, name := range names {
		if passed < 0.5 {
			median = ratioOf(name)
		}
		passed += p.before.of(name).share
	}
	// A third of the change is kept, even if the interval allows none.
	least := 1 + (p.after.cost/p.before.cost-1)/3
	if p.direction()*(median-least) < 0 {
		median = least
	}
	if !math.IsInf(median, 0) {
		p.headCost = p.before.cost * min(max(median, measured.Low), measured.High)
	}
}
