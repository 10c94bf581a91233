package filer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/store"
)

// dossier is what has been tried and posted about an alert. It is stored
// as JSON, so fields may be added but never renamed.
type dossier struct {
	// Format is 0 in a dossier of the first release, until upgrade has seen it.
	Format int `json:"format,omitempty"`
	// Trials are the finished experiments, oldest first.
	Trials  []trial `json:"trials,omitempty"`
	Pending pending `json:"pending,omitzero"`
	// Dropped counts the experiments that were cancelled because nothing needed them any more.
	Dropped int `json:"dropped,omitempty"`
	// Obstacle says why the next experiment cannot be made.
	Obstacle string `json:"obstacle,omitempty"`
	Posts    posts  `json:"posts,omitzero"`
}

// pending is an experiment that has been started, and has not ended.
type pending struct {
	Experiment *alert.Experiment `json:"experiment,omitempty"`
	Since      time.Time         `json:"since"`
	Owner      string            `json:"owner,omitempty"`
	// Broken says that it failed to start, or that its first owner went away, as a CI job does at its time limit.
	Broken bool `json:"broken,omitempty"`
}

// longestFailing is how long an issue waits for an experiment that keeps breaking off.
const longestFailing = time.Hour

func (p pending) overdue() bool { return p.Broken && time.Since(p.Since) > longestFailing }

// posts is the record of what the forge and the webhook have been told.
type posts struct {
	// Claimant is about to file the issue, or was when it crashed.
	Claimant  string    `json:"claimant,omitempty"`
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	IssueURL  string    `json:"issue_url,omitempty"`
	// Deleted says that a person deleted the issue, which is as good as closing it.
	Deleted bool `json:"deleted,omitempty"`
	// Shown is a digest of what the issue shows, in its body and Parts-1 comments.
	Shown string `json:"shown,omitempty"`
	Parts int    `json:"parts,omitempty"`
	// Sight is the commit and the size in the issue, which is what a comment on it judges.
	Sight alert.Sight `json:"sight,omitzero"`
	// Images maps a chart's name to its address.
	Images map[string]string `json:"images,omitempty"`
	// Announced is the standing that the issue last told of, and Announcements how many it has told.
	Announced     standing `json:"announced,omitzero"`
	Announcements int      `json:"announcements,omitempty"`
	Notified      standing `json:"notified,omitzero"`
	// Blamed are the culprits whose pull requests have been looked up and told.
	Blamed []string `json:"blamed,omitempty"`
}

func readDossier(filing store.Filing) (dossier, error) {
	var d dossier
	if err := json.Unmarshal(filing.Dossier, &d); err != nil {
		return d, fmt.Errorf("the alert's dossier is damaged: %w", err)
	}
	return d, nil
}

func fingerprint(values ...any) string {
	encoded, _ := json.Marshal(values) // all of them came from JSON, or are plain
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
