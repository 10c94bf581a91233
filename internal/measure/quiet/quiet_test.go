package quiet

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAnalysisRunsBetweenTwoBenchmarks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		events := make(chan string, 3)
		first, beside := turns.Measure(t.Context()), turns.Measure(t.Context())
		go func() {
			defer turns.Analyse(t.Context(), time.Hour)()
			time.Sleep(time.Second)
			events <- "analysed"
		}()
		beside()
		time.Sleep(time.Minute)
		events <- "first ends"
		first()
		turns.Measure(t.Context())
		events <- "second starts"
		got := []string{<-events, <-events, <-events}
		if !slices.Equal(got, []string{"first ends", "analysed", "second starts"}) || turns.Overlaps() != 0 {
			t.Errorf("%q, with %d overlaps", got, turns.Overlaps())
		}
	})
}

func TestNeitherSideWaitsForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		turns.Measure(t.Context())
		defer turns.Analyse(t.Context(), time.Minute)()
		turns.Measure(t.Context())
		if turns.Overlaps() != 2 {
			t.Errorf("%d overlaps, want 2", turns.Overlaps())
		}
	})
}
