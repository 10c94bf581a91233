package report

import (
	"stepwatch/internal/document"
	"stepwatch/internal/policy"
)

// Refusal says why a gate did not pass, and is empty if it did or there was none.
func Refusal(decision *policy.Decision) []document.Block {
	if decision == nil || decision.Status == policy.Pass {
		return nil
	}
	lead := "This fails the gate:"
	if decision.Status == policy.Unjudged {
		lead = "The gate could not judge this:"
	}
	var reasons document.List
	for _, reason := range decision.Reasons {
		reasons.Items = append(reasons.Items, document.Plain(reason))
	}
	return []document.Block{document.Say(document.Plain(lead).With(document.StyleStrong | document.StyleBad)), reasons}
}
