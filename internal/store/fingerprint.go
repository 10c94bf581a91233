package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"
)

// Fingerprint differs whenever loading a timeline would give another history.
// Unlike Revision, it stays as it is while other branches and configurations get runs.
func (p *Project) Fingerprint(ctx context.Context, timeline *Timeline) (string, error) {
	return p.FingerprintOfFirst(ctx, timeline, len(timeline.runs))
}

// FingerprintOfFirst is Fingerprint for a timeline's first commits, and so stays as it is while that grows.
func (p *Project) FingerprintOfFirst(ctx context.Context, timeline *Timeline, commits int) (string, error) {
	v, err := p.view(ctx, p.store)
	var ids []byte
	for _, runs := range timeline.runs[:commits] {
		for _, id := range runs {
			ids = binary.AppendVarint(ids, id)
		}
	}
	sum := fnv.New64a()
	sum.Write(ids)
	return fmt.Sprintf("%d/%x", v.measuresRevision, sum.Sum64()), err
}
