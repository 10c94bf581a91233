package store

import (
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

func TestAnImportedAddressIsKeptAndExported(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		history := &bench.History{
			Runs:   []bench.RunInfo{{Commit: bench.Commit{Hash: "a"}}},
			Series: []bench.Series{{Measure: timeOf("x"), At: []int32{0}, Values: []float64{1}}},
		}
		const address = "https://forge.example/shop/cart"
		for _, c := range []struct{ given, want string }{
			{"", ""},
			{"https://user:secret@forge.example/shop/cart/?tab=1", address},
			{"", address},
			{"javascript://forge.example/%0Aalert(1)", address},
		} {
			history.Repository = c.given
			must(p.Import(t.Context(), []*bench.History{history}, "", nil))(t)
			same(t, must(p.Repository(t.Context()))(t), c.want)
		}
		other := openAt(t, database.SQLite(t))
		must(restore(t, other, exported(t, p.Store(), Scope{}), Scope{}))(t)
		same(t, must(other.Project(p.Name).Repository(t.Context()))(t), address)
	})
}
