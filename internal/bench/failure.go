package bench

// Failure is a case, or a whole package of cases, that ran and gave no usable result.
type Failure struct {
	Benchmark string `json:"benchmark"`
	// Reason completes a sentence that starts with the name, as in "failed: out of memory" or "gave NaN for time".
	Reason string `json:"reason"`
}

func (f Failure) String() string { return f.Benchmark + " " + f.Reason }
