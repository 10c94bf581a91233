package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

// reachOf checks out a project twice, with 1 and with 2 in place of each @@ in some files, and asks what that reaches.
func reachOf(t *testing.T, kind, harness string, files ...string) string {
	t.Helper()
	var sides [2]driven
	for side := range sides {
		own := slices.Clone(files)
		for i := range own {
			own[i] = strings.ReplaceAll(own[i], "@@", fmt.Sprint(side+1))
		}
		sides[side] = checkOut(t, kind, config.Suite{Harness: harness}, own...)
	}
	if err := sides[0].Build(t.Context()); err != nil {
		t.Fatal(err)
	}
	cases := sides[1].survey()
	changed := testenv.Must(sides[1].Differing(sides[0].Checkout))
	all := slices.SortedFunc(maps.Values(cases), func(a, b Case) int { return strings.Compare(a.ID, b.ID) })
	reach := testenv.Must(sides[1].Driver.(Reacher).Reach(t.Context(), sides[0].Driver, changed, all))
	names := map[Reach][]string{}
	for _, c := range all {
		names[reach[c.Name]] = append(names[reach[c.Name]], pythonFunctionOf(c.Name))
	}
	for _, list := range names {
		slices.Sort(list)
	}
	return fmt.Sprintf("unreached %v, own %v", names[Unreached], names[OwnCode])
}
