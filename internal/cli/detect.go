package cli

import (
	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/report"
)

func newDetectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "detect [FILE]",
		Short: "Report which benchmarks changed, at which commit, and by how much",
		Long: `Detect looks for changes in the recorded history, or in a history file with no
database at all: a history CSV, Otava's CSV, github-action-benchmark's data.js
or an asv results folder. FILE may be - for standard input.`,
		Example: `  stepwatch detect
  stepwatch detect history.csv --format html > report.html
  stepwatch detect --since v1.2
  stepwatch detect --filter Parse --explain`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := surveyFlags(cmd)
	explain := cmd.Flags().Bool("explain", false, "say why each benchmark was or was not reported")
	all := cmd.Flags().Bool("all", false, "give every finding in full, and not only the newest ten")
	cmd.Flags().StringVar(&flags.survey.Since, "since", "", "show what changed after this `commit`, tag, date or number of days (30d), and the net change")
	cmd.Flags().Var(&flags.rules, "rules", "stepwatch, or autofiler for the rules of .NET's auto-filer")
	complete(cmd, "rules", "stepwatch", "autofiler")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		detections, settings, err := flags.detect(cmd, a, args)
		if err != nil {
			return err
		}
		options := report.ChangeOptions{Settings: settings, Explain: *explain, All: *all, Brief: flags.format == document.FormatText}
		if flags.format == formatJSON {
			return a.writeJSON(report.NewChangesJSON(detections, options))
		}
		return report.Changes(detections, options).Write(a.stdout, flags.format, a.colour())
	}
	return cmd
}

func newNoiseCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "noise [FILE]",
		Short: "Show each benchmark's noise, the smallest visible change, and stopped results",
		Example: `  stepwatch noise
  stepwatch noise history.csv --filter Parse --format json`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := surveyFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		detections, settings, err := flags.detect(cmd, a, args)
		if err != nil {
			return err
		}
		return a.print(flags.format, report.NewNoiseJSON(detections), func() *document.Document {
			return report.Noise(detections, report.ChangeOptions{Settings: settings})
		})
	}
	return cmd
}
