package job

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
)

// Outcome is what came of a job. With a Failure, the rest is whatever was measured before it.
type Outcome struct {
	Machine Machine `json:"machine"`
	// Base and Head are the commits that were measured.
	Base    bench.Commit `json:"base,omitzero"`
	Head    bench.Commit `json:"head"`
	Failure *Failure     `json:"failure,omitempty"`

	Run        *bench.Run      `json:"run,omitempty"`
	Comparison *compare.Result `json:"comparison,omitempty"`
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
	Benchmark string `json:"benchmark"`
	// Page and Assembly name the artifacts with the flame graph and with the hot assembly.
	Page     string `json:"page"`
	Assembly string `json:"assembly"`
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
