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
	// control opens a block of statements, which can look like a function's first line.
	control = pattern(`^[\s}]*((if|for|while|switch)\b|(else|elif|match|with|catch|except)\s)`)
	// annotation matches the type of a parameter or a result.
	annotation = pattern(`(:|->) \w+[\[<]`)
	// declarations opens a block that holds no statements.
	declarations = pattern(
		`^(const|var) \(|^[^(]*\b(class|struct|namespace|impl|mod|enum|object)\b|^\s*(public|private|protected):`,
	)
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
		if control().MatchString(text) || declarations().MatchString(text) {
			continue
		}
		if header.MatchString(annotation().ReplaceAllString(text, "")) {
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
