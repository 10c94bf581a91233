package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
)

const (
	// leastPatience is the time that a first run gets however small the budget is.
	leastPatience = 2 * time.Second
	// warmUpShare: a first pair that takes more than one part in this many of the budget is too dear to discard.
	warmUpShare = 10
)

// visit is the survey of one group on one side.
type visit struct {
	side  int
	group string
	cases []harness.Case
	// alone says that it worked only once nothing else ran.
	alone bool
}

var (
	errHang      = errors.New("it hangs, or needs a larger budget")
	errUnreached = errors.New("the budget ran out before it had run at all")
)

// survey runs everything once on both sides, which warms it up and tells what cases there are.
func (x *experiment) survey(ctx context.Context, in layouts) error {
	defer x.sides[1].engine.ticking(x.title + "warming up")()
	visits := x.planVisits()
	var surveying errgroup.Group
	surveying.SetLimit(lanesFor(x.sides[1]))
	for i, v := range visits {
		surveying.Go(func() error {
			if i >= len(x.sides) && time.Since(x.started) > max(x.budget, leastPatience) {
				v.cases = []harness.Case{{Name: v.group, Group: v.group, Err: errUnreached}}
			} else {
				v.cases = x.surveyGroup(ctx, in, v)
			}
			return nil
		})
	}
	_ = surveying.Wait()
	for _, v := range visits {
		failed := slices.IndexFunc(v.cases, func(c harness.Case) bool { return c.Err != nil })
		switch {
		case failed < 0:
		case ctx.Err() != nil || x.sides[v.side].driver == nil:
			return v.cases[failed].Err
		case lanesFor(x.sides[1]) > 1 && mayBeCollision(v.cases[failed].Err):
			v.cases, v.alone = x.surveyGroup(ctx, in, v), true
		}
	}
	x.makeStations(visits)
	return context.Cause(ctx)
}

// mayBeCollision reports whether a run may have failed only because another had its port or its file.
func mayBeCollision(err error) bool { return !errors.Is(err, errHang) && !errors.Is(err, errUnreached) }

// surveyAlone is for one side, which is then both.
func (x *experiment) surveyAlone(ctx context.Context) error {
	x.identical, x.started = true, time.Now()
	return x.inLayout(ctx, 0, x.survey)
}

func (x *experiment) planVisits() []*visit {
	if x.sides[1].driver == nil {
		if x.identical {
			return []*visit{{side: 1}}
		}
		first := rand.IntN(2)
		return []*visit{{side: first}, {side: 1 - first}}
	}
	sought := map[string]bool{}
	for _, measure := range x.only {
		sought[x.groups[measure.Benchmark]] = true
	}
	var visits []*visit
	// The sides are a group apart, so that no group runs twice at once.
	for at := range max(len(x.sides[0].groups), len(x.sides[1].groups)) + 1 {
		for side, place := range []int{at - 1, at} {
			groups := x.sides[side].groups
			needed := place >= 0 && place < len(groups) && (side == 1 || !x.identical)
			if needed && (len(x.only) == 0 || sought[groups[place]]) {
				visits = append(visits, &visit{side: side, group: groups[place]})
			}
		}
	}
	return visits
}

// surveyGroup may take the whole budget. A failure of the group is that of a case with its name.
func (x *experiment) surveyGroup(ctx context.Context, in layouts, v *visit) []harness.Case {
	b := x.sides[v.side]
	limited, cancel := context.WithTimeoutCause(ctx, max(x.budget, leastPatience), errBudget)
	defer cancel()
	cases, err := in.sides[v.side].Survey(limited, v.group)
	if err != nil && context.Cause(limited) == errBudget {
		err = fmt.Errorf("%s did not end within the budget of %s: %w", cmp.Or(v.group, "one process"), x.budget, errHang)
	}
	if err != nil {
		cases = []harness.Case{{Name: v.group, Group: v.group, Err: err}}
	}
	for i := range cases {
		cases[i].Err = b.blame(ctx, StepRun, cases[i].Err)
	}
	return cases
}

// makeStations pairs the sides' cases by name. One that a side lacks gets a station with no results there.
func (x *experiment) makeStations(visits []*visit) {
	var names []string
	found := map[string]*[2]harness.Case{}
	surveyed := map[string]*[2][]bench.Result{}
	alone := map[string]bool{}
	for _, b := range x.sides {
		b.surveyed = nil
	}
	for _, v := range visits {
		b := x.sides[v.side]
		b.surveyed = append(b.surveyed, v.cases...)
		for _, c := range v.cases {
			if c.Err != nil {
				x.failCase(c.Name, b, c.Err)
				continue
			}
			all := c.Results
			c.Results = x.wanted(b, all)
			if len(c.Results) == 0 {
				continue
			}
			if found[c.Name] == nil {
				found[c.Name] = &[2]harness.Case{}
				surveyed[c.Name] = &[2][]bench.Result{}
				names = append(names, c.Name)
			}
			found[c.Name][v.side] = c
			surveyed[c.Name][v.side] = all
			alone[c.Name] = alone[c.Name] || v.alone
		}
	}
	for _, name := range names {
		cases := found[name]
		if x.identical {
			cases[0] = cases[1]
		}
		if len(cases[1].Results) == 0 && x.failedWith(name) {
			continue // it has not vanished
		}
		s := newStation(cases[0], cases[1])
		s.alone = s.alone || alone[name]
		s.surveyed = *surveyed[name]
		x.stations = append(x.stations, s)
	}
}

func (x *experiment) failedWith(name string) bool {
	return slices.ContainsFunc(x.failures, func(failure bench.Failure) bool {
		rest, within := strings.CutPrefix(name, failure.Benchmark)
		return within && (rest == "" || strings.ContainsAny(rest[:1], "/.: "))
	})
}

// surveyCounts reports whether the survey was a run like any other, and too dear to discard.
func (x *experiment) surveyCounts() bool {
	return x.sides[1].driver == nil && time.Since(x.started) > x.budget/warmUpShare
}
