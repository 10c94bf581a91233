package profile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	allocator = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)alloc[^:]*$|^c?free|_free|^operator (new|delete)|` +
				`^runtime\.(new|make|growslice|conv|slicebytetostring|stringtoslice|concatstring)|new_(array|instance)`,
		)
	})
	waiter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)sleep|f(data)?sync|sync_(all|data)|^os\.|^net[./]|^std::(fs|net)::|^java\.(net|nio\.file)\.|::park`,
		)
	})
	boundsFailure = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^runtime\.(go)?[pP]anic(Index|Slice|Bounds)|panic_bounds_check|slice_\w*fail|__throw_out_of_range`,
		)
	})
	// packedArithmetic matches SSE, AVX and NEON instructions that compute on several values at once.
	packedArithmetic = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^v?(p(add|sub|mul|madd|min|max|cmp|sad|s[lr][la])\w+|(add|sub|mul|div|min|max|fn?m(add|sub)\d+)p[sd])\b|` +
				`\bv\d+\.\d+[bhsd]\b`,
		)
	})
	division = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[isu]?div[bwlq]? `) })
)

// evidence is what is known about one function that changed.
type evidence struct {
	pair
	function           *FunctionChange
	baseCode, headCode []Instruction
	rows               []CodeRow
}

// reason gives the cause that carries most of the function's change, or "" if the evidence shows none.
func (e evidence) reason() string {
	before, after := e.before.of(e.function.Name), e.after.of(e.function.Name)
	if callee := e.leadingCallee(); callee != "" {
		return e.calling(callee)
	}
	switch {
	case e.function.Base == 0:
		return pick(e.after.Resource == Time, "had no samples before", "")
	case e.function.Head == 0:
		return pick(e.after.Resource == Time, "has no samples now", "")
	case e.after.Resource != Time:
		return ""
	case before.inlinedIn() != "" && after.inlinedIn() == "":
		return "is no longer inlined"
	case before.inlinedIn() == "" && after.inlinedIn() != "":
		return "is now inlined"
	}
	return e.inInstructions()
}

// calling words a change that lies in a callee.
func (e evidence) calling(callee string) string {
	slower, quoted := e.function.Change > 0, "`"+strings.TrimSuffix(callee, "@plt")+"`"
	calls := func(s *side) bool { // where it is inlined, it may lack its namespace
		for name := range s.of(e.function.Name).callees() {
			if name == callee || name == bareName(callee) || bareName(name) == callee {
				return true
			}
		}
		return false
	}
	switch {
	case e.after.Resource != Time: // a call that does not allocate or wait has no samples, though it is made
		return e.after.Resource.verb(slower) + " in " + quoted
	case allocator().MatchString(callee):
		return Time.verb(slower) + " allocating, in " + quoted
	case slower && !calls(e.before):
		return "now calls " + quoted
	case !slower && !calls(e.after):
		return "no longer calls " + quoted
	}
	return Time.verb(slower) + " in " + quoted
}

func (e evidence) inInstructions() string {
	slower := e.function.Change > 0
	if len(e.baseCode) == 0 || len(e.headCode) == 0 {
		return ""
	}
	slow, fast := e.headCode, e.baseCode
	if !slower {
		slow, fast = fast, slow
	}
	switch {
	case runs(fast, packedArithmetic()) && !runs(slow, packedArithmetic()):
		return pick(slower, "is no longer vectorised", "is now vectorised")
	case runs(slow, division()) && !runs(fast, division()):
		return pick(slower, "now has a division in its hot code", "no longer divides in its hot code")
	case boundsChecks(slow) > boundsChecks(fast):
		return pick(slower, "has gained a bounds check", "has lost a bounds check")
	case !slices.ContainsFunc(e.rows, func(row CodeRow) bool { return row.Status == RowChanged }):
		return "has the same instructions: it runs more or less often, on other data or at another alignment"
	}
	return ""
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// leadingCallee is the callee that changed most, if callees make up most of the change.
func (e evidence) leadingCallee() string {
	parts := map[string]float64{}
	for callee, share := range e.after.of(e.function.Name).callees() {
		parts[callee] += share * e.after.cost / e.function.Change
	}
	for callee, share := range e.before.of(e.function.Name).callees() {
		parts[callee] -= share * e.before.cost / e.function.Change
	}
	callee, _ := largest(parts)
	return pick(sum(parts) > 0.5, callee, "")
}

// runs reports whether instructions of a kind are in the hot part of some code.
// Samples land late, so the instructions just after one count for it.
func runs(code []Instruction, kind *regexp.Regexp) bool {
	const skid, hotPart = 2, 0.1
	var near, total float64
	last := -skid - 1
	for i, instruction := range code {
		if kind.MatchString(instruction.Text) {
			last = i
		}
		if total += instruction.Share; i-last <= skid {
			near += instruction.Share
		}
	}
	return near > hotPart*total
}

// boundsChecks counts the calls that report an index out of range.
func boundsChecks(code []Instruction) (count int) {
	for _, instruction := range code {
		if boundsFailure().MatchString(instruction.Callee) {
			count++
		}
	}
	return count
}
