package store

import (
	"context"

	"stepwatch/internal/bench"
)

// Repository is the web address of the project's repository, if an imported file gave it. It serves links alone.
func (p *Project) Repository(ctx context.Context) (string, error) {
	v, err := p.view(ctx, p.store)
	return v.repository, err
}

// setRepository keeps the address that there is, unless it is given another that is fit for links.
func (w *writer) setRepository(address string) {
	address = bench.WebAddress(address)
	if address != "" && address != w.repository {
		w.repository, w.changed = address, true
	}
}
