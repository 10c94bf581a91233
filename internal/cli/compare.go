package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
)

const compareHelp = `Compare two revisions, two variants, two commands or two result files.

With no arguments it compares the working tree, uncommitted and untracked files
included, with its merge base on the main branch. Each side is built once, aside.
The sides then run in pairs, in random order, until the verdicts are known or the
budget runs out. Arguments after -- go to the harness.`

const compareExamples = `  stepwatch compare                         # my changes against the merge base
  stepwatch compare v1.4.0 main --fail-on regression
  stepwatch compare --head-variant pgo
  stepwatch compare HEAD~1 HEAD --build make --cmd './parse big.json'
  stepwatch compare --base-cmd 'gzip -c log' --head-cmd 'zstd -c log'
  stepwatch compare old.txt new.txt
  stepwatch compare --score results.json    # one side alone`

// compareOptions are the flags of compare.
type compareOptions struct {
	*experimentOptions
	*policyFlags
	policy                      policy.Policy
	baseCommand, headCommand    string
	baseVariants, headVariants  []string
	format, inputFormat         string
	profile                     *compareProfile
	paired, score, instructions bool
	measureAll, list            bool
}

func newCompareCommand(a *app) *cobra.Command {
	o := &compareOptions{}
	cmd := &cobra.Command{
		Use:     "compare [BASE [HEAD]] [-- HARNESS_ARG...]",
		Short:   "Measure whether two revisions, variants, commands or result files differ",
		Long:    compareHelp,
		Example: compareExamples,
		Args:    ownArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.compare(cmd, o, args) },
	}
	o.experimentOptions = experimentFlags(cmd, "both sides")
	o.policyFlags = gateFlags(cmd, string(policy.OnRegression), string(policy.OnInconclusive), string(policy.OnChange))
	flags := cmd.Flags()
	flags.StringVar(&o.baseCommand, "base-cmd", "", "`command` to time here as the base")
	flags.StringVar(&o.headCommand, "head-cmd", "", "`command` to time here as the head")
	flags.StringArrayVar(&o.baseVariants, "base-variant", nil, "`name` of a variant to apply to the base (repeatable)")
	flags.StringArrayVar(&o.headVariants, "head-variant", nil, "`name` of a variant to apply to the head (repeatable)")
	flags.BoolVar(&o.instructions, "instructions", false, "also count instructions, by hardware counters or else cachegrind")
	flags.BoolVar(&o.measureAll, "measure-all", false, "also measure the benchmarks that the change cannot affect")
	flags.BoolVar(&a.showAsides, "all", false, "show every row in a text report, and not only what changed or may have")
	flags.BoolVar(&o.list, "list", false, "print the names of the suite's benchmarks, and compare nothing")
	flags.BoolVar(&o.paired, "paired", false, "the n-th samples of the two files were measured together")
	flags.BoolVar(&o.score, "score", false, "score one file, revision or command alone, with a 99.9% interval")
	inputFormatFlag(cmd, &o.inputFormat)
	formatFlag(cmd, &o.format)
	o.profile = compareProfileFlags(cmd)
	for _, other := range []string{"cmd", "run", "build", "suite", "case", "variant", "base-variant", "head-variant"} {
		cmd.MarkFlagsMutuallyExclusive("base-cmd", other)
		cmd.MarkFlagsMutuallyExclusive("head-cmd", other)
	}
	for _, other := range []string{"base-cmd", "head-cmd", "cmd", "score", "fail-on"} {
		cmd.MarkFlagsMutuallyExclusive("list", other)
	}
	return cmd
}

