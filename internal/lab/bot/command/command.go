// Package command reads what a comment asks of the bot.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/text"
)

// Name is what a comment calls the bot. The login of its account works too.
const Name = "stepwatch"

// MaxSize is the longest comment that is read, in bytes. It holds any that GitHub accepts.
const MaxSize = 256 << 10

const maxWords = 200

// ErrNotAddressed says that a comment has no command.
var ErrNotAddressed = errors.New("no line starts with @" + Name + " (outside code and quotations)")

// Command is a request for benchmarks, for help, or for an alert's triage.
type Command struct {
	Targets  []string `json:"targets"`
	Profiler bool     `json:"profiler"`
	Events   []string `json:"events"`
	// Commits are one to measure alone, or a base and a head.
	Commits  []string `json:"commits"`
	PR       *int     `json:"pr"`
	Variants []string `json:"variants"`
	Args     []string `json:"args"`
	Snippet  string   `json:"snippet"`
	Language string   `json:"language,omitempty"`
	Help     bool     `json:"help,omitempty"`
	// Triage is accept, noise or bisect.
	Triage string `json:"triage,omitempty"`
	// Defaulted says that the comment named no target.
	Defaulted bool `json:"-"`
}

// Vocabulary is the options that a project adds.
type Vocabulary struct {
	Targets, Variants []string
	DefaultTarget     string
}

// VocabularyOf reads a project's settings.
func VocabularyOf(settings *config.Config) Vocabulary {
	bot := settings.Bot
	known := Vocabulary{Targets: bot.Targets, Variants: slices.Sorted(maps.Keys(settings.Variants))}
	if len(known.Targets) == 0 {
		known.Targets = []string{"intel", "amd", "arm64"}
	}
	known.DefaultTarget = cmp.Or(bot.DefaultTarget, known.Targets[0])
	if named(known.Targets, known.DefaultTarget) == "" {
		known.Targets = append(slices.Clone(known.Targets), known.DefaultTarget)
	}
	return known
}

var (
	triageActions = []string{"accept", "noise", "bisect"}
	fixedOptions  = []string{"profiler", "perf", "perf_events", "commit", "pr", "help"}
	// The harnesses' options with one dash, beside those of one or two letters: Go's and JMH's.
	harnessSwitches = []string{"benchmem", "short"}
	harnessValued   = []string{"bench", "benchtime", "count", "cpu", "run", "timeout", "prof", "jvm", "jvmArgs", "jvmArgsAppend", "jvmArgsPrepend", "foe", "opi", "wbs", "wmb"}
)

func named(names []string, name string) string {
	if index := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); index >= 0 {
		return names[index]
	}
	return ""
}

// Addressed reports whether a comment has a command, under Name or one of these logins.
func Addressed(body string, logins ...string) bool {
	return len(body) <= MaxSize && strings.Contains(body, "@") && scan(body, logins).found
}

// Triage returns accept, noise or bisect if a comment asks for that, and else "". A reason may follow the word.
func Triage(body string, logins ...string) string { return triageIn(scan(body, logins).line) }

func triageIn(line string) string {
	for first := range strings.FieldsSeq(line) {
		return named(triageActions, strings.TrimRight(first, ".,:;!"))
	}
	return ""
}

// Parse reads a comment. Its errors are written for the comment's author.
func Parse(body string, known Vocabulary, logins ...string) (*Command, error) {
	if len(body) > MaxSize {
		return nil, fmt.Errorf("the comment is longer than %d KiB", MaxSize>>10)
	}
	found := scan(body, logins)
	if !found.found {
		return nil, ErrNotAddressed
	}
	none := []string{}
	p := parser{known: known, Command: Command{Targets: none, Events: none, Commits: none, Variants: none, Args: none}}
	if p.Triage = triageIn(found.line); p.Triage != "" {
		return &p.Command, nil
	}
	if err := p.readLine(found.line); err != nil {
		return nil, err
	}
	if p.Defaulted = len(p.Targets) == 0; p.Defaulted {
		p.Targets = []string{known.DefaultTarget}
	}
	// Code above the command is often just part of the discussion.
	blocks := append(found.after, slices.DeleteFunc(found.before, func(b block) bool { return snippet.Guess(b.code) == "" })...)
	if len(blocks) > 0 {
		p.Snippet, p.Language = blocks[0].code, cmp.Or(blocks[0].language, snippet.Guess(blocks[0].code))
		if strings.TrimSpace(p.Snippet) == "" {
			return nil, errors.New("the snippet is empty")
		}
	}
	return &p.Command, nil
}

type parser struct {
	Command
	known Vocabulary
	words []word
}

func (p *parser) readLine(line string) (err error) {
	if strings.ContainsRune(line, 0) {
		return errors.New("the command holds a NUL character")
	}
	if p.words, err = split(line); err != nil {
		return err
	}
	if len(p.words) > maxWords {
		return fmt.Errorf("the command has more than %d words", maxWords)
	}
	if len(p.words) > 0 && !p.words[0].quoted {
		err = p.checkFirst(p.words[0].text)
	}
	for err == nil && len(p.words) > 0 {
		err = p.readWord()
	}
	return err
}

