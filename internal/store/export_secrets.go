package store

import (
	"encoding/json"
	"slices"
)

// secretTables let people in, or hold the repository's source and what was built from it.
var secretTables = []string{"tokens", "job_sources", "job_logs", "job_artifacts"}

// secretSpecFields are the parts of a job's description that hold commands, variables and code.
var secretSpecFields = []string{"suite", "variants", "files", "args"}

// removeSecrets clears a row of what travels only with Scope.Secrets, and reports whether any of it is left.
// Both ends call it, since an export may be old, or somebody else's.
func (row *exportRow) removeSecrets() (left bool) {
	if row.Table != "jobs" {
		return !slices.Contains(secretTables, row.Table)
	}
	var state JobState
	_ = json.Unmarshal(row.Values["state"], &state) // without one the job is queued
	if state != JobDone && state != JobFailed && state != JobCancelled {
		return false // a worker would run its commands
	}
	var spec []byte
	fields := map[string]json.RawMessage{}
	if json.Unmarshal(row.Values["spec"], &spec) != nil || json.Unmarshal(spec, &fields) != nil {
		return false
	}
	for _, name := range secretSpecFields {
		delete(fields, name)
	}
	// Both values were just decoded, so they encode.
	spec, _ = json.Marshal(fields)
	row.Values["spec"], _ = json.Marshal(spec)
	return true
}
