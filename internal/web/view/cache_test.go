package view

import (
	"context"
	"errors"
	"testing"
	"time"

	"stepwatch/internal/bench"
)

var room = Room{Points: 1_000_000, Series: 100}

func newCache(build func(context.Context, string) (*Snapshot, error)) *Cache[string] {
	return NewCache(room, build, func(context.Context) func() { return func() {} })
}

func sized(points, series int) *Snapshot {
	history := &bench.History{Series: make([]bench.Series, series)}
	return &Snapshot{History: history, analysis: &analysis{allPoints: points}, points: points}
}

func TestASmallHistoryIsAlwaysCurrent(t *testing.T) {
	builds, failure := 0, errors.New("the database is down")
	cache := newCache(func(context.Context, string) (*Snapshot, error) {
		if builds++; builds == 2 {
			return nil, failure
		}
		return sized(builds, 1), nil
	})
	defer cache.Close()
	for _, step := range []struct {
		version string
		points  int
	}{{"a", 1}, {"a", 1}, {"b", 0}, {"b", 3}} {
		snapshot, current, err := cache.Get(t.Context(), "line", step.version)
		if step.points == 0 && !errors.Is(err, failure) || step.points > 0 && (!current || snapshot.points != step.points) {
			t.Fatalf("at %v: got %+v, %v, %v", step, snapshot, current, err)
		}
	}
}

func TestALargeHistoryIsServedWhileItIsRebuilt(t *testing.T) {
	built := make(chan *Snapshot, 1)
	cache := newCache(func(context.Context, string) (*Snapshot, error) { return <-built, nil })
	defer cache.Close()
	old, fresh := sized(promptPoints+1, 1), sized(promptPoints+2, 1)
	built <- old
	release := cache.Hold()
	for _, version := range []string{"a", "b"} {
		if snapshot, current, _ := cache.Get(t.Context(), "line", version); snapshot != old || current != (version == "a") {
			t.Errorf("at version %s: got %+v, %v", version, snapshot, current)
		}
	}
	if cache.entries["line"].building != nil {
		t.Error("a rebuild began during an upload")
	}
	release()
	built <- fresh
	for current := false; !current; time.Sleep(time.Millisecond) {
		var snapshot *Snapshot
		if snapshot, current, _ = cache.Get(t.Context(), "line", "b"); current != (snapshot == fresh) {
			t.Fatalf("got %+v as current: %v", snapshot, current)
		}
	}
}

func TestTheLongestUnusedHistoryMakesRoom(t *testing.T) {
	order := ""
	cache := newCache(func(_ context.Context, key string) (*Snapshot, error) {
		order += key
		return sized(1, room.Series/2), nil
	})
	defer cache.Close()
	for _, key := range []string{"a", "b", "a", "c", "a", "b"} {
		if _, _, err := cache.Get(t.Context(), key, "1"); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Millisecond) // for coarse clocks
	}
	if order != "abcb" {
		t.Errorf("built in the order %s, want abcb", order)
	}
}

func TestWarmingKeepsAnalysesButNotAtTheCostOfAReadersValues(t *testing.T) {
	cache := newCache(func(context.Context, string) (*Snapshot, error) { return sized(room.Points, 24), nil })
	defer cache.Close()
	read, _, err := cache.Get(t.Context(), "read", "1")
	for _, key := range []string{"a", "b", "c", "no room"} {
		_, failure := cache.Warm(t.Context(), key, "1")
		err = errors.Join(err, failure)
	}
	if err != nil || cache.Peek("read") != read || cache.Peek("c").points != 0 || cache.Peek("no room") != nil {
		t.Errorf("%v: the cache holds %+v", err, cache.size())
	}
}
