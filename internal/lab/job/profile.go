package job

import (
	"context"
	"errors"

	"stepwatch/internal/measure"
)

func (x *execution) explain(ctx context.Context, base, head *measure.Built, compared *measure.Outcome) {
	x.warn("profiles are not connected yet")
}

func (x *execution) profile(ctx context.Context, workload measure.Workload) error {
	return errors.New("profiles are not connected yet")
}
