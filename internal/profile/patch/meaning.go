package patch

import (
	"slices"
	"strings"
	"unicode"
)

var (
	token = pattern(`[\pL_][\pL\d_]*|->|::|\S`)
	// declared captures the name in a macro, a definition, a C field, and a Go or Rust field.
	declared = pattern(`^\s*#\s*define\s+(\w+)|(\w+)(?:\[\w*\])?\s*(?::\s[^=]*)?=[^=]|(\w+);|^\s*(?:pub\s+)?(\w+):?\s+\S`)
	// assignedField captures the field in "a.b = ", "a->b = ", "b_ = " and "_b = ".
	assignedField = pattern(`^\s*(?:[\w.]+(?:\.|->)(\w+)|(\w+_|_\w+))\s*=[^=]`)
)

// Touches reports whether a hunk changes the code of a function.
func (s Source) Touches(h *Hunk, function Extent) bool {
	if s.Harmless(h, function) {
		return false
	}
	for i, text := range h.Added {
		if line := h.HeadStart + i; function.First <= line && line <= function.Last && !comment().MatchString(text) {
			return true
		}
	}
	removed := code(h.Removed, true)
	switch {
	case len(removed) == 0:
		return false
	case h.HeadStart+len(h.Added) == function.First:
		return attribute().MatchString(removed[len(removed)-1])
	case h.HeadStart == function.Last+1:
		return indentation(removed[0]) > indentation(s.Line(function.First))
	}
	return function.First < h.HeadStart && h.HeadStart <= function.Last
}

// Harmless reports whether a hunk in a function is cosmetic, or only renames its variables.
func (s Source) Harmless(h *Hunk, function Extent) bool {
	if h.Cosmetic() {
		return true
	}
	tokens := func(lines []string) []string {
		lines = slices.DeleteFunc(slices.Clone(lines), comment().MatchString)
		return token().FindAllString("; "+strings.Join(lines, "\n")+" ;", -1)
	}
	before, after := tokens(h.Removed), tokens(h.Added)
	if len(before) != len(after) || slices.Equal(before, after) { // the latter is a change of Python's indentation
		return false
	}
	body := tokens(s.Text(function))
	for i, old := range before {
		if old == after[i] {
			continue
		}
		// A renamed variable is gone from the function, and its new name is both declared and used.
		if !isVariable(before, i) || !isVariable(after, i) || uses(body, old) > 0 || uses(body, after[i]) < 2 {
			return false
		}
	}
	return true
}

// isVariable tells a variable from a function, a type, a field and a constant, by its spelling and neighbours.
func isVariable(tokens []string, at int) bool {
	const notVariables = "true false int long float double bool char auto usize isize u8 u16 u32 u64 i32 i64 f32 f64 " +
		"int32 int64 uint32 uint64 float32 float64 list set dict tuple"
	if at == 0 || at == len(tokens)-1 {
		return false
	}
	return unicode.IsLower([]rune(tokens[at])[0]) && !slices.Contains(strings.Fields(notVariables), tokens[at]) &&
		!slices.Contains([]string{".", "->", "::"}, tokens[at-1]) && !slices.Contains([]string{"(", "::"}, tokens[at+1])
}

func uses(tokens []string, variable string) (count int) {
	for i, word := range tokens {
		if word == variable && isVariable(tokens, i) {
			count++
		}
	}
	return count
}

// Cosmetic reports whether a hunk changes nothing but comments and white space.
func (h *Hunk) Cosmetic() bool {
	indented := strings.HasSuffix(h.File.HeadPath, ".py")
	return strings.Join(code(h.Removed, indented), "") == strings.Join(code(h.Added, indented), "")
}

// code drops comments and all white space, but for the indentation if that is wanted.
func code(lines []string, indented bool) (kept []string) {
	for _, line := range lines {
		if comment().MatchString(line) {
			continue
		}
		margin := ""
		if indented {
			margin = line[:indentation(line)]
		}
		kept = append(kept, margin+strings.Join(strings.Fields(withoutRemark(line)), ""))
	}
	return kept
}

// withoutRemark cuts a comment off the end of a line. Two spaces tell Python's from the preprocessor's.
func withoutRemark(line string) string {
	for _, opener := range []string{"; //", "{ //", "  # "} {
		if at := strings.Index(line, opener); at >= 0 && strings.Count(line[:at], `"`)%2 == 0 {
			return line[:at+1]
		}
	}
	return line
}

// Redeclared gives the constants, variables, types and fields outside any function that a hunk
// declares differently, each with its line.
func (s Source) Redeclared(h *Hunk) map[string]int {
	names, before := map[string]int{}, Identifiers(h.Removed...)
	for i, text := range h.Added {
		match := declared().FindStringSubmatch(text)
		if match == nil || comment().MatchString(text) || s.isStatement(h.HeadStart+i) {
			continue
		}
		if name := strings.Join(match[1:], ""); slices.Contains(before, name) {
			names[name] = h.HeadStart + i
		}
	}
	return names
}

// Reassigned gives the fields that a hunk sets differently, each with its line.
func (h *Hunk) Reassigned() map[string]int {
	names := map[string]int{}
	for i, text := range slices.Concat(h.Removed, h.Added) {
		if match := assignedField().FindStringSubmatch(text); match != nil {
			names[match[1]+match[2]] = h.HeadStart + max(i-len(h.Removed), 0)
		}
	}
	return names
}

// isStatement reports whether a line is in a function, or opens one.
func (s Source) isStatement(line int) bool {
	text := s.Line(line)
	beforeValue, _, _ := strings.Cut(text, "=")
	if strings.Contains(beforeValue, "(") && !strings.Contains(text, "define") {
		return true
	}
	for outer := line - 1; outer >= 1 && indentation(text) > 0; outer-- {
		opener := s.Line(outer)
		if indentation(opener) < indentation(text) && !comment().MatchString(opener) && strings.TrimSpace(opener) != "{" {
			return !declarations().MatchString(opener)
		}
	}
	return false
}
