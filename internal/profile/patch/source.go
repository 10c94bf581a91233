package patch

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Source is the lines of a file in the head. Its structure is read from
// indentation, which serves for every language that a profile can name.
type Source []string

// Extent is the first and last line of a function, with the attributes above it.
type Extent struct{ First, Last int }

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	identifier = pattern(`[\pL_][\pL\d_]*`)
	// comment leaves out Go's directives, Rust's attributes, the preprocessor and a leading dereference.
	comment   = pattern(`^\s*($|//($|[^g]|g[^o]|go[^:])|/\*([^*]|\*[^/])*(\*+/)?\s*$|\*($|\s|/\s*$)|#($|[\s#]))`)
	attribute = pattern(`^\s*(@|#\[|//go:|\[\[|__attribute__|template\b)`)
	// continuation matches what may stand as far left as a function's first line without ending it.
	continuation = pattern(`^\s*([){#]|where\b|\w+:\s*$|:)`)
	// declarations opens a block that holds no statements.
	declarations = pattern(`^(const|var) \(|^[^(]*\b(class|struct|namespace|impl|mod|enum|object)\b|^\s*(public|private|protected):`)
	declared     = pattern(`^\s*#\s*define\s+(\w+)|(\w+)(?:\[\w*\])?\s*(?::\s[^=]*)?=[^=]|(\w+);|^\s*(?:pub\s+)?(\w+):?\s+\S`)
)

// Identifiers lists the words of some lines that may be names.
func Identifiers(lines ...string) []string {
	return identifier().FindAllString(strings.Join(lines, "\n"), -1)
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Line is the text of a line, or empty if there is none of that number.
func (s Source) Line(number int) string {
	if number < 1 || number > len(s) {
		return ""
	}
	return s[number-1]
}

// Text is the lines of an extent.
func (s Source) Text(e Extent) []string { return s[min(max(e.First, 1)-1, len(s)):min(e.Last, len(s))] }

// Function finds the function of a given bare name that holds a line. If the line is 0, it takes
// the first of that name. Where there is none, as for a lambda or a macro's work, the line stands alone.
func (s Source) Function(name string, line int) Extent {
	header := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(name) + `\s*([(<\[]|[=:].*(=>|function))`)
	if line == 0 {
		line = 1 + slices.IndexFunc(s, func(text string) bool {
			return strings.Contains(text, "def "+name+"(") || strings.Contains(text, "function "+name+"(")
		})
	}
	found := Extent{line, line}
	// The outermost match is the function; one further in is a call of itself.
	depth := indentation(s.Line(line)) + 1
	for first := min(line, len(s)); first >= 1 && depth > 0; first-- {
		text := s.Line(first)
		if indentation(text) >= depth || comment().MatchString(text) || continuation().MatchString(text) {
			continue
		}
		depth = indentation(text)
		if header.MatchString(text) && !declarations().MatchString(text) {
			found = s.block(first)
		}
	}
	return found
}

func (s Source) block(header int) Extent {
	extent, depth := Extent{header, header}, indentation(s.Line(header))
	for attribute().MatchString(s.Line(extent.First - 1)) {
		extent.First--
	}
	for line := header + 1; line <= len(s); line++ {
		text := s.Line(line)
		switch {
		case comment().MatchString(text):
		case indentation(text) > depth || strings.HasPrefix(strings.TrimSpace(text), "}") && indentation(text) == depth:
			extent.Last = line
		case !continuation().MatchString(text):
			return extent
		}
	}
	return extent
}

// Touches reports whether a hunk changes the code of a function.
func (s Source) Touches(h *Hunk, function Extent) bool {
	if h.Cosmetic() {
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
