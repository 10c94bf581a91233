package alert

import (
	"errors"
	"fmt"
	"testing"

	"stepwatch/internal/bench"
)

// sighting has a benchmark go from 1000 to a level, somewhere after one commit and up to another.
func sighting(benchmark string, good, bad int, after float64) Sighting {
	span := Span{commitAt(bad), commitAt(good).Hash, commitAt(bad).Hash}
	return Sighting{Cause: &Cause{Span: span}, Change: Change{
		Config: config, Measure: timeOf(benchmark), Verdict: bench.Regression, Noise: 0.01,
		Span: span, Change: bench.NewChange(1000, after),
	}}
}

func between(good, bad int) Range { return Range{commitAt(good).Hash, commitAt(bad).Hash} }

func paired(good, bad int, verdict bench.Verdict, benchmarks ...string) Measurement {
	m := Measurement{Head: commitAt(bad), Results: map[bench.Key]Result{}}
	m.Purpose, m.Config, m.Range = Confirm, config, between(good, bad)
	for _, name := range benchmarks {
		m.Keys = append(m.Keys, timeOf(name).Key)
		m.Results[timeOf(name).Key] = Result{bench.NewChange(500, 1000), verdict}
	}
	return m
}

func TestSteps(t *testing.T) {
	seen := func(blame Range, sightings ...Sighting) Observation {
		return Observation{Config: config, Blame: blame, Seen: sightings}
	}
	first, away, back := sighting("A", 10, 14, 1500), sighting("A", 10, 14, 1500), sighting("A", 10, 14, 1500)
	away.Gone, back.FixedBy = true, commitAt(20)
	var (
		gone      = seen(Range{}, away)
		fixed     = seen(between(10, 14), back)
		sharper   = seen(between(10, 14), sighting("A", 12, 14, 1600))
		slid      = seen(between(10, 18), sighting("A", 16, 18, 3000))
		joined    = Observation{Config: config, Blame: between(10, 14), Joined: []Sighting{sighting("B", 10, 14, 1200)}}
		relapsed  = Observation{Config: config, Blame: between(30, 32), Joined: []Sighting{sighting("A", 30, 32, 1500)}, Relapse: true}
		shown     = paired(10, 14, bench.Regression, "A")
		unchanged = paired(10, 14, bench.Unchanged, "A")
		vague     = paired(10, 14, bench.Inconclusive, "A")
		accept    = Judgement{State: Accepted}
		noise     = Judgement{State: Noise}
		reopen    = Judgement{State: Open}
		again     = Request{Purpose: Confirm}
	)
	foreign, broken, fruitless := unchanged, vague, vague
	foreign.Foreign, broken.Failed, fruitless.Purpose = true, true, Bisect
	bisected := fruitless
	bisected.Steps = []Culprit{{Reading: Reading{Span{commitAt(11), "c10", "c11"}, bench.NewChange(500, 950)}, Series: timeOf("A")}}
	profiled := paired(10, 11, bench.Regression, "A")
	profiled.Purpose = Profile
	acceptAsAtFirst := Judgement{State: Accepted, Saw: Sight{"c14", 1.5}}

	type steps = []Evidence
	for name, test := range map[string]struct {
		steps steps
		// want is the alert and its next experiment, or "refused".
		want string
	}{
		"raised":    {steps{}, "open c14 A ×1.5, confirm c10..c14"},
		"sharpened": {steps{sharper}, "open c14 A ×1.6, confirm c10..c14"},
		"withdrawn": {steps{gone}, "withdrawn c14 A ×1.5"},
		"recovered": {steps{fixed}, "recovered c14 A ×1.5 fixed c20"},
		"relapsed":  {steps{shown, bisected, fixed, relapsed}, "open c32 A ×1.5, confirm c30..c32"},

		"1: a judgement stays as it was seen":    {steps{accept, slid}, "accepted c14 A ×1.5"},
		"1: the history withdraws no judgement":  {steps{noise, gone}, "noise c14 A ×1.5"},
		"1: an alert that moved is not judged":   {steps{slid, acceptAsAtFirst}, "refused"},
		"1: an alert that grew is not judged":    {steps{seen(between(10, 14), sighting("A", 10, 14, 3000)), acceptAsAtFirst}, "refused"},
		"1: one that merely sharpened is":        {steps{sharper, acceptAsAtFirst}, "accepted c14 A ×1.6"},
		"1: a recovered alert is not accepted":   {steps{fixed, accept}, "refused"},
		"1: a withdrawn alert is not reopened":   {steps{gone, reopen}, "refused"},
		"1: a judged alert is not measured":      {steps{accept, again}, "refused"},
		"1: a late paired run lifts no judgment": {steps{accept, unchanged}, "accepted c14 A ×1.5"},
		"1: nobody clears an alert by hand":      {steps{Judgement{State: Machine}}, "refused"},

		"2: the paired figure stands":       {steps{shown, slid}, "open c14 A ×2.0, bisect c10..c14"},
		"2: the culprit stands":             {steps{shown, bisected, slid}, "open c11 A ×1.9, profile c10..c11"},
		"2: all is found":                   {steps{shown, bisected, profiled}, "open c11 A ×2.0"},
		"2: one commit needs no bisection":  {steps{paired(13, 14, bench.Regression, "A")}, "open c14 A ×2.0, profile c13..c14"},
		"2: a bisection is made once":       {steps{shown, fruitless}, "open c14 A ×2.0, profile c10..c14"},
		"2: confirmed is never withdrawn":   {steps{shown, gone}, "open c14 A ×2.0, bisect c10..c14"},
		"2: a late run undoes a withdrawal": {steps{gone, shown}, "open c14 A ×2.0, bisect c10..c14"},
		"2: a joiner is measured":           {steps{shown, bisected, joined}, "open c11 A,B ×1.9, confirm c10..c11"},
		"2: a joiner holds nothing open":    {steps{shown, bisected, joined, fixed}, "recovered c11 A,B ×1.9 fixed c20"},
		"2: an innocent joiner leaves": {
			steps{shown, bisected, joined, paired(10, 11, bench.Unchanged, "B")}, "open c11 A ×1.9, profile c10..c11"},
		"2: a run from before a relapse is void": {steps{fixed, relapsed, shown}, "open c32 A ×1.5, confirm c30..c32"},
		"2: a later run outranks an earlier":     {steps{shown, again, unchanged}, "machine c14 A ×1.5"},
		"2: a refuted culprit clears nothing": {
			steps{shown, bisected, again, paired(10, 11, bench.Unchanged, "A")}, "open c14 A ×1.5, confirm c10..c14"},

		"3: cleared":                        {steps{unchanged}, "machine c14 A ×1.5"},
		"3: not by a part of the range":     {steps{slid, paired(16, 18, bench.Unchanged, "A")}, "open c18 A ×3.0, confirm c10..c18"},
		"3: not by a run that was outgrown": {steps{slid, unchanged}, "open c18 A ×3.0, confirm c10..c18"},
		"3: not by some of its benchmarks":  {steps{joined, unchanged}, "open c14 A,B ×1.5, confirm c10..c14"},
		"3: not on another machine":         {steps{foreign}, "open c14 A ×1.5, confirm c10..c14"},
		"3: until its range grows":          {steps{unchanged, slid}, "open c18 A ×3.0, confirm c10..c18"},
		"3: until a benchmark joins":        {steps{unchanged, joined}, "open c14 A,B ×1.5, confirm c10..c14"},
		"3: while its estimate sharpens":    {steps{unchanged, sharper}, "machine c14 A ×1.6"},
		"3: not against a person":           {steps{unchanged, reopen, sharper}, "open c14 A ×1.6"},
		"3: unless they ask":                {steps{unchanged, reopen, again, unchanged}, "machine c14 A ×1.5"},

		"inconclusive is tried again": {steps{vague, vague}, "open c14 A ×1.5, confirm c10..c14"},
		"but not for ever":            {steps{vague, vague, vague}, "open c14 A ×1.5"},
		"unless it is asked for":      {steps{vague, vague, vague, again}, "open c14 A ×1.5, confirm c10..c14"},
		"a broken build is not":       {steps{broken}, "open c14 A ×1.5"},
	} {
		opening := Observation{Config: config, Blame: between(10, 14), Joined: []Sighting{first}}
		if got := after(append(steps{opening}, test.steps...)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func after(steps []Evidence) string {
	a := &Alert{State: Open, Verdict: bench.Regression}
	for _, evidence := range steps {
		outcome, err := Step(a, evidence)
		if errors.Is(err, ErrRefused) {
			return "refused"
		}
		a = outcome.Alert
	}
	needs := a.Needs()
	if len(needs) == 0 {
		return describe(a)
	}
	return fmt.Sprintf("%s, %s %s..%s", describe(a), needs[0].Purpose, needs[0].Good, needs[0].Bad)
}
