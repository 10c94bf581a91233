package cli

import (
	"github.com/spf13/cobra"

	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
)

// policyFlags lay the command line over the policy in the settings.
type policyFlags struct {
	threshold, ruleOut config.Percent
	failOn             string
}

// thresholdFlag adds --threshold.
func thresholdFlag(cmd *cobra.Command) *policyFlags {
	f := &policyFlags{}
	cmd.Flags().Var(&f.threshold, "threshold",
		"least change that counts (default: detect.threshold in the settings, or 2%)")
	return f
}

// gateFlags adds --threshold, and the flags that make a comparison a gate.
func gateFlags(cmd *cobra.Command, failOn ...string) *policyFlags {
	f := thresholdFlag(cmd)
	choiceFlag(cmd, &f.failOn, "fail-on", "exit with status 1 on this or worse, and 2 if it is not judged", failOn...)
	cmd.Flags().Var(&f.ruleOut, "rule-out",
		"slowdown that must be excluded for --fail-on to pass (default: detect.rule_out in the settings, or 20%)")
	return f
}

// over is the settings' policy, as the flags change it.
func (f *policyFlags) over(settings *config.Config) policy.Policy {
	rules := policy.Of(settings)
	if f.threshold.Given {
		rules.Threshold = f.threshold
	}
	if f.ruleOut.Given {
		rules.RuleOut = f.ruleOut
	}
	return rules
}

// gate applies --fail-on, and notes its decision in the result, so call it before printing that.
func (f *policyFlags) gate(rules policy.Policy, result *compare.Result) error {
	if f.failOn == "" {
		return nil
	}
	result.Gate = new(rules.Gate(policy.FailOn(f.failOn), result.Evidence()))
	return result.Gate.Err()
}
