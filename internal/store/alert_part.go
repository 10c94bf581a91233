package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"stepwatch/internal/alert"
)

// AlertPart is Alert with only some of its current changes, since decoding thousands takes longer than a page may.
func (p *Project) AlertPart(ctx context.Context, number int64, from, count int) (*alert.Alert, error) {
	var summary, changes []byte
	err := p.store.QueryRow(ctx, "SELECT summary, changes FROM alerts WHERE project = ? AND number = ?", Text(p.Name), number).Scan(&summary, &changes)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("alert %d is %w", number, err)
	}
	var stored alert.Alert
	if err == nil {
		err = json.Unmarshal(summary, &stored)
	}
	// The list is the first field of alertChanges.
	decoder := json.NewDecoder(bytes.NewReader(changes))
	for token := json.Token(nil); err == nil && token != json.Delim('['); {
		token, err = decoder.Token()
	}
	for at := 0; err == nil && len(stored.Changes) < count && decoder.More(); at++ {
		if at < from {
			err = decoder.Decode(&struct{}{})
			continue
		}
		stored.Changes = append(stored.Changes, alert.Change{})
		err = decoder.Decode(&stored.Changes[len(stored.Changes)-1])
	}
	return &stored, p.store.explain(err)
}