// checkFirst catches a first word that was hardly meant for the harness.
func (p *parser) checkFirst(first string) error {
	action := text.Nearest(first, triageActions)
	switch {
	case strings.EqualFold(first, "help"):
		p.words[0].text = "-help"
	case named(p.options(), first) != "":
		return fmt.Errorf("%s needs a dash: did you mean -%[1]s?", first)
	case first[0] != '-' && text.Distance(strings.ToLower(first), action) <= len(action)/3:
		return fmt.Errorf("%q is not a command: did you mean %s? To pass it to the harness, put it in quotes", first, action)
	}
	return nil
}

func (p *parser) options() []string {
	return slices.Concat(p.known.Targets, p.known.Variants, fixedOptions)
}

func (p *parser) take() word {
	next := p.words[0]
	p.words = p.words[1:]
	return next
}

func (p *parser) hasValue() bool {
	return len(p.words) > 0 && p.words[0].text != "" && !strings.HasPrefix(p.words[0].text, "-")
}

func (p *parser) readWord() error {
	next := p.take()
	if next.text == "--" && !next.quoted {
		for len(p.words) > 0 {
			p.Args = append(p.Args, p.take().text)
		}
		return nil
	}
	name, value, assigned := strings.Cut(strings.TrimLeft(next.text, "-"), "=")
	option := cmp.Or(named(p.options(), name), named(fixedOptions, strings.ReplaceAll(name, "-", "_")))
	long := strings.HasPrefix(next.text, "--")
	// BenchmarkDotNet has a --profiler of its own, which takes a value.
	if next.quoted || !startsWithOption(next.text) || long && (option == "" || option == "profiler" && (assigned || p.hasValue())) {
		p.Args = append(p.Args, next.text)
		return nil
	}
	if option == "" {
		return p.readUnknown(next.text, name, assigned)
	}
	if assigned {
		p.words = slices.Insert(p.words, 0, word{text: value})
	}
	return p.readOption(option, assigned)
}

// readUnknown tells a harness's option from a mistyped one of the bot's.
func (p *parser) readUnknown(typed, name string, assigned bool) error {
	nearest := text.Nearest(name, p.options())
	switch {
	case slices.Contains(harnessValued, name) && !assigned && (p.hasValue() || strings.HasPrefix(name, "jvm") && len(p.words) > 0):
		p.Args = append(p.Args, typed, p.take().text)
	case len(name) <= 2, slices.Contains(harnessSwitches, name), strings.HasPrefix(name, "test."),
		assigned && (slices.Contains(harnessValued, name) || text.Distance(name, nearest) > 2):
		p.Args = append(p.Args, typed)
	default:
		return fmt.Errorf("there is no option -%.60s: did you mean -%s? To pass it to the harness, put it after --", name, nearest)
	}
	return nil
}

func (p *parser) readOption(option string, assigned bool) error {
	switch option {
	case "perf_events":
		return p.readEvents()
	case "commit":
		return p.readCommits()
	case "pr":
		return p.readPullRequest()
	}
	switch {
	case assigned:
		return fmt.Errorf("-%s takes no value", option)
	case option == "help":
		p.Help = true
	case option == "profiler", option == "perf":
		p.Profiler = true
	case slices.Contains(p.known.Targets, option):
		p.Targets = appendNew(p.Targets, option)
	default:
		p.Variants = appendNew(p.Variants, option)
	}
	return nil
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// madeOf reports whether a value has only letters, digits and these marks, and cannot be taken for an option.
func madeOf(value, marks string) bool {
	return value != "" && value[0] != '-' && !strings.ContainsFunc(value, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

func (p *parser) readEvents() error {
	if !p.hasValue() {
		return errors.New("-perf_events needs the names of events, as in -perf_events cycles,cache-misses")
	}
	list := p.take().text
	for strings.HasSuffix(list, ",") && p.hasValue() {
		list += p.take().text
	}
	// The commas between slashes, as in cpu/event=0x3c,umask=0/, belong to one event.
	slashes := 0
	for _, event := range strings.FieldsFunc(list, func(r rune) bool {
		if r == '/' {
			slashes++
		}
		return r == ',' && slashes%2 == 0
	}) {
		if event = strings.TrimSpace(event); !madeOf(event, "-_.:/=,") {
			return fmt.Errorf("%.60q is not the name of an event", event)
		}
		p.Events = appendNew(p.Events, event)
	}
	p.Profiler = true
	return nil
}

func (p *parser) readCommits() error {
	for {
		if !p.hasValue() || len(p.Commits) == 2 {
			return errors.New("-commit needs one commit or two, as in -commit 72ea87f vs 380898a")
		}
		revision := p.take().text
		// A forge turns a pasted link into a hash on the page, but not in the text.
		if _, hash, linked := strings.Cut(revision, "/commit/"); linked && strings.HasPrefix(revision, "http") {
			revision = hash
		}
		if !madeOf(revision, "-_./~^+") || strings.Contains(revision, "..") {
			return fmt.Errorf("%.60q is not a commit, a branch or a tag; to compare two, write -commit BASE vs HEAD", revision)
		}
		p.Commits = append(p.Commits, revision)
		if len(p.words) == 0 || !strings.EqualFold(strings.TrimSuffix(p.words[0].text, "."), "vs") {
			return nil
		}
		p.take()
	}
}

func (p *parser) readPullRequest() error {
	if p.hasValue() && p.PR == nil {
		if number, err := strconv.ParseInt(strings.TrimLeft(p.take().text, "#!"), 10, 32); err == nil && number > 0 {
			p.PR = new(int(number))
			return nil
		}
	}
	return errors.New("-pr needs the number of one pull request, as in -pr 1234")
}
