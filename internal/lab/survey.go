package lab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/git"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// Survey is a reader's question about some histories.
type Survey struct {
	Policy policy.Policy
	// Filter picks benchmarks by a regular expression, or by any part of the name as typed.
	Filter string
	// Since is a measured commit, a date, a number of days such as "30d", or a revision of the repository in Dir.
	Since string
	Dir   string
}

// Detect settles the histories and finds their changes. The filter only picks
// what is shown, since every benchmark is evidence for the others.
func (s Survey) Detect(ctx context.Context, histories []*bench.History) ([]*report.Detection, error) {
	wanted := s.wanted()
	histories = slices.DeleteFunc(slices.Clone(histories), func(history *bench.History) bool {
		return !slices.ContainsFunc(history.Series, func(series bench.Series) bool { return wanted(&series) })
	})
	if len(histories) == 0 && s.Filter != "" {
		return nil, fmt.Errorf("no benchmark matches the filter %q", s.Filter)
	}
	var detections []*report.Detection
	for _, history := range histories {
		history.Settle()
		detection := &report.Detection{History: history, Wanted: wanted}
		if s.Since != "" {
			run, found := s.findSince(ctx, history.Runs)
			if !found {
				continue
			}
			detection.Since = &run
		}
		detection.Result = detect.Detect(history, s.Policy)
		detections = append(detections, detection)
	}
	if len(detections) == 0 && s.Since != "" {
		return nil, fmt.Errorf("--since %q is not a commit of this history, a revision that git can place in it, "+
			"or a date (such as %s, or 30d) in a history with dates", s.Since, text.DateExamples)
	}
	return detections, nil
}

func (s Survey) wanted() func(*bench.Series) bool {
	// Names are full of brackets, so one that is pasted must match whether or not it is a valid pattern.
	pattern, err := regexp.Compile(s.Filter)
	return func(series *bench.Series) bool {
		return strings.Contains(series.Benchmark, s.Filter) || err == nil && pattern.MatchString(series.Benchmark)
	}
}

// findSince returns the last run that is not later than Since.
func (s Survey) findSince(ctx context.Context, runs []bench.RunInfo) (int, bool) {
	positions := make(map[string]int, len(runs))
	for i, run := range runs {
		positions[run.Commit.Hash] = i
	}
	if at, found := positions[s.Since]; found {
		return at, true
	}
	if moment, isDate := parseMoment(s.Since); isDate {
		return lastRunBefore(runs, moment)
	}
	const shortestHash = 6
	if at := slices.IndexFunc(runs, func(run bench.RunInfo) bool { return strings.HasPrefix(run.Commit.Hash, s.Since) }); at >= 0 && len(s.Since) >= shortestHash {
		return at, true
	}
	repo, err := git.Open(ctx, s.Dir)
	if err != nil {
		return 0, false
	}
	commit, err := repo.Commit(ctx, s.Since)
	if err != nil {
		return 0, false
	}
	// A release that was not measured stands where its nearest measured ancestor does.
	line, _ := repo.Run(ctx, "rev-list", "--first-parent", commit.Hash)
	for hash := range strings.FieldsSeq(line) {
		if at, found := positions[hash]; found {
			return at, true
		}
	}
	return lastRunBefore(runs, commit.Time)
}

func parseMoment(words string) (time.Time, bool) {
	if digits, found := strings.CutSuffix(words, "d"); found && len(digits) < 5 { // longer ones are hashes
		days, err := strconv.Atoi(digits)
		return time.Now().AddDate(0, 0, -days), err == nil
	}
	return text.Date(words)
}

// lastRunBefore gives the first run if all are later, and fails if no run has a date.
func lastRunBefore(runs []bench.RunInfo, moment time.Time) (int, bool) {
	dated := false
	for i, run := range slices.Backward(runs) {
		if date := run.Date(); !date.IsZero() {
			if dated = true; !date.After(moment) {
				return i, true
			}
		}
	}
	return 0, dated
}
