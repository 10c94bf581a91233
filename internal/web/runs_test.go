package web

import (
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/web/client"
)

func TestClientListsEveryPageOfAConfigurationsRuns(t *testing.T) {
	t.Parallel()
	s := start(t)
	const count = 1001 // a page and one more
	wanted := bench.NewConfig(map[string]string{"pool": "a"})
	for i := range count + 1 {
		run := &runOf(i+1, 100).Run
		if i < count {
			run.Config = wanted
		}
		testenv.Must(s.db.Project("lab").Add(t.Context(), run, store.AddOptions{}))
	}
	runs := testenv.Must(testenv.Must(client.New(s.url, s.token("lab", store.ScopeWrite))).Runs(t.Context(), "", wanted))
	if len(runs) != count || runs[count-1].Number != 1 {
		t.Errorf("%d runs, want %d", len(runs), count)
	}
}
