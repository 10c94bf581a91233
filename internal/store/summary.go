package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

// Summary is the state of one series of the main branch, which recording keeps up to date.
type Summary struct {
	Config bench.Config `json:"config"`
	bench.Measure
	// Value is the newest, and Time the date of its commit.
	Value float64   `json:"value"`
	Time  time.Time `json:"time,omitzero"`
	// Noise is the relative spread from run to run.
	Noise  bench.Optional `json:"noise"`
	Change *LatestChange  `json:"change,omitempty"`
}

// LatestChange is the newest change of a series.
type LatestChange struct {
	Commit  string         `json:"commit"`
	Time    time.Time      `json:"time,omitzero"`
	Ratio   bench.Optional `json:"ratio"`
	Verdict bench.Verdict  `json:"verdict"`
}

// summaryRow is a Summary as stored: all of a configuration's are one gob, since each run rewrites them all.
type summaryRow struct {
	Series       int
	Value, Noise float64
	Time         time.Time
	Change       *LatestChange
}

func (r summaryRow) summary(config bench.Config, c *catalog) Summary {
	return Summary{config, c.shown[r.Series], r.Value, r.Time, bench.Optional(r.Noise), r.Change}
}

// SeriesOrder is an order of search results.
type SeriesOrder string

// The orders. All but the first put the greatest first.
const (
	ByName         SeriesOrder = "name"
	ByNoise        SeriesOrder = "noise"
	ByChangeSize   SeriesOrder = "change"
	ByChangeRecent SeriesOrder = "recent"
)

// SeriesQuery picks series; its zero value picks all, by name.
type SeriesQuery struct {
	// Words must each occur in the benchmark's name, the metric or the configuration, in any letter case.
	Words  string
	Config *bench.Config
	// Match is any further test.
	Match         func(*Summary) bool
	Order         SeriesOrder
	Offset, Limit int
}

// Search returns one page of the main branch's series, and how many match in all.
func (p *Project) Search(ctx context.Context, query SeriesQuery) (page []Summary, total int, err error) {
	type stamp struct {
		config   bench.Config
		revision int64
	}
	stamps, err := All(ctx, p.store, func(row Scanner, s *stamp) error { return row.Scan(&s.config, &s.revision) },
		"SELECT config, revision FROM summaries WHERE project = ?", Text(p.Name))
	if err != nil {
		return nil, 0, err
	}
	v, c, err := p.open(ctx)
	if err != nil {
		return nil, 0, err
	}
	var found []hit
	for _, stamp := range stamps {
		if query.Config != nil && *query.Config != stamp.config {
			continue
		}
		rows, err := v.summaries.get(stamp.config, stamp.revision, func() ([]summaryRow, error) { return v.readSummaries(ctx, stamp.config) })
		if err != nil {
			return nil, 0, err
		}
		found = query.collect(found, stamp.config, rows, c)
	}
	slices.SortFunc(found, func(a, b hit) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.config, b.config))
	})
	total, found = len(found), found[min(max(query.Offset, 0), len(found)):]
	if query.Limit > 0 {
		found = found[:min(query.Limit, len(found))]
	}
	page = make([]Summary, len(found))
	for i, hit := range found {
		page[i] = hit.row.summary(hit.config, c)
	}
	return page, total, nil
}

type hit struct {
	weight float64
	rank   int
	config bench.Config
	row    *summaryRow
}

func (q SeriesQuery) collect(found []hit, config bench.Config, rows []summaryRow, c *catalog) []hit {
	title, index := strings.ToLower(config.Title()), c.index()
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(q.Words)), func(word string) bool { return strings.Contains(title, word) })
	var summary Summary
	for i := range rows {
		row := &rows[i]
		if row.Series >= len(c.series) || c.series[row.Series] != row.Series ||
			slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(index.text[row.Series], word) }) {
			continue
		}
		if q.Match != nil {
			if summary = row.summary(config, c); !q.Match(&summary) {
				continue
			}
		}
		found = append(found, hit{q.Order.weight(row), index.rank[row.Series], config, row})
	}
	return found
}

func (o SeriesOrder) weight(row *summaryRow) float64 {
	switch {
	case o == ByNoise && finite(row.Noise):
		return row.Noise
	case o == ByChangeSize && row.Change != nil && row.Change.Ratio > 0:
		return math.Abs(math.Log(float64(row.Change.Ratio)))
	case o == ByChangeSize && row.Change != nil: // to or from zero
		return math.Inf(1)
	case o == ByChangeRecent && row.Change != nil:
		return float64(row.Change.Time.Unix())
	}
	return math.Inf(-1)
}

// searchIndex has each measure's words in lower case, and its place in the order of names.
type searchIndex struct {
	text []string
	rank []int
}

func newSearchIndex(measures []bench.Measure) searchIndex {
	index := searchIndex{make([]string, len(measures)), make([]int, len(measures))}
	order := make([]int, len(measures))
	for i, m := range measures {
		order[i], index.text[i] = i, strings.ToLower(m.Benchmark+"\n"+m.Metric+"\n"+m.Class)
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(index.text[a], index.text[b]) })
	for rank, i := range order {
		index.rank[i] = rank
	}
	return index
}

func (v *view) readSummaries(ctx context.Context, config bench.Config) ([]summaryRow, error) {
	var data []byte
	err := v.q.QueryRow(ctx, "SELECT data FROM summaries WHERE project = ? AND config = ?", v.name, string(config)).Scan(&data)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	var rows []summaryRow
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&rows) != nil {
		return nil, v.q.explain(errDamaged)
	}
	return rows, nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
