package store

import (
	"cmp"
	"context"
	"math"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/format/continuity"
)

// catalog is a project's measures by number, with its renames applied.
type catalog struct {
	recorded []bench.Measure
	numbers  map[bench.Key]int
	renames  []Rename
	// current maps a former name to today's.
	current map[string]string
	// series maps a measure to the number of its series: the lowest of those that renames have joined.
	series []int
	// shown holds today's name and description of each measure's series.
	shown []bench.Measure
	// seriesOf finds a series by today's key.
	seriesOf map[bench.Key]int
	// continued maps the key of a measure that an earlier version or another tool named to that of its series.
	continued map[bench.Key]bench.Key
	// conversions holds those of the measures whose values are not in their series' unit.
	conversions map[int]continuity.Conversion
}

func (v *view) readCatalog(ctx context.Context) (*catalog, error) {
	return v.catalog.get(struct{}{}, v.measuresRevision, func() (*catalog, error) {
		measures, err := All(ctx, v.q, func(row Scanner, m *bench.Measure) error {
			var higher bool
			err := row.Scan(&m.Benchmark, &m.Metric, (*string)(&m.Unit), &higher, &m.Class, &m.Harness)
			if higher {
				m.Better = bench.Higher
			}
			return err
		}, "SELECT benchmark, metric, unit, higher, class, harness FROM measures WHERE project = ? ORDER BY number", v.name)
		if err != nil {
			return nil, err
		}
		renames, err := All(ctx, v.q, func(row Scanner, r *Rename) error { return row.Scan(&r.Old, &r.New) },
			"SELECT old_name, new_name FROM renames WHERE project = ? ORDER BY number", v.name)
		return newCatalog(measures, renames), err
	})
}

// catalogIn is readCatalog for a transaction's view. It takes what readers have cached, if that is current.
func (p *Project) catalogIn(ctx context.Context, v *view) (*catalog, error) {
	if shared, ok := p.store.projects.Load(v.name); ok {
		if c, current := shared.(*projectCache).catalog.peek(struct{}{}, v.measuresRevision); current {
			return c, nil
		}
	}
	return v.readCatalog(ctx)
}

func newCatalog(measures []bench.Measure, renames []Rename) *catalog {
	c := &catalog{
		recorded: measures, renames: renames, numbers: make(map[bench.Key]int, len(measures)),
		current: currentNames(renames), series: make([]int, len(measures)), shown: measures,
	}
	for number, measure := range measures {
		c.numbers[measure.Key], c.series[number] = number, number
	}
	rebased := c.findContinuations()
	c.seriesOf = c.numbers
	if len(renames) == 0 && len(c.continued) == 0 {
		return c
	}
	c.shown, c.seriesOf = slices.Clone(rebased), make(map[bench.Key]int, len(measures))
	for number, measure := range measures {
		key := c.currentKey(measure.Key)
		if own, ok := c.numbers[key]; ok {
			c.shown[number] = measures[own]
		}
		c.shown[number].Key = key
		if first, ok := c.seriesOf[key]; ok {
			c.series[number] = first
		} else {
			c.seriesOf[key] = number
		}
	}
	return c
}

// findContinuations returns the measures as they would be read today. No stored result
// changes, so that a database, an export and a data branch all carry over alike.
func (c *catalog) findContinuations() []bench.Measure {
	c.continued, c.conversions = map[bench.Key]bench.Key{}, map[int]continuity.Conversion{}
	rebased := c.recorded
	for number, measure := range c.recorded {
		today, conversion := continuity.Rebase(measure)
		if today.Key == measure.Key {
			continue
		}
		if len(c.continued) == 0 {
			rebased = slices.Clone(c.recorded)
		}
		rebased[number], c.continued[measure.Key] = today, today.Key
		if !conversion.Identity() {
			c.conversions[number] = conversion
		}
	}
	completed := continuity.Complete(rebased)
	for number, measure := range rebased {
		key, partial := completed[measure.Key]
		_, renamed := c.current[measure.Benchmark] // the user's word outranks a match
		if partial && !renamed && c.current[key.Benchmark] != measure.Benchmark {
			c.continued[c.recorded[number].Key] = key
		}
	}
	return rebased
}

// convert brings a point into the unit of its series.
func (c *catalog) convert(p *point) {
	if len(c.conversions) == 0 {
		return
	}
	conversion, converts := c.conversions[p.measure]
	if !converts {
		return
	}
	for i, sample := range p.samples {
		p.samples[i] = conversion.Apply(sample)
	}
	p.value, p.err = conversion.Apply(p.value), float32(min(conversion.Spread(p.value, float64(p.err)), math.MaxFloat32))
}

func currentNames(renames []Rename) map[string]string {
	current, former := map[string]string{}, map[string][]string{}
	for _, rename := range renames {
		moved := append(former[rename.Old], rename.Old)
		delete(former, rename.Old)
		for _, name := range moved {
			if current[name] = rename.New; name != rename.New {
				former[rename.New] = append(former[rename.New], name)
			}
		}
	}
	return current
}

func (c *catalog) currentKey(key bench.Key) bench.Key {
	key = cmp.Or(c.continued[key], key)
	if name, renamed := c.current[key.Benchmark]; renamed {
		key.Benchmark = name
	}
	return key
}

// CurrentKeys returns a function that applies the project's renames to a key.
func (p *Project) CurrentKeys(ctx context.Context) (func(bench.Key) bench.Key, error) {
	_, c, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	return func(key bench.Key) bench.Key { return c.currentKey(cleanKey(key)) }, nil
}

// open starts a read outside any transaction.
func (p *Project) open(ctx context.Context) (*view, *catalog, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, nil, err
	}
	c, err := v.readCatalog(ctx)
	return v, c, err
}

func cleanKey(key bench.Key) bench.Key {
	return bench.Key{Benchmark: Text(key.Benchmark), Metric: Text(key.Metric), Unit: bench.Unit(Text(string(key.Unit)))}
}

// rebaseAlert gives the levels in an alert the unit that their series has today, so that the two can be compared.
func rebaseAlert(a *alert.Alert) {
	rebase := func(change *alert.Change) {
		var conversion continuity.Conversion
		change.Measure, conversion = continuity.Rebase(change.Measure)
		change.Before, change.After = conversion.Apply(change.Before), conversion.Apply(change.After)
		for _, reading := range []*alert.Reading{change.History, change.Paired} {
			if reading != nil {
				reading.Before, reading.After = conversion.Apply(reading.Before), conversion.Apply(reading.After)
			}
		}
	}
	rebase(&a.Lead)
	for _, changes := range [][]alert.Change{a.Changes, a.Past} {
		for i := range changes {
			rebase(&changes[i])
		}
	}
}
