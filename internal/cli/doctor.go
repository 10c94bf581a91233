package cli

import (
	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/policy"
	"stepwatch/internal/profile/doctor"
	"stepwatch/internal/report"
)

func newDoctorCommand(a *app) *cobra.Command {
	var format, failOn string
	cmd := &cobra.Command{
		Use:   "doctor [PROGRAM...]",
		Short: "Check that this machine can profile, and look for noise",
		Long: `Check permission to sample, perf, hardware counters and symbols, and what makes
timings noisy here. Each finding comes with its fix; nothing is changed.`,
		Example: `  stepwatch doctor
  stepwatch doctor build/server   # also whether this program has symbols`,
		RunE: func(cmd *cobra.Command, programs []string) error {
			checks := append(doctor.Examine(cmd.Context(), programs), doctor.Sandbox(sandbox.Available()))
			err := a.print(format, map[string]any{"checks": checks}, func() *document.Document {
				return report.Doctor(checks)
			})
			for _, check := range checks {
				if err == nil && failOn != "" && (check.Status == doctor.Problem || string(check.Status) == failOn) {
					reason := check.Name + ": " + check.Finding
					err = policy.Decision{Status: policy.Fail, Reasons: []string{reason}}.Err()
				}
			}
			return err
		},
	}
	formatFlag(cmd, &format)
	choiceFlag(cmd, &failOn, "fail-on", "exit with status 1 on a finding this bad",
		string(doctor.Warning), string(doctor.Problem))
	return cmd
}
