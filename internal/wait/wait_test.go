package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitingEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Minute)
		defer cancel()
		if !Sleep(ctx, time.Minute) {
			t.Error("a sleep within the deadline was cut short")
		}
		turns := 0
		Repeat(ctx, time.Hour, func() { turns++ })
		if turns != 3 || Sleep(ctx, time.Hour) {
			t.Errorf("%d turns, want 3 and then no more sleep", turns)
		}
	})
}
