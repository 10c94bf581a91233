package lab

import (
	"context"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/store"
)

// The detector is run after every commit, and so gets many chances to be wrong. These make it show its case.
const (
	probation, sureRuns = 5, 3
	// farthestMove is by how many results an estimate may move and be the same change.
	farthestMove = 10
)

// reconciler brings alerts into line with a window of one configuration. The
// detector's changes are worked out afresh each time, so each stored change
// first claims its counterpart, and only what nothing claims is new.
type reconciler struct {
	*window
	recordedCommit string
	currentKey     func(bench.Key) bench.Key
	seriesOf       map[bench.Key]int
	claimed        []bool // by index in found.Changes
	recoveries     map[*detect.Change]bool
	alerts         []*tracked
	keys           map[string]bool // of all alerts
}

// tracked is an alert while it is reconciled.
type tracked struct {
	*alert.Alert
	// was is the alert as stored, without its changes.
	was alert.Alert
	// members has an entry for each of Changes in this configuration, and past for each of Past.
	members, past []*member
	// elsewhere has the changes in other configurations.
	elsewhere []alert.Change
	// groups are the detector's groups that its members are in.
	groups     map[int]bool
	relapsed   bool
	mergedInto int64
}

// member is a stored change and where it stands in the window.
type member struct {
	alert.Change
	series int // or -1
	run    int // negative if it lies before the window
	found  *detect.Change
	// gone says that the history no longer shows it.
	gone bool
}

func newReconciler(w *window, recordedCommit string, currentKey func(bench.Key) bench.Key) *reconciler {
	r := &reconciler{window: w, recordedCommit: recordedCommit, currentKey: currentKey, keys: map[string]bool{}, recoveries: map[*detect.Change]bool{},
		seriesOf: make(map[bench.Key]int, len(w.history.Series)), claimed: make([]bool, len(w.found.Changes))}
	for i := range w.history.Series {
		r.seriesOf[w.history.Series[i].Key] = i
	}
	return r
}

func (r *reconciler) run(ctx context.Context, alerts *store.AlertTx) ([]AlertNews, error) {
	if err := r.load(ctx, alerts); err != nil {
		return nil, err
	}
	for _, fits := range []func(*member, *detect.Change) bool{r.overlaps, r.moved} {
		for _, stored := range r.alerts {
			for _, m := range slices.Concat(stored.members, stored.past) {
				r.match(m, func(m *member, c *detect.Change) bool {
					return fits(m, c) && (stored.State != alert.Withdrawn || r.isSolid(c))
				})
			}
		}
	}
	for _, stored := range r.alerts {
		r.follow(stored)
	}
	for _, stored := range r.alerts {
		for _, m := range stored.members { // an improvement that has turned out to be a recovery
			m.gone = m.gone || r.recoveries[m.found]
		}
	}
	for _, stored := range slices.Backward(r.alerts) {
		r.merge(stored)
	}
	for group := range r.found.Groups {
		r.raise(group, bench.Regression)
		r.raise(group, bench.Improvement)
	}
	return r.save(ctx, alerts)
}

func (r *reconciler) save(ctx context.Context, alerts *store.AlertTx) ([]AlertNews, error) {
	news := []AlertNews{}
	for _, stored := range r.alerts {
		if len(stored.members) == 0 {
			continue
		}
		event := r.conclude(stored)
		if err := alerts.Save(ctx, stored.Alert, event); err != nil {
			return nil, err
		}
		if event != nil {
			stored.Changes, stored.Past = nil, nil
			event.Revision, event.Time = stored.Revision, stored.Updated
			news = append(news, AlertNews{*event, *stored.Alert})
		}
	}
	return news, nil
}

// load reads the alerts that are open or that the window reaches, oldest first.
func (r *reconciler) load(ctx context.Context, alerts *store.AlertTx) error {
	all, err := alerts.List(ctx, store.AlertFilter{})
	if err != nil {
		return err
	}
	for _, listed := range slices.Backward(all) {
		r.keys[listed.Key] = true
		reached := r.start == 0 || r.locate(listed.Commit) > -windowEdge || listed.FixedBy.Hash != "" && r.locate(listed.FixedBy) >= 0
		if !reached && (listed.State != alert.Open || !slices.Contains(listed.Configs, r.timeline.Config)) {
			continue
		}
		stored, err := alerts.Get(ctx, listed.Number)
		if err != nil {
			return err
		}
		t := &tracked{Alert: stored, was: listed, groups: map[int]bool{}}
		stored.Lead.Key = r.currentKey(stored.Lead.Key)
		t.members, t.elsewhere = r.asMembers(stored.Changes)
		t.past, _ = r.asMembers(stored.Past)
		r.alerts = append(r.alerts, t)
	}
	last := map[alert.State]int{alert.Withdrawn: 1} // these get only what no other claims
	slices.SortStableFunc(r.alerts, func(a, b *tracked) int { return last[a.State] - last[b.State] })
	return nil
}

