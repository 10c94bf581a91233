package lab

import (
	"context"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/store"
)

// plainClarity is how many times its series' noise a change must be to fail the gate at a later commit.
// In replays of real histories, most changes above it lasted, and most below it did not.
const plainClarity = 2.5

// alerted is what the alerts say about a recorded commit.
type alerted struct {
	// changes are those of open alerts that the commit caused, revealed or made convincing.
	changes []RecordedChange
	// settled has the series in which an alert already accounts for the commit's own move.
	settled map[bench.Key]bool
}

// collectAlerted lets each regression fail the gate once: at its own commit
// if it stood out there, and else, if it is plain, at the commit that makes its alert convincing.
func (r *recording) collectAlerted(ctx context.Context, w *window) (alerted, error) {
	found, hash := alerted{settled: map[bench.Key]bool{}}, r.run.Commit.Hash
	numbers, err := r.project.AlertsAt(ctx, hash)
	if err != nil {
		return found, err
	}
	for _, number := range numbers {
		stored, err := r.project.Alert(ctx, number)
		if err != nil {
			return found, err
		}
		if stored.State == alert.Withdrawn {
			continue
		}
		changes := stored.ChangesIn(r.run.Config)
		var excuse Excuse
		if stored.ConvincedBy == hash && stored.Verdict == bench.Regression {
			if excuse, err = r.excuseOf(ctx, w, changes); err != nil {
				return found, err
			}
		}
		for _, change := range changes {
			own := change.Commit.Hash == hash || change.Estimate().Commit.Hash == hash
			fixed := change.FixedBy.Hash
			if own || fixed == hash && change.Verdict == bench.Regression {
				found.settled[change.Key] = true
			}
			switch {
			case stored.State != alert.Open || fixed != "":
			case own:
				found.changes = append(found.changes, RecordedChange{Change: change, Alert: number})
			case stored.ConvincedBy == hash && change.Clarity() >= plainClarity:
				found.changes = append(found.changes, RecordedChange{Change: change, Alert: number, Excuse: excuse})
			case stored.ConvincedBy == hash || change.RevealedBy == hash:
				found.changes = append(found.changes, RecordedChange{Change: change, Alert: number, Tentative: true})
			}
		}
	}
	return found, nil
}

// excuseOf judges again the commits that may have caused an alert's changes, to
// learn whether one of them failed the gate.
func (r *recording) excuseOf(ctx context.Context, w *window, changes []alert.Change) (Excuse, error) {
	const nearby = 2 // commits on each side of the likeliest; a change that stood out is placed more sharply than that
	if len(changes) == 0 {
		return "", nil
	}
	gated := map[bench.Key]bool{}
	for _, change := range changes {
		gated[change.Key] = r.policy.For(change.Key).Gated()
	}
	lead := changes[0].Estimate()
	likeliest := w.locate(lead.Commit)
	first := max(0, likeliest-nearby, w.place(lead.Good)+1)
	last := min(likeliest+nearby, max(likeliest, w.place(lead.Bad)), w.place(r.run.Commit.Hash)-1)
	for before := first; before <= last; before++ {
		run, err := r.project.At(ctx, store.Point{Config: r.run.Config, Commit: w.history.Runs[before].Commit.Hash})
		if err != nil {
			return "", err
		}
		for i, j := range detect.JudgeRun(w.history, before, run, r.policy) {
			if j.Verdict == bench.Regression && !j.Tentative && gated[run.Results[i].Key] {
				return FailedBefore, nil
			}
		}
	}
	return "", nil
}
