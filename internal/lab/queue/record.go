package queue

import (
	"context"

	"stepwatch/internal/lab/job"
)

func entersHistory(spec job.Spec) bool {
	return spec.Kind == job.Run && spec.Trusted && spec.Branch != ""
}

func (q *Queue) recordResults(ctx context.Context) error { return nil }
