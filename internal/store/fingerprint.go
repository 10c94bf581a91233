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
	v, err := p.view(ctx, p.store)
	var ids []byte
	for _, runs := range timeline.runs {
		for _, id := range runs {
			ids = binary.AppendVarint(ids, id)
		}
	}
	sum := fnv.New64a()
	sum.Write(ids)
	return fmt.Sprintf("%d/%x", v.measuresRevision, sum.Sum64()), err
}
