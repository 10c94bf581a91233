package logs

import (
	"regexp"
	"strings"
)

const (
	clockPattern = `(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d`
	zonePattern  = `(?:Z|[+-]\d\d:?\d\d)?`
	// streamPattern follows the time in GitLab's and in Kubernetes' logs.
	streamPattern = `(?: \d\d[OE]\+?| std(?:out|err) [FP])?`
	// maxPrefix is how much of a line is searched for a prefix.
	maxPrefix = 200
)

// prefix is something that a CI service or a build tool puts before a program's lines.
type prefix struct {
	pattern func() *regexp.Regexp
	// certain is set if no benchmark's name starts like this.
	certain bool
	// varies is set if the text differs from line to line, as a time does.
	varies bool
	// tagged is set if the tool may tag a few lines only; those start with a bracket.
	tagged bool
}

func startOfLine(expression string) func() *regexp.Regexp {
	return Pattern(`^(?:` + expression + `)(?: |$)`)
}

// levelTag is that of sbt, Maven, Ant or TeamCity, which may stand before or after a time.
var levelTag = prefix{
	pattern: startOfLine(`\[(?i:info|warn|warning|error|debug|java|exec|jmh|stdout|stderr|Step \d+/\d+)\]`),
	tagged:  true,
}

// prefixes are in the order in which tools nest them.
var prefixes = []prefix{
	{pattern: startOfLine(`[^\t]+\t[^\t]+\t\d{4}-\d\d-\d\dT[\d:.]+Z`), certain: true}, // gh run view
	{pattern: startOfLine(`\[pod/[^\]]+\]`), certain: true},                           // kubectl
	levelTag,
	// Jenkins and TeamCity; GitHub, GitLab and Azure; a time in whole seconds
	{
		pattern: startOfLine(`\[` + clockPattern + `(?:[.,]\d+)?` + zonePattern + `\](?:[ iWE]?:\t)?`),
		certain: true,
		tagged:  true,
	},
	{pattern: startOfLine(clockPattern + `[.,]\d{6,}` + zonePattern + streamPattern), certain: true},
	{pattern: startOfLine(clockPattern + `(?:[.,]\d+)?` + zonePattern + streamPattern), varies: true},
	{pattern: startOfLine(`#\d+ \d+\.\d+`), certain: true},                    // BuildKit
	{pattern: startOfLine(`[\w.-]+[-_]\d+  +\|`), certain: true},              // Docker Compose's numbered containers
	{pattern: startOfLine(`(?:[\w.-]+|\[[^\]]+\]) +\|`)},                      // Docker Compose and act
	{pattern: startOfLine(`\d+:`)},                                            // CTest
	{pattern: startOfLine(`[\w@/.-]+[: ][\w:-]*(?:bench|perf|test)[\w:-]*:`)}, // Turborepo and pnpm
	levelTag,
	{pattern: startOfLine(`\[[^\]%"{]+\]`)},
	{pattern: Pattern(`^(?:(?:>|remote:| \*)(?: |$)|// ?)`)}, // quoted text
}

// WithoutPrefixes drops the prefixes of a log's lines. A tool prefixes all that a program prints, so text
// that might start a name, as in "10: parse", is a prefix only if it also starts a line with no figure.
func WithoutPrefixes(content string) string {
	for _, p := range prefixes {
		if !p.mayBeIn(content) {
			continue
		}
		if p.certain {
			content = p.cut(content, func(string) bool { return true })
			continue
		}
		proven := p.proven(content)
		content = p.cut(content, func(label string) bool { return proven[p.key(label)] })
	}
	return content
}

// WithoutAnyPrefix also drops what only looks like a prefix. It is for an excerpt that cannot be read otherwise.
func WithoutAnyPrefix(content string) string {
	for _, p := range prefixes {
		if p.mayBeIn(content) {
			content = p.cut(content, func(string) bool { return true })
		}
	}
	return content
}

func (p prefix) mayBeIn(content string) bool {
	if p.tagged {
		return strings.HasPrefix(content, "[") || strings.Contains(content, "\n[")
	}
	return mostLines(content, p.pattern().MatchString) && !isTableColumn(content, p.pattern())
}

func (p prefix) find(line string) string {
	if p.tagged && !strings.HasPrefix(line, "[") {
		return ""
	}
	return p.pattern().FindString(strings.TrimSuffix(line[:min(len(line), maxPrefix)], "\n"))
}

func (p prefix) key(label string) string {
	if p.varies {
		return ""
	}
	return strings.TrimSpace(label)
}

// proven lists the labels that start a line which is no result, nor a name and a colon.
func (p prefix) proven(content string) map[string]bool {
	proven := map[string]bool{}
	allInfo := true // sbt and Maven tag every line so
	for _, line := range Lines(content) {
		label := p.find(line)
		allInfo = allInfo && (line == "" || strings.EqualFold(p.key(label), "[info]"))
		rest := line[len(label):]
		isOther := !strings.ContainsAny(rest, "0123456789") && !strings.HasSuffix(rest, ":")
		if label != "" && (isOther || strings.HasPrefix(rest, "Test command: ")) {
			proven[p.key(label)] = true
		}
	}
	if allInfo {
		return map[string]bool{"[info]": true, "[INFO]": true}
	}
	return proven
}

func (p prefix) cut(content string, wanted func(label string) bool) string {
	var kept strings.Builder
	copied, at := 0, 0
	for line := range strings.Lines(content) {
		label := p.find(line)
		if label != "" && wanted(label) {
			kept.Grow(len(content) - copied) // all at once, the first time
			kept.WriteString(content[copied:at])
			copied = at + len(label)
		}
		at += len(line)
	}
	if copied == 0 {
		return content
	}
	kept.WriteString(content[copied:])
	return kept.String()
}

var tableRule = Pattern(`(?m)^:?---+:? *\|`)

// isTableColumn reports whether what looks like Docker Compose's prefix is the first column of a Markdown table.
func isTableColumn(content string, prefix *regexp.Regexp) bool {
	return prefix.MatchString("name |") && strings.Contains(content, "---") && tableRule().MatchString(content)
}

// mostLines tries lines from all through the content, since a log may start and end with other text.
func mostLines(content string, match func(string) bool) bool {
	const tries = 64
	matched, tried := 0, 0
	for step := len(content) / tries; content != ""; {
		line := FirstLine(content[:min(len(content), maxPrefix)])
		if line != "" {
			tried++
		}
		if line != "" && match(line) {
			matched++
		}
		_, content, _ = strings.Cut(content[min(step, len(content)):], "\n")
	}
	return matched*2 > tried
}
