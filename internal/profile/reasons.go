package profile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	allocator = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)alloc|^c?free|_free|^operator (new|delete)|^runtime\.(new|make|growslice|conv|slicebytetostring|stringtoslice|concatstring)|new_(array|instance)`)
	})
	boundsFailure = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^runtime\.(go)?[pP]anic(Index|Slice|Bounds)|panic_bounds_check|slice_\w*fail|__throw_out_of_range`)
	})
	// packedArithmetic matches SSE, AVX and NEON instructions that compute on several values at once.
	packedArithmetic = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^v?(p(add|sub|mul|madd|min|max|cmp|sad|s[lr][la])\w+|(add|sub|mul|div|min|max|fn?m(add|sub)\d+)p[sd])\b|\bv\d+\.\d+[bhsd]\b`)
	})
	division = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[isu]?div[bwlq]? `) })
)

// evidence is what is known about one function that changed.
type evidence struct {
	function           *FunctionChange
	before, after      *side
	baseCode, headCode []Instruction
	rows               []CodeRow
}

// reason gives the likeliest cause that the evidence shows, or "".
func (e evidence) reason() string {
	name, slower := e.function.Name, e.function.Change > 0
	switch {
	case e.before.hosts[name] != "" && e.function.InlinedIn == "":
		return "is no longer inlined"
	case e.after.hosts[name] != "" && e.function.InlinedIn == "":
		return "is now inlined"
	case e.function.Base == 0:
		return "had no samples before"
	case e.function.Head == 0:
		return "has no samples now"
	}
	if callee := e.leadingCallee(); callee != "" {
		verb := pick(slower, "spends more time ", "spends less time ")
		return verb + pick(allocator().MatchString(callee), "allocating, in `", "in `") + callee + "`"
	}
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

// leadingCallee is the foreign function that changed most, if foreign code makes up most of the change.
func (e evidence) leadingCallee() string {
	parts := map[string]float64{}
	for callee, share := range e.after.accounts[e.function.Name].callees {
		parts[callee] += share * e.after.cost / e.function.Change
	}
	for callee, share := range e.before.accounts[e.function.Name].callees {
		parts[callee] -= share * e.before.cost / e.function.Change
	}
	var total float64
	for _, part := range parts {
		total += part
	}
	if callee, _ := largest(parts); total > 0.5 {
		return strings.TrimSuffix(callee, "@plt")
	}
	return ""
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
