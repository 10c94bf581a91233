package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/report"
)

const bisectHelp = `Find the commit behind a change in performance, in spite of noise.

It first checks that the two ends differ. It skips commits that do not build,
confirms the culprit against its parent, and reports each commit if the change
came in several steps. Your checkout is never touched.`

const bisectExamples = `  stepwatch bisect --good v1.4.0
  stepwatch bisect --good v1.4.0 --bad main --case example.com/app/json.BenchmarkDecode
  stepwatch bisect --good HEAD~64 --build make --cmd './parse big.json'`

func newBisectCommand(a *app) *cobra.Command {
	var request measure.BisectRequest
	var format string
	cmd := &cobra.Command{
		Use:     "bisect --good REV [--bad REV] [-- HARNESS_ARG...]",
		Short:   "Find the commit behind a change in performance",
		Long:    bisectHelp,
		Example: bisectExamples,
		Args:    ownArgs(0),
	}
	options := experimentFlags(cmd, "each pair of commits")
	rules := thresholdFlag(cmd)
	cmd.Flags().StringVar(&request.Good, "good", "", "a `revision` before the change")
	cmd.Flags().StringVar(&request.Bad, "bad", "HEAD", "a `revision` after the change")
	cmd.Flags().BoolVar(&request.FirstParent, "first-parent", false, "stop at a merge, and do not search the branch that it merged")
	cobra.CheckErr(cmd.MarkFlagRequired("good"))
	formatFlag(cmd, &format)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var found *measure.Bisection
		err := a.experiment(cmd, options, func(ctx context.Context, engine *measure.Engine) error {
			settings, workload, _, err := a.inRepository(ctx, engine, options, args)
			if err != nil {
				return err
			}
			request.Workload, request.Budget = workload, options.budget
			request.Policy = rules.over(settings).Heeding(options.cases, options.metrics)
			found, err = engine.Bisect(ctx, request)
			return err
		})
		if found == nil {
			return err
		}
		return cmp.Or(a.print(format, found, func() *document.Document { return report.Bisection(found) }), err)
	}
	return cmd
}
