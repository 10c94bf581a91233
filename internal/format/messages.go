package format

import (
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// maxWarnings keeps a damaged file from flooding the terminal.
const maxWarnings = 100

func (s *sheet) place(line int) string {
	if line > 0 && !s.withoutLines {
		return fmt.Sprintf("%s:%d: ", s.name, line)
	}
	return s.name + ": "
}

func (s *sheet) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s%w", s.place(line), fmt.Errorf(format, args...))
}

// refuse makes the whole input unreadable.
func (s *sheet) refuse(line int, format string, args ...any) {
	if s.err == nil {
		s.err = s.errorAt(line, format, args...)
	}
}

func (s *sheet) warn(line int, format string, args ...any) {
	if len(s.warnings) >= maxWarnings {
		s.unlisted++
	} else if warning := s.place(line) + fmt.Sprintf(format, args...); !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// failed names a case that ran and gave no result.
func (s *sheet) failed(line int, name, cause string) {
	if cause = strings.TrimSpace(cause); cause != "" {
		cause = fmt.Sprintf(": %.200s", cause)
	}
	s.failures = append(s.failures, bench.Failure{Benchmark: name, Reason: "failed" + cause})
	s.warn(line, "%.300s failed and has no result%s", name, cause)
}

func (s *sheet) allWarnings() []string {
	if s.unlisted > 0 {
		return append(s.warnings, fmt.Sprintf("%s%d more warnings", s.place(0), s.unlisted))
	}
	return s.warnings
}

func (s *sheet) noResults() error {
	switch {
	case len(s.warnings) > 0:
		return s.errorAt(0, "%w\n  %s", ErrNoResults, strings.Join(s.allWarnings(), "\n  "))
	case s.only != "":
		return s.errorAt(0, "%w in the format %s", ErrNoResults, s.only)
	}
	return s.errorAt(0, "%w in any known format; 'stepwatch read --help' lists them", ErrNoResults)
}
