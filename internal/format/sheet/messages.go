package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoResults is wrapped by the error for a file that holds no result.
var ErrNoResults = errors.New("no benchmark results")

// maxWarnings keeps a damaged file from flooding the terminal.
const maxWarnings = 100

func (s *Sheet) place(line int) string {
	if line > 0 && !s.WithoutLines {
		return fmt.Sprintf("%s:%d: ", s.Name, line)
	}
	return s.Name + ": "
}

// ErrorAt is an error that names the input and, unless that is 0, the line.
func (s *Sheet) ErrorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s%w", s.place(line), fmt.Errorf(format, args...))
}

// Refuse makes the whole input unreadable.
func (s *Sheet) Refuse(line int, format string, args ...any) {
	if s.Err == nil {
		s.Err = s.ErrorAt(line, format, args...)
	}
}

// Warn adds a warning, unless it is there already.
func (s *Sheet) Warn(line int, format string, args ...any) {
	if len(s.warnings) >= maxWarnings {
		s.unlisted++
		return
	}
	warning := s.place(line) + fmt.Sprintf(format, args...)
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// Warnings lists the first warnings, and counts the rest.
func (s *Sheet) Warnings() []string {
	if s.unlisted > 0 {
		return append(s.warnings, fmt.Sprintf("%s%d more warnings", s.place(0), s.unlisted))
	}
	return s.warnings
}

// NoResults is the error for an input that gave none.
func (s *Sheet) NoResults() error {
	switch {
	case len(s.warnings) > 0:
		return s.ErrorAt(0, "%w\n  %s", ErrNoResults, strings.Join(s.Warnings(), "\n  "))
	case s.Only != "":
		return s.ErrorAt(0, "%w in the format %s", ErrNoResults, s.Only)
	}
	return s.ErrorAt(0, "%w in any known format; 'stepwatch read --help' lists them", ErrNoResults)
}
