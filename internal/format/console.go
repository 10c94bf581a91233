package format

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// pattern compiles on first use, which keeps start-up quick.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// lines yields each line with its number, without the space at its end. It skips those beyond the limit.
func lines(content string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number := 1; content != ""; number++ {
			var line string
			line, content, _ = strings.Cut(content, "\n")
			for line != "" && (line[len(line)-1] == ' ' || line[len(line)-1] == '\t') {
				line = line[:len(line)-1]
			}
			if len(line) <= MaxLineBytes && !yield(number, line) {
				return
			}
		}
	}
}

// plainConsole undoes what terminals and CI services add to a program's output.
func plainConsole(content string) string {
	if strings.Contains(content, "\r") {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
	}
	if strings.Contains(content, "\ufeff") { // files joined with cat
		content = strings.ReplaceAll(content, "\ufeff", "")
	}
	return withoutPrefixes(withoutEscapes(content))
}

// withoutEscapes drops colour codes and other terminal sequences. One that is cut short ends with its line.
func withoutEscapes(content string) string {
	if !strings.Contains(content, "\x1b") {
		return content
	}
	// Buildkite ends its timestamps with a bell, which the standard allows only for an operating system command.
	lines := strings.Split(strings.ReplaceAll(validText(content), "\x1b_bk;", "\x1b]bk;"), "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(line)
	}
	return strings.Join(lines, "\n")
}

const (
	clockPattern = `(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	levelPattern = `\[(?i:info|warn|warning|error|debug|java|exec|jmh|stdout|stderr|Step \d+/\d+)\]`
)

var (
	// stampPrefix cannot be part of a result, so it goes wherever it stands: the
	// times of GitHub, GitLab, Jenkins, Azure and TeamCity, and the tags of sbt, Maven and Ant.
	stampPrefix = pattern(`^(?:(?:\[` + clockPattern + `\](?:[ iWE]?:\t)?|` + clockPattern + `(?: \d\d[OE]\+?| std(?:out|err) [FP])?|` + levelPattern + `)(?: |$))+`)
	// labelPrefixes could be, so each goes only if most lines have it: those of gh run view,
	// Docker Compose and act, BuildKit, CTest, Turborepo and pnpm, kubectl, and quoted text.
	labelPrefixes = []func() *regexp.Regexp{
		pattern(`^[^\t]+\t[^\t]+\t\d{4}-\d\d-\d\dT[\d:.]+Z(?: |$)`),
		pattern(`^(?:[\w.-]+|\[[^\]]+\]) +\|(?: |$)`),
		pattern(`^#\d+ \d+\.\d+(?: |$)`),
		pattern(`^\d+:(?: |$)`),
		pattern(`^\[pod/[^\]]+\](?: |$)`),
		pattern(`^[\w@/.-]+[: ][\w:-]*(?:bench|perf|test)[\w:-]*:(?: |$)`),
		pattern(`^(?:(?:>|remote:| \*)(?: |$)|// ?)`),
	}
	bracketPrefix = pattern(`^\[[^\]]+\](?: |$)`)
)

func withoutPrefixes(content string) string {
	if strings.HasPrefix(content, "[") || strings.Contains(content, "\n[") || mostLines(content, startsWithDigit) {
		content = cutFromLines(content, func(line string) int {
			if line == "" || line[0] != '[' && !startsWithDigit(line) {
				return 0
			}
			return len(stampPrefix().FindString(line))
		})
	}
	for _, prefix := range labelPrefixes {
		if mostLines(content, func(line string) bool { return prefix().MatchString(line) }) && !isTableColumn(content, prefix()) {
			content = cutFromLines(content, func(line string) int { return len(prefix().FindString(line)) })
		}
	}
	// Any other tag in brackets may start a name, so it goes only if every line has the same one.
	first, _, _ := strings.Cut(content[:min(len(content), maxPrefix)], "\n")
	if tag := bracketPrefix().FindString(first); tag != "" {
		tag = strings.TrimSpace(tag)
		if count := strings.Count(content, "\n"+tag); count > 1 && count >= strings.Count(content, "\n")-1 {
			content = cutFromLines(content, func(line string) int { return len(bracketPrefix().FindString(line)) })
		}
	}
	return content
}

var tableRule = pattern(`(?m)^:?---+:? *\|`)

// isTableColumn reports whether what looks like Docker Compose's prefix is the first column of a Markdown table.
func isTableColumn(content string, prefix *regexp.Regexp) bool {
	return prefix.MatchString("name |") && strings.Contains(content, "---") && tableRule().MatchString(content)
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// mostLines tries lines from all through the content, since a log may start and end with other text.
func mostLines(content string, match func(string) bool) bool {
	const tries = 64
	matched, tried := 0, 0
	for step := len(content) / tries; content != ""; {
		line, _, _ := strings.Cut(content[:min(len(content), maxPrefix)], "\n")
		if line != "" {
			tried++
			if match(line) {
				matched++
			}
		}
		_, content, _ = strings.Cut(content[min(step, len(content)):], "\n")
	}
	return matched*2 > tried
}

// maxPrefix is how much of a line is searched for a prefix.
const maxPrefix = 200

func cutFromLines(content string, prefixLength func(string) int) string {
	var cut strings.Builder
	cut.Grow(len(content))
	for line := range strings.Lines(content) {
		cut.WriteString(line[prefixLength(strings.TrimSuffix(line[:min(len(line), maxPrefix)], "\n")):])
	}
	return cut.String()
}

// cutField takes the first run of characters other than spaces and tabs.
func cutField(s string) (field, rest string) {
	start := 0
	for start < len(s) && (s[start] == ' ' || s[start] == '\t') {
		start++
	}
	end := start
	for end < len(s) && s[end] != ' ' && s[end] != '\t' {
		end++
	}
	return s[start:end], s[end:]
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// longLine is the number of the first line beyond the limit, or 0.
func longLine(content string) int {
	for at := 0; len(content)-at > MaxLineBytes; {
		last := strings.LastIndexByte(content[at:at+MaxLineBytes+1], '\n')
		if last < 0 {
			return 1 + strings.Count(content[:at], "\n")
		}
		at += last + 1
	}
	return 0
}
