package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/report"
)

// compareProfile is the part of compare that profiles both sides after the timed runs.
type compareProfile struct {
	wanted       bool
	page         string
	options      profile.Options
	explanations []measure.Explanation
}

func compareProfileFlags(cmd *cobra.Command) *compareProfile {
	c := &compareProfile{}
	cmd.Flags().BoolVar(&c.wanted, "profile", false, "then profile both sides, and show which functions and "+
		"instructions changed")
	cmd.Flags().StringVar(&c.page, "profile-html", "", "as --profile, and write the page with the differential flame "+
		"graph to this `file`")
	samplingFlags(cmd, &c.options)
	return c
}

// check is told whether two sides will be run, which result files and a side alone are not.
func (c *compareProfile) check(runsBoth bool) error {
	c.wanted = c.wanted || c.page != ""
	switch {
	case c.wanted && !runsBoth:
		return errors.New("--profile needs two sides to run; for one side, or for profiles in files, see 'stepwatch profile'")
	case !c.wanted && (c.options.Event != "" || c.options.Warmup != 0 || c.options.Syntax != ""):
		return errors.New("--event, --warmup and --syntax are for --profile")
	}
	return (&profileOutputs{html: c.page}).check(true)
}

// inspect serves as CompareRequest.Inspect.
func (c *compareProfile) inspect(ctx context.Context, base, head *measure.Built, outcome *measure.Outcome) (err error) {
	if c.wanted {
		c.explanations, err = measure.Explain(ctx, base, head, outcome, c.options)
	}
	return err
}

// printExplained prints a comparison, followed by its profiles if it has any.
func (a *app) printExplained(format string, outcome *measure.Outcome, c *compareProfile) error {
	if len(c.explanations) == 0 {
		return a.printComparison(format, outcome)
	}
	err := a.writeDifferencePages(c)
	if format == document.FormatHTML {
		return errors.Join(
			err,
			report.WriteDifferencePage(
				a.stdout,
				c.explanations[0].Difference,
				report.Explained(outcome, c.explanations[1:]).Blocks...),
		)
	}
	value := struct {
		*measure.Outcome
		Profiles []measure.Explanation `json:"profiles"`
	}{outcome, c.explanations}
	return errors.Join(
		err,
		a.print(format, value, func() *document.Document { return report.Explained(outcome, c.explanations) }),
	)
}

// writeDifferencePages numbers the pages after the first, when several benchmarks changed.
func (a *app) writeDifferencePages(c *compareProfile) error {
	if c.page == "" {
		return nil
	}
	path, extension := c.page, filepath.Ext(c.page)
	for i, explanation := range c.explanations {
		if i > 0 {
			path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(c.page, extension), i+1, extension)
		}
		if err := writeRendered(
			path,
			func(w io.Writer) error { return report.WriteDifferencePage(w, explanation.Difference) },
		); err != nil {
			return err
		}
		a.note("wrote %s for %s", path, explanation.Benchmark)
	}
	return nil
}