func (a *app) compare(cmd *cobra.Command, o *compareOptions, args []string) error {
	names, extra := harnessArgs(cmd, args)
	inPlace := o.baseCommand != "" || o.headCommand != ""
	if inPlace && len(names) > 0 {
		return fmt.Errorf("--base-cmd and --head-cmd take no revisions or files, but %q was given: quote each command as one word", names[0])
	}
	files := !inPlace && (o.paired || resultFiles(cmd.Context(), names))
	o.score = o.score || inPlace && (o.baseCommand == "" || o.headCommand == "")
	if o.score && (len(names) > 1 || o.baseCommand != "" && o.headCommand != "") {
		return errors.New("--score takes one side")
	}
	if err := o.profile.check(!files && !o.score); err != nil {
		return err
	}
	if o.failOn != "" && (o.score || files && len(names) == 1) {
		return errors.New("--fail-on needs two sides")
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	o.policy = o.over(settings).Heeding(o.cases, o.metrics)
	if o.list {
		return a.listCases(cmd, o, names, extra)
	}
	if files {
		return a.compareFiles(cmd, o, names)
	}
	return a.compareMeasured(cmd, o, names, extra)
}

func (a *app) compareMeasured(cmd *cobra.Command, o *compareOptions, names, extra []string) error {
	var outcome *measure.Outcome
	var alone *measure.Measurement
	err := a.experiment(cmd, o.experimentOptions, func(ctx context.Context, engine *measure.Engine) (err error) {
		request := measure.CompareRequest{Policy: o.policy, Budget: o.budget, MeasureAll: o.measureAll, Inspect: o.profile.inspect}
		if o.baseCommand != "" || o.headCommand != "" {
			request.Workload = measure.Workload{Metrics: o.metrics, Args: extra}
			request.Base.Command, request.Head.Command = o.baseCommand, cmp.Or(o.headCommand, o.baseCommand)
		} else if err := a.chooseRevisions(ctx, engine, o, &request, names, extra); err != nil {
			return err
		}
		request.Instructions = o.instructions
		if o.score {
			alone, err = engine.Measure(ctx, measure.MeasureRequest{Workload: request.Workload, Side: request.Head, Budget: o.budget})
			return err
		}
		outcome, err = engine.Compare(ctx, request)
		return err
	})
	switch {
	case alone != nil:
		return cmp.Or(a.printScores(o.format, alone), err)
	case outcome != nil:
		outcome.Arguments = repeatedArguments(cmd, extra)
		refusal := o.gate(o.policy, &outcome.Result)
		return cmp.Or(a.printExplained(o.format, outcome, o.profile), err, refusal, o.unmeasured(outcome))
	}
	return err
}

// unmeasured makes a failed benchmark an error with no gate too, unless the settings exempt it.
func (o *compareOptions) unmeasured(outcome *measure.Outcome) error {
	for _, failure := range outcome.Failures {
		if o.policy.For(bench.Key{Benchmark: failure.Benchmark}).Gated() {
			return errors.New(strings.TrimSpace(failure.String() + "\n" + outcome.FailureOutput[failure.Benchmark]))
		}
	}
	return nil
}

// repeatedArguments are those that say what is measured and what counts.
func repeatedArguments(cmd *cobra.Command, extra []string) []string {
	var arguments []string
	for _, name := range strings.Fields("config suite build run cmd variant base-variant head-variant metric threshold") {
		flag := cmd.Flag(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values, err := cmd.Flags().GetStringArray(name)
		if err != nil {
			values = []string{flag.Value.String()}
		}
		for _, value := range values {
			arguments = append(arguments, "--"+name, value)
		}
	}
	for _, name := range []string{"measure-all", "instructions"} {
		on, _ := cmd.Flags().GetBool(name) // false where the command lacks the flag
		if on {
			arguments = append(arguments, "--"+name)
		}
	}
	if len(extra) > 0 {
		arguments = slices.Concat(arguments, []string{"--"}, extra)
	}
	return arguments
}

func (a *app) listCases(cmd *cobra.Command, o *compareOptions, revisions, extra []string) error {
	if len(revisions) > 1 {
		return errors.New("--list takes one revision")
	}
	var names []string
	err := a.experiment(cmd, o.experimentOptions, func(ctx context.Context, engine *measure.Engine) error {
		_, workload, _, err := a.inRepository(ctx, engine, o.experimentOptions, extra)
		if err == nil {
			names, err = engine.List(ctx, workload, measure.Side{Revision: strings.Join(revisions, "")})
		}
		return err
	})
	if err != nil {
		return err
	}
	return a.print(o.format, map[string][]string{"benchmarks": names}, func() *document.Document { return report.Cases(names) })
}

// chooseRevisions fills in the request's workload and sides.
func (a *app) chooseRevisions(ctx context.Context, engine *measure.Engine, o *compareOptions, request *measure.CompareRequest, names, extra []string) error {
	settings, workload, _, err := a.inRepository(ctx, engine, o.experimentOptions, extra)
	if errors.Is(err, git.ErrNoRepository) {
		return fmt.Errorf("%w, so there are no revisions: give two result files, or --base-cmd and --head-cmd", err)
	} else if err != nil {
		return err
	}
	request.Workload = workload
	oneRevision := o.score || len(o.baseVariants)+len(o.headVariants) > 0
	names = append(slices.Clone(names), "", "")
	from, to, isRange := strings.Cut(names[0], "..")
	to, sinceFork := strings.CutPrefix(to, ".")
	switch {
	case sinceFork:
		request.Base, err = measure.MergeBase(ctx, engine.Repo, cmp.Or(from, "HEAD"), to)
		request.Head.Revision = cmp.Or(to, "HEAD")
	case isRange:
		request.Base.Revision, request.Head.Revision = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	case oneRevision && names[1] == "":
		request.Base.Revision, request.Head.Revision = names[0], names[0]
	case names[0] == "":
		request.Base, err = measure.MergeBase(ctx, engine.Repo, settings.Project.Branch, "")
		head, _ := engine.Repo.Resolve(ctx, "HEAD")
		if changed, _ := engine.Repo.Uncommitted(ctx); err == nil && head == request.Base.Revision && len(changed) == 0 {
			a.note("Nothing has changed since the merge base. To measure the last commit, run 'stepwatch compare HEAD~1'.")
		}
	default:
		request.Base.Revision, request.Head.Revision = names[0], names[1]
	}
	return cmp.Or(err, applyVariants(settings, &request.Base, o.baseVariants), applyVariants(settings, &request.Head, o.headVariants))
}

func applyVariants(settings *config.Config, side *measure.Side, names []string) (err error) {
	if len(names) > 0 {
		side.Label = cmp.Or(side.Label, side.Revision, "the working tree") + " with " + strings.Join(names, " and ")
		side.Variants, err = namedVariants(settings, names)
	}
	return err
}

func (a *app) printComparison(format string, outcome *measure.Outcome) error {
	return a.print(format, outcome, func() *document.Document { return report.Comparison(outcome) })
}

func (a *app) printScores(format string, measured *measure.Measurement) error {
	a.warnAll(measured.Warnings)
	scores := compare.Scores(measured.Results)
	return a.print(format, struct {
		measure.Subject
		Scores []compare.Score `json:"scores"`
	}{measured.Subject, scores}, func() *document.Document { return report.Scores(measured.Subject, scores) })
}
