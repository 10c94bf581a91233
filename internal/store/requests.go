package store

import (
	"context"
	"encoding/json"

	"stepwatch/internal/bench"
)

// Request is what the gate needs, beside the results, to judge a pull request's run again.
type Request struct {
	// BaseBranch is empty for the main branch, and BaseCommit where that had no history.
	BaseBranch string `json:"base_branch,omitempty"`
	BaseCommit string `json:"base_commit,omitempty"`
	// Assumed says that the real base had no results, so that the branch's newest commit stood in for it.
	Assumed  bool            `json:"assumed,omitempty"`
	Failures []bench.Failure `json:"failures,omitempty"`
}

// encode gives the empty text for a nil request.
func (r *Request) encode() string {
	if r == nil {
		return ""
	}
	encoded, _ := json.Marshal(r) // it holds only text and a boolean
	return string(encoded)
}

// SetRequest notes how a pull request's run was judged.
func (p *Project) SetRequest(ctx context.Context, run int64, request *Request) error {
	const update = "UPDATE runs SET request = ? WHERE project = ? AND number = ?"
	_, err := p.store.Exec(ctx, update, request.encode(), Text(p.Name), run)
	return err
}

// PullRequests lists the last run of each pull request, the last to arrive first.
// If before is not 0, it leaves out the pull requests that have a run of that number or a later one.
func (p *Project) PullRequests(ctx context.Context, before int64, limit int) ([]RunHeader, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, err
	}
	condition := `number IN (SELECT max(number) FROM runs
		WHERE project = ? AND pull_request <> 0 AND NOT hidden GROUP BY pull_request)`
	args := []any{v.name}
	if before != 0 {
		condition, args = condition+" AND number < ?", append(args, before)
	}
	return v.selectRuns(ctx, condition+" ORDER BY number DESC LIMIT ?", append(args, limit)...)
}
