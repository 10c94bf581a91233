package detect

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
	"stepwatch/internal/testenv"
)

var autofiler = policy.Policy{Rules: config.Rules{Autofiler: true}}

func explained(s suite, options policy.Policy) string {
	return strings.Join(Explain(s.History, Detect(s.History, options), 0, options), "\n")
}

func TestExplain(t *testing.T) {
	for want, s := range map[string]suite{
		"Reported: regression at c30":        newSuite(1, 1, 60, 0.01).step(30, 1.2),
		"It was undone at c45":               newSuite(1, 1, 60, 0.01).scale(30, 45, 1.2),
		"may be the machine":                 newSuite(1, 8, 60, 0.01).step(30, 1.2),
		"at c30, is below the threshold":     newSuite(1, 1, 60, 0.002).step(30, 1.015),
		"over within a few runs":             newSuite(1, 1, 60, 0.003).scale(30, 37, 1.05),
		"One run cannot tell":                newSuite(1, 1, 60, 0.01).step(59, 2),
		"Bimodal: it flipped":                newSuite(1, 1, 99, 0.01).flip(0.3),
		"every result is 100 ns":             newSuite(1, 1, 20, 0),
		"takes at least 4 results":           newSuite(1, 1, 3, 0.1),
		"no earlier result":                  newSuite(1, 1, 1, 0),
		"it has none in the last 10 runs":    newSuite(1, 1, 30, 0.01).keep(0, func(run int) bool { return run < 20 }),
		"one changed run is enough":          suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 5, 6),
		"what the rest of the suite did":     newSuite(1, 9, 60, 0.01).onMachines(evenMix, false),
		"no run divides it into two levels.": newSuite(1, 1, 60, 0.001),
	} {
		if got := explained(s, policy.Policy{}); !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

// withMoments makes values that have exactly the given mean and sample variance.
func withMoments(mean, variance float64, count int) []float64 {
	values, paired := make([]float64, count), count/2*2
	for i := range values {
		values[i] = mean
		if i < paired {
			values[i] += float64(1-i%2*2) * math.Sqrt(variance*float64(count-1)/float64(paired))
		}
	}
	return values
}

func TestAutofilerReferenceTTests(t *testing.T) {
	file, err := os.Open(testenv.Shared(t, "reference/autofiler-t-tests.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) != 93 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for line, row := range rows[1:] {
		var v [9]float64
		for i := range v {
			if v[i], err = strconv.ParseFloat(row[i], 64); err != nil {
				t.Fatal(err)
			}
		}
		s := suiteOf(bench.MetricTime, bench.Nanoseconds, append(withMoments(v[0], v[1], int(v[2])), withMoments(v[3], v[4], int(v[5]))...)...)
		logic := Detect(s.History, autofiler).Series[0].logic
		test := logic[len(logic)-1]
		for i, got := range []float64{test.statistic(), test.critical(), test.relativeChange()} {
			if want := v[6+i]; !(math.Abs(got/want-1) < 1e-10) {
				t.Errorf("line %d: %s = %v, want %v", line+2, rows[0][6+i], got, want)
			}
		}
	}
}

func TestAutofilerRules(t *testing.T) {
	base := func() suite { return newSuite(1, 1, 100, 0.003) }
	for _, c := range []struct {
		suite  suite
		want   found
		phrase string
	}{
		{base().step(90, 1.2), found{{0, 90}}, "IsRegressionStdDev: passed"},
		{base().step(50, 0.8), found{{0, 50}}, "IsImprovementBase: passed"},
		{base().step(90, 1.04), nil, "IsRegressionBase: failed"},
		{base().step(0, 0.001).step(90, 1.2), nil, "IsRegressionBase: failed"},
		{base().step(97, 1.2), nil, "IsRegressionCheck: failed"},
		{base().scale(85, 87, 2).step(90, 1.1), nil, "IsRegressionWindowed: failed"},
		{base().scale(20, 21, 500).step(90, 0.9), nil, "IsImprovementStdDev: failed"},
		{base(), nil, "IsChangePoint: failed"},
	} {
		expectChanges(t, Detect(c.suite.History, autofiler), c.want)
		if got := explained(c.suite, autofiler); !strings.Contains(got, c.phrase) {
			t.Errorf("%q is missing from:\n%s", c.phrase, got)
		}
	}
}

func TestEdgeDetectorGatesNothing(t *testing.T) {
	for want, s := range map[bool]suite{
		true:  newSuite(1, 1, 100, 0.003).step(90, 1.2),
		false: newSuite(1, 1, 100, 0.003).step(90, 1.2).scale(86, 87, 1.3),
	} {
		result := Detect(s.History, autofiler)
		if expectChanges(t, result, found{{0, 90}}); result.Changes[0].Edge != want {
			t.Errorf("edge = %t, want %t", result.Changes[0].Edge, want)
		}
	}
}
