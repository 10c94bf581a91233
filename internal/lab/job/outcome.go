package job

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/bench/machine"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/report"
)

// Machine describes where a job ran.
type Machine = machine.Machine

// ThisMachine is where an Executor in this process runs its jobs.
func ThisMachine() Machine { return machine.This() }

// Outcome is what came of a job. With a Failure, the rest is whatever was measured before it.
type Outcome struct {
	Machine Machine `json:"machine"`
	// Base and Head are the commits that were measured.
	Base    bench.Commit `json:"base,omitzero"`
	Head    bench.Commit `json:"head"`
	Failure *Failure     `json:"failure,omitempty"`

	Run        *bench.Run         `json:"run,omitempty"`
	Comparison *measure.Outcome   `json:"comparison,omitempty"`
	Bisection  *measure.Bisection `json:"bisection,omitempty"`
	// Profiles has an entry for each benchmark that was profiled, the most changed first.
	Profiles []Profiled `json:"profiles,omitempty"`

	Warnings  []string   `json:"warnings,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
}

// Failure is a fault of the measured code or of the job, which another try would not cure.
type Failure struct {
	// Message is one line.
	Message string `json:"message"`
	// Output is the end of what the failing command printed, such as a compiler's message.
	Output string `json:"output,omitempty"`
}

// Profiled is the profile of one benchmark: of the head for a Profile job, and else the difference of both sides.
type Profiled struct {
	Benchmark  string              `json:"benchmark"`
	Profile    *profile.Profile    `json:"profile,omitempty"`
	Difference *profile.Difference `json:"difference,omitempty"`
	// Page and Assembly name the artifacts with the flame graph and with the hot assembly.
	Page     string `json:"page"`
	Assembly string `json:"assembly"`
}

// Report is the command line's report of the experiment, or nil if it has none.
func (o *Outcome) Report() *document.Document {
	switch {
	case o.Comparison != nil:
		doc := report.Comparison(o.Comparison)
		for _, profiled := range o.Profiles {
			if profiled.Difference != nil {
				doc.Add(document.Heading{Level: 1, Text: document.Join("Profile of ", document.Code(profiled.Benchmark))})
				doc.Add(report.ProfileSummary(profiled.Difference).Blocks...)
			}
		}
		return doc
	case o.Bisection != nil:
		return report.Bisection(o.Bisection)
	case o.Run != nil:
		return report.Scores(measure.Subject{Label: bench.ShortHash(o.Head.Hash), Commit: o.Head}, compare.Scores(o.Run.Results))
	case len(o.Profiles) > 0 && o.Profiles[0].Profile != nil:
		return report.Profile(o.Profiles[0].Profile)
	}
	return nil
}

// Artifact finds one of the job's files. It has no Data in an outcome that came from the queue.
func (o *Outcome) Artifact(name string) (Artifact, bool) {
	for _, artifact := range o.Artifacts {
		if artifact.Name == name {
			return artifact, true
		}
	}
	return Artifact{}, false
}
