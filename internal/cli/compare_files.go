package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/format"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
)

// resultFiles reports whether the arguments are files and not revisions. A
// name that is both is a revision, unless another is plainly a file.
func resultFiles(ctx context.Context, names []string) bool {
	var repo *git.Repo
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		extension := strings.ToLower(filepath.Ext(name))
		named := slices.Contains([]string{".txt", ".json", ".csv", ".xml", ".log", ".out"}, extension)
		switch {
		case name == "-" || err == nil && !info.IsDir() && named:
			return true
		case err != nil && !named:
			return false
		case repo == nil:
			if repo, err = git.Open(ctx, "."); err != nil {
				return true
			}
		}
		_, err = repo.Resolve(ctx, name)
		return err != nil
	})
}

func (a *app) compareFiles(cmd *cobra.Command, o *compareOptions, names []string) error {
	for _, flag := range strings.Fields("suite build run cmd variant base-variant head-variant instructions") {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for measuring, and does not apply to result files", flag)
		}
	}
	switch {
	case o.paired && len(names) != 2:
		return errors.New("--paired takes two result files")
	case len(names) == 2 && names[0] == "-" && names[1] == "-":
		return errors.New("only one side can come from standard input")
	}
	sides, failures := make([]*fileSide, len(names)), make([]error, len(names))
	var reading sync.WaitGroup
	for i, name := range names {
		reading.Go(func() { sides[i], failures[i] = a.readSide(name, o) })
	}
	reading.Wait()
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	if len(sides) == 1 {
		return a.printScores(o.format, &sides[0].Measurement)
	}
	a.warnAll(slices.Concat(sides[0].Warnings, sides[1].Warnings))
	result, err := compare.Results(sides[0].Results, sides[1].Results, compare.Options{Policy: o.policy, Paired: o.paired})
	if err != nil {
		return err
	}
	result.Failures = slices.Concat(sides[0].failures, sides[1].failures)
	refusal := o.gate(o.policy, result)
	if o.format == formatJSON { // the files have the samples already
		for i := range result.Comparisons {
			result.Comparisons[i].BaseSamples, result.Comparisons[i].HeadSamples = nil, nil
		}
	}
	outcome := &measure.Outcome{Result: *result, Base: sides[0].Subject, Head: sides[1].Subject}
	return cmp.Or(a.printComparison(o.format, outcome), refusal)
}

// fileSide is a side that was measured elsewhere.
type fileSide struct {
	measure.Measurement
	failures []bench.Failure
}

func (a *app) readSide(name string, o *compareOptions) (*fileSide, error) {
	quiet := *a // the sides are read at once, so their warnings wait
	quiet.stderr = io.Discard
	file, err := quiet.openResultFile(name, format.Options{Format: o.inputFormat})
	if err != nil {
		return nil, err
	}
	results := slices.DeleteFunc(file.Results, func(result bench.Result) bool {
		return len(o.cases) > 0 && !slices.Contains(o.cases, result.Benchmark) || len(o.metrics) > 0 && !slices.Contains(o.metrics, result.Metric)
	})
	if len(results) == 0 {
		return nil, fmt.Errorf("%s has nothing with the full name %s", name, strings.Join(slices.Concat(o.cases, o.metrics), " or "))
	}
	failures := slices.DeleteFunc(file.Failures, func(failure bench.Failure) bool {
		return len(o.cases) > 0 && !slices.Contains(o.cases, failure.Benchmark)
	})
	read := measure.Measurement{Subject: measure.Subject{Label: name}, Results: results, Warnings: file.Warnings}
	return &fileSide{read, failures}, nil
}
