package profile

import (
	"maps"
	"slices"
	"strings"
)

const (
	// A function with less than mostlyInlined of the share that it has on the other side is taken to be inlined.
	mostlyInlined = 0.2
	// inlinedPart is how much of its host's change an inlined function must take to be listed by itself.
	inlinedPart = 0.6
	// calleePart is how large a callee must be, next to what its caller gained, for the calls to explain the gain.
	calleePart = 0.25
)

// separateInlined charges inlined code to its own function where the other side
// compiled that function apart. Otherwise time would seem to move from caller to callee.
func (s *side) separateInlined(other *side) {
	apart := map[string]string{}
	for name, account := range other.accounts {
		if account.own && s.share(name) < mostlyInlined*account.share {
			apart[name] = name
			// Debug information may give an inlined function's name without its namespace.
			if short := name[strings.LastIndex(name, ":")+1:]; apart[short] == "" {
				apart[short] = name
			}
		}
	}
	s.separate(func(_, function string) string { return apart[function] })
}

// chargeCalls gives a function that only the other side inlined the cost that its caller
// gained here: the call itself, the spills around it, and the optimisations that it bars.
func (s *side) chargeCalls(other *side) {
	for _, name := range slices.Sorted(maps.Keys(other.hosts)) {
		host := other.hosts[name]
		gained := s.share(host) - other.share(host)*other.cost/s.cost
		if gained > 0 && s.hosts[name] == "" && s.share(name) >= calleePart*gained {
			s.accounts[name].share += gained
			s.accounts[host].share -= gained
		}
	}
}

// eachInlined visits the listed instructions with the functions that were inlined to make them, innermost first.
func (s *side) eachInlined(visit func(host string, inlined []Position, share float64)) {
	for _, region := range s.Regions {
		host := baseName(region.Method)
		for _, instruction := range region.Instructions {
			if len(instruction.Frames) > 1 && s.accounts[host] != nil {
				visit(host, instruction.Frames[:len(instruction.Frames)-1], instruction.Share)
			}
		}
	}
}

// separate moves inlined code from its host to the account that a function names, if it names one.
func (s *side) separate(accountFor func(host, function string) string) {
	s.eachInlined(func(host string, inlined []Position, share float64) {
		for _, position := range inlined {
			name := accountFor(host, position.Function)
			if name == "" || name == host {
				continue
			}
			if s.accounts[name] == nil {
				s.accounts[name] = &account{}
			}
			if s.hosts[name] == "" {
				s.hosts[name] = host
			}
			s.accounts[name].share += share
			s.accounts[host].share = max(s.accounts[host].share-share, 0)
			return
		}
	})
}

// narrowToInlined gives its own account to the innermost function of the program's that
// was inlined into a changed one and took most of its change. It reports whether there is one.
func narrowToInlined(changed FunctionChange, before, after *side) bool {
	parts, depths := map[string]float64{}, map[string]int{}
	for s, sign := range map[*side]float64{before: -1, after: 1} {
		if s.code(changed.Name).Method == "" || s.hosts[changed.Name] != "" {
			return false
		}
		s.eachInlined(func(host string, inlined []Position, share float64) {
			for i, position := range inlined {
				name := position.Function
				repeated := slices.ContainsFunc(inlined[:i], func(inner Position) bool { return inner.Function == name })
				if host == changed.Name && name != host && !repeated && before.hosts[name]+after.hosts[name] == "" && isOwnPosition(position) {
					parts[name] += sign * share * s.cost / changed.Change
					depths[name] = max(depths[name], len(inlined)-i)
				}
			}
		})
	}
	candidates := map[string]float64{}
	for name, part := range parts {
		if part >= inlinedPart {
			candidates[name] = float64(depths[name])
		}
	}
	guilty, _ := largest(candidates)
	if guilty == "" {
		return false
	}
	for _, s := range []*side{before, after} {
		s.separate(func(host, function string) string {
			return pick(host == changed.Name && function == guilty, guilty, "")
		})
		s.hosts[guilty] = changed.Name
	}
	return true
}

// isOwnPosition leaves out the standard library's inlined helpers, and closures, whose names say little.
func isOwnPosition(position Position) bool {
	return Frame{Name: position.Function, Kind: Program}.Own() && !strings.Contains(position.File, "/usr/include/") &&
		!strings.HasPrefix(position.File, "/usr/lib/") && !strings.HasPrefix(position.File, "/rustc/") &&
		!strings.Contains(position.Function, "{") && !strings.HasPrefix(position.Function, "operator")
}
