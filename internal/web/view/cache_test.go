package view

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestASmallHistoryIsAlwaysCurrent(t *testing.T) {
	builds, failure := 0, errors.New("the database is down")
	cache := NewCache(func(context.Context, string) (*Snapshot, error) {
		if builds++; builds == 2 {
			return nil, failure
		}
		return &Snapshot{points: builds}, nil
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
	cache := NewCache(func(context.Context, string) (*Snapshot, error) { return <-built, nil })
	defer cache.Close()
	old, fresh := &Snapshot{points: promptPoints + 1}, &Snapshot{points: promptPoints + 2}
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
	cache := NewCache(func(_ context.Context, key string) (*Snapshot, error) {
		order += key
		return &Snapshot{points: keptPoints / 2}, nil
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