// asMembers makes members of the changes in this configuration.
func (r *reconciler) asMembers(changes []alert.Change) (members []*member, elsewhere []alert.Change) {
	for _, change := range changes {
		if change.Key = r.currentKey(change.Key); change.Config != r.timeline.Config {
			elsewhere = append(elsewhere, change)
			continue
		}
		m := &member{Change: change, series: -1, run: r.locate(change.Commit)}
		if good := r.timeline.Index(change.Good); good >= 0 && r.timeline.Index(change.Commit.Hash) < 0 {
			m.run = good + 1 - r.start // its own commit was hidden or removed
		}
		if series, ok := r.seriesOf[change.Key]; ok {
			m.series = series
		}
		members = append(members, m)
	}
	return members, elsewhere
}

// match gives a member the nearest unclaimed change of its series that fits.
func (r *reconciler) match(m *member, fits func(*member, *detect.Change) bool) {
	if m.found != nil || m.series < 0 {
		return
	}
	best, least := -1, 0
	for _, index := range r.found.Series[m.series].Changes {
		c := &r.found.Changes[index]
		distance := max(c.Run-m.run, m.run-c.Run)
		if !r.claimed[index] && c.Verdict == m.Verdict && fits(m, c) && (best < 0 || distance < least) {
			best, least = index, distance
		}
	}
	if best >= 0 {
		m.found, r.claimed[best] = &r.found.Changes[best], true
	}
}

// overlaps reports whether a change has a candidate commit in common with a member.
func (r *reconciler) overlaps(m *member, c *detect.Change) bool {
	base, head := r.bounds(m.Span, m.run)
	return c.Base < head && base < c.Head
}

// moved reports whether a change near a member leaves the same level, with no other change between them.
func (r *reconciler) moved(m *member, c *detect.Change) bool {
	series := &r.history.Series[m.series]
	distance := series.Search(c.Run) - series.Search(m.run)
	return max(distance, -distance) <= farthestMove && c.From <= m.run && m.run <= c.To &&
		m.FixedBy.Hash == "" && r.timeline.Index(m.Commit.Hash) >= 0 && m.share(c.Before) < 0.5
}

// bounds places a span whose commit is at run: its cause is after base, up to head.
func (r *reconciler) bounds(span alert.Span, run int) (base, head int) {
	if base = run - 1; r.timeline.Index(span.Good) >= 0 {
		base = min(base, r.place(span.Good))
	}
	if head = run; r.timeline.Index(span.Bad) >= 0 {
		head = max(head, r.place(span.Bad))
	}
	return base, head
}

// share says how much of a member's step a value has: 0 at the old level, 1 at the new.
func (m *member) share(value float64) float64 { return (value - m.Before) / (m.After - m.Before) }

// describe takes a member's figures from its change.
func (r *reconciler) describe(m *member) {
	c, summary := m.found, &r.found.Series[m.series]
	m.Config, m.Measure, m.Verdict = r.timeline.Config, r.history.Series[m.series].Measure, c.Verdict
	m.Span, m.run, m.LastSeen = r.span(c.Base, c.Run, c.Head), c.Run, r.newest()
	m.Before, m.After, m.Ratio, m.Low, m.High, m.Noise = c.Before, c.After, c.Ratio, c.Low, c.High, summary.Noise
	m.Convincing = m.Convincing || alert.Convincing(r.found, c, r.ageOf(m))
}

func (r *reconciler) newest() string { return r.history.Runs[len(r.history.Runs)-1].Commit.Hash }

// age counts the commits since one; it is large for one that has left the history.
func (r *reconciler) age(hash string) int { return len(r.history.Runs) - 1 - r.place(hash) }

func (r *reconciler) ageOf(m *member) int {
	if m.RevealedBy == "" {
		return 0
	}
	return r.age(m.RevealedBy)
}
