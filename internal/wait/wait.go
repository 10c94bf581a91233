// Package wait lets time pass in a way that a context can cut short.
package wait

import (
	"context"
	"time"
)

// Sleep waits for a span, and reports false if ctx ended first.
func Sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

// Repeat does work at once, and again after each pause, until ctx ends.
func Repeat(ctx context.Context, pause time.Duration, work func()) {
	for ctx.Err() == nil {
		work()
		Sleep(ctx, pause)
	}
}
