package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// surveyOptions are the flags of the commands that look through a history.
type surveyOptions struct {
	database       *database
	survey         lab.Survey
	input          format.Options
	format, branch string
	policy         *policyFlags
	rules          config.Rules
}

func surveyFlags(cmd *cobra.Command) *surveyOptions {
	o := &surveyOptions{database: databaseFlags(cmd), policy: thresholdFlag(cmd)}
	formatFlag(cmd, &o.format)
	inputFormatFlag(cmd, &o.input.Format)
	cmd.Flags().StringVar(&o.survey.Filter, "filter", "", "show only benchmarks whose name holds this text or matches this `pattern`")
	cmd.Flags().StringVar(&o.branch, "branch", "", "`name` of the recorded branch to look at (default: the main one)")
	return o
}

// detect also returns the settings, as the flags have changed them.
func (o *surveyOptions) detect(cmd *cobra.Command, a *app, args []string) ([]*report.Detection, *config.Config, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	settings.Detect = config.Detect(o.policy.over(settings))
	if cmd.Flags().Changed("rules") {
		settings.Detect.Rules = o.rules
	}
	var histories []*bench.History
	if len(args) == 0 {
		histories, err = o.stored(cmd.Context(), a, settings)
	} else if o.database.location != "" || o.database.project != "" || o.branch != "" {
		err = errors.New("--db, --project and --branch choose a recorded history, so they do not go with a file")
	} else {
		histories, err = o.read(a, args[0])
	}
	if err != nil {
		return nil, nil, err
	}
	for _, history := range histories {
		linkToOrigin(cmd.Context(), settings, history.Runs...)
		settings.Origin = cmp.Or(settings.Origin, history.Repository)
	}
	defer a.busy("looking for changes")()
	o.survey.Policy, o.survey.Dir = policy.Of(settings), cmp.Or(settings.Dir, ".")
	detections, err := o.survey.Detect(cmd.Context(), histories)
	return detections, settings, err
}

func (o *surveyOptions) stored(ctx context.Context, a *app, settings *config.Config) ([]*bench.History, error) {
	defer a.busy("reading the history")()
	project, err := o.database.openProject(ctx, settings, store.Read)
	if err != nil {
		return nil, err
	}
	defer project.Store().Close()
	histories, err := project.Histories(ctx, o.branch, store.Selection{})
	if err == nil && len(histories) == 0 {
		err = fmt.Errorf("no run of %s is recorded; runs of pull requests and dirty trees do not count",
			cmp.Or(o.branch, "the main branch"))
	}
	return histories, err
}

func (o *surveyOptions) read(a *app, path string) ([]*bench.History, error) {
	var file *format.HistoryFile
	var err error
	done := a.busy("reading " + path)
	if path == "-" {
		file, err = format.ReadHistoryFrom("standard input", a.stdin, o.input)
	} else {
		file, err = format.ReadHistory(path, o.input)
	}
	if done(); err != nil {
		return nil, err
	}
	a.warnAll(file.Warnings)
	return file.Histories, nil
}
