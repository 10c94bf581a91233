package config

import "cmp"

// Alerts describes what happens when a change is found.
type Alerts struct {
	// Labels go on the issue of a regression.
	Labels []string `toml:"labels"`
	// Improvements says whether they are filed too, under ImprovementLabels.
	Improvements      *bool    `toml:"improvements"`
	ImprovementLabels []string `toml:"improvement_labels"`
	// AcceptLabel, on a pull request, says that its slowdown is intended.
	AcceptLabel string `toml:"accept_label"`
	// Budget bounds each paired run that confirms an alert or checks a pull request.
	Budget Duration `toml:"budget"`
	// DataBranch holds the history of a project that has no server.
	DataBranch string `toml:"data_branch"`
}

// WithDefaults fills in what was left out.
func (a Alerts) WithDefaults() Alerts {
	if a.Labels == nil {
		a.Labels = []string{"performance-regression"}
	}
	if a.ImprovementLabels == nil {
		a.ImprovementLabels = []string{"performance-improvement"}
	}
	a.Improvements = cmp.Or(a.Improvements, new(true))
	a.AcceptLabel = cmp.Or(a.AcceptLabel, "performance-accepted")
	a.DataBranch = cmp.Or(a.DataBranch, "stepwatch-data")
	return a
}
