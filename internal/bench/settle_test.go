package bench

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
)

// runsOf reads "c<b<a@3": commit c, with parent b and grandparent a, dated day 3.
func runsOf(script string) []RunInfo {
	var runs []RunInfo
	for word := range strings.FieldsSeq(script) {
		line, day, dated := strings.Cut(word, "@")
		hashes := strings.Split(line, "<")
		run := RunInfo{Commit: Commit{Hash: hashes[0]}}
		if len(hashes) > 1 {
			run.Commit.Parent, run.Ancestors = hashes[1], hashes[2:]
		}
		if number, _ := strconv.Atoi(day); dated {
			run.Commit.Time = time.Date(2026, 1, number, 0, 0, 0, 0, time.UTC)
			run.Time = time.Date(2026, 2, 1+len(runs), 0, 0, 0, 0, time.UTC)
		}
		runs = append(runs, run)
	}
	return runs
}

func hashesOf(runs []RunInfo) (hashes string) {
	for _, run := range runs {
		hashes += run.Commit.Hash
	}
	return hashes
}

func TestOrder(t *testing.T) {
	for name, test := range map[string]struct{ runs, want string }{
		"arrival":                {"b a c", "bac"},
		"time":                   {"b@2 a@1 c@3", "abc"},
		"undated in between":     {"a@1 b c@3", "abc"},
		"parents beat time":      {"a@5 c<b@1 b<a@9", "abc"},
		"parents beat arrival":   {"c<b b<a a", "abc"},
		"only tips measured":     {"a@5 e<d<c<b<a@1 c<b<a@3", "ace"},
		"shallow with gaps":      {"a<z@1 e<d@5 b<a@2 f<e@4", "abef"},
		"force-push":             {"a@1 x<a@2 y<x@3 b<a@4 c<b@5", "abc"},
		"removed commit rerun":   {"a@1 x<a@2 b<a@4 x<a@2", "ab"},
		"force-push, no dates":   {"a x<a b<a", "ab"},
		"commit from the future": {"a@1 b<a@9000 d<c@40", "abd"},
		"loop of parents":        {"a<b b<a c<c d<x<y<x", "abcd"},
	} {
		if timeline, _ := Order(runsOf(test.runs)); hashesOf(timeline) != test.want {
			t.Errorf("%s: got %s, want %s", name, hashesOf(timeline), test.want)
		}
	}
}

func TestOrderFollowsParentsWhateverTheDatesAndArrival(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		words := strings.Fields("a b<a c<b e<d<c f<e i<h<g<f")
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		for i := range words {
			words[i] += "@" + strconv.Itoa(1+random.IntN(4))
		}
		if timeline, _ := Order(runsOf(strings.Join(words, " "))); hashesOf(timeline) != "abcefi" {
			t.Fatalf("%v gave %s", words, hashesOf(timeline))
		}
	}
}

func TestSettlePoolsTheRunsOfACommit(t *testing.T) {
	history := History{Runs: runsOf("x<a b<a a b<a"), Series: []Series{
		{At: []int32{0, 1, 2, 3}, Values: []float64{99, 10, 5, 14}, Samples: [][]float64{nil, {9, 11}, {4, 6}, nil}},
		{At: []int32{0}, Values: []float64{1}},
	}}
	want := []Series{{At: []int32{0, 1}, Values: []float64{5, 12}, Errors: []float32{1, 2}, Samples: [][]float64{{4, 6}, {9, 11, 14}}}}
	for range 2 {
		history.Settle()
		if hashesOf(history.Runs) != "ab" || !reflect.DeepEqual(history.Series, want) {
			t.Fatalf("got %s %+v", hashesOf(history.Runs), history.Series)
		}
	}
}
