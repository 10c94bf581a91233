package measure

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
)

// simulatedHistory measures commits named by their numbers, with the real statistics and made-up noise.
type simulatedHistory struct {
	random *rand.Rand
	level  func(commit int) float64
	broken []int
	// misleadAt is the number of the comparison that comes out the wrong way.
	misleadAt, asked int
	// interruptAt is the number of the first comparison that is not made.
	interruptAt int
	built       map[string]bool
}

func (h *simulatedHistory) isBuilt(commit string) bool { return h.built[commit] }

func (h *simulatedHistory) measure(_ context.Context, q question) (*compare.Comparison, error) {
	var levels [2]float64
	for i, commit := range []string{q.base, q.head} {
		number, _ := strconv.Atoi(commit)
		if h.built[commit] = true; slices.Contains(h.broken, number) {
			return nil, unusable{Skipped{Commit: commit}, errors.New("broken")}
		}
		levels[i] = h.level(number)
	}
	if h.asked++; h.asked == h.misleadAt {
		levels[1] = map[bool]float64{true: levels[0] * 1.05, false: levels[0]}[levels[0] == levels[1]]
	}
	if h.interruptAt > 0 && h.asked >= h.interruptAt {
		return nil, context.Canceled
	}
	judge := compare.NewSequential(q.policy, true)
	sample := func(level float64) []bench.Result {
		return []bench.Result{commandResult("case", bench.MetricTime, bench.Nanoseconds, int64(1e7*level*(1+0.015*h.random.NormFloat64())))}
	}
	for pairs := 0; pairs == 0 || len(judge.Open()) > 0 && (q.maxPairs == 0 || pairs < q.maxPairs); pairs++ {
		judge.Add(sample(levels[0]), sample(levels[1]))
	}
	return &judge.Finish().Comparisons[0], nil
}

func stepsAt(commits ...int) func(int) float64 {
	return func(commit int) float64 {
		level := 1.0
		for _, step := range commits {
			if commit >= step {
				level *= 1.05
			}
		}
		return level
	}
}

// find searches commits 0 to 64.
func (h *simulatedHistory) find(t *testing.T, seed int) (culprits []int, steps []Change) {
	t.Helper()
	h.random, h.built = rand.New(rand.NewPCG(uint64(seed), 1)), map[string]bool{}
	var line []string
	for number := range 65 {
		line = append(line, strconv.Itoa(number))
	}
	total, _ := h.measure(t.Context(), question{base: "0", head: "64"})
	s := &search{measurer: h, total: *total}
	if err := s.explore(t.Context(), line, *total); err != nil {
		t.Fatal(err)
	}
	for _, step := range s.steps {
		number, _ := strconv.Atoi(step.Commit.Hash)
		culprits = append(culprits, number)
	}
	slices.Sort(culprits)
	return culprits, s.steps
}

func TestSearchFindsAStepAnywhereInTenBuilds(t *testing.T) {
	for culprit := 1; culprit <= 64; culprit++ {
		h := &simulatedHistory{level: stepsAt(culprit)}
		if found, _ := h.find(t, culprit); !slices.Equal(found, []int{culprit}) || len(h.built) > 10 {
			t.Errorf("step at %d: found %v with %d builds", culprit, found, len(h.built))
		}
	}
}

func TestSearchSurvivesAnyOneMisleadingComparison(t *testing.T) {
	for _, culprit := range []int{7, 32, 45} {
		for at := 2; at <= 13; at++ {
			h := &simulatedHistory{level: stepsAt(culprit), misleadAt: at}
			if found, steps := h.find(t, at); !slices.Equal(found, []int{culprit}) || len(steps[0].Candidates) > 0 {
				t.Errorf("step at %d, misled in comparison %d: found %v", culprit, at, found)
			}
		}
	}
}

func TestSearchSeesPastACommitUnlikeItsNeighbours(t *testing.T) {
	for culprit, odd := range map[int]float64{50: 1.05, 10: 1} {
		h := &simulatedHistory{level: func(commit int) float64 {
			if commit == 32 {
				return odd
			}
			return stepsAt(culprit)(commit)
		}}
		if found, _ := h.find(t, 1); !slices.Equal(found, []int{culprit}) {
			t.Errorf("step at %d: found %v", culprit, found)
		}
	}
}

func TestSearchReportsBothSteps(t *testing.T) {
	for _, want := range [][]int{{10, 50}, {3, 9}, {40, 41}, {1, 64}} {
		if found, _ := (&simulatedHistory{level: stepsAt(want...)}).find(t, 1); !slices.Equal(found, want) {
			t.Errorf("found %v, want %v", found, want)
		}
	}
}

func TestSearchGoesRoundBrokenCommits(t *testing.T) {
	found, steps := (&simulatedHistory{level: stepsAt(20), broken: []int{32, 31, 33, 16, 21}}).find(t, 1)
	if !slices.Equal(found, []int{20}) || len(steps[0].Candidates) > 0 {
		t.Errorf("found %v", found)
	}
	_, steps = (&simulatedHistory{level: stepsAt(20), broken: []int{19, 20}}).find(t, 1)
	if len(steps) != 1 || !slices.Equal(steps[0].Candidates, []string{"19", "20", "21"}) {
		t.Errorf("behind broken commits: %+v", steps)
	}
}

func TestSearchBlamesNoCommitForAGradualChange(t *testing.T) {
	h := &simulatedHistory{level: func(commit int) float64 { return 1 + 0.002*float64(commit) }}
	if found, _ := h.find(t, 1); len(found) > 0 || len(h.built) > 30 {
		t.Errorf("found %v with %d builds", found, len(h.built))
	}
}

func TestCoarseToFine(t *testing.T) {
	if got := coarseToFine(9); !slices.Equal(got, []int{8, 0, 4, 6, 2, 7, 5, 3, 1}) {
		t.Error(got)
	}
	for count := range 40 {
		got := slices.Sorted(slices.Values(coarseToFine(count)))
		if len(slices.Compact(got)) != count || count > 0 && got[count-1] != count-1 {
			t.Errorf("%d commits: %v", count, got)
		}
	}
}

func TestAnInterruptedSearchLeavesARangeThatHoldsTheCulprit(t *testing.T) {
	var line []string
	for number := range 65 {
		line = append(line, strconv.Itoa(number))
	}
	for at := 2; at < 12; at++ {
		h := &simulatedHistory{level: stepsAt(37), interruptAt: at, built: map[string]bool{}}
		h.random = rand.New(rand.NewPCG(uint64(at), 1))
		total, _ := h.measure(t.Context(), question{base: "0", head: "64"})
		s := &search{measurer: h, total: *total, line: line}
		err := s.explore(t.Context(), line, *total)
		left := s.left()[1:]
		if !errors.Is(err, context.Canceled) || !slices.Contains(left, "37") || len(left) > max(1, 64>>(at-2)) {
			t.Errorf("at comparison %d: %v, %v", at, left, err)
		}
	}
}
