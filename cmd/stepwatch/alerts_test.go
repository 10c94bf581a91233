package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/forge"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// recordMoreAllocations raises an alert, which an exact metric does in few runs.
func recordMoreAllocations(t *testing.T, site *sampleSite, database string) {
	results := filepath.Join(t.TempDir(), "results.txt")
	for run := range 8 {
		site.harmless()
		line := fmt.Sprintf("pkg: logscan\nBenchmarkParse 1000 400 ns/op %d allocs/op\n", 3+run/6)
		if err := os.WriteFile(results, []byte(line), 0o644); err != nil {
			t.Fatal(err)
		}
		expect(t, 0, site.Repo.Dir, "record", "--db", database, "--project", "demo", results)
	}
	site.Push("main")
}

func TestDryRunsLeaveEverythingToTheRealServerWhichTakesTriage(t *testing.T) {
	t.Parallel()
	site := newSampleSite(t, forgetest.GitHub(t))
	server := newBotServer(t, site.Site)
	database := filepath.Join(server.dir, "lab.db")
	recordMoreAllocations(t, site, database)
	start := func(flags ...string) { server.start("50ms", append(flags, "--no-worker")...) }
	await := func(text string) {
		testenv.Await(t, text, func() bool {
			log, _ := os.ReadFile(filepath.Join(server.dir, "log"))
			return strings.Contains(string(log), text)
		})
	}

	start("--dry-run")
	await("Would file an issue")
	killLabProcess(server.process)
	rehearsed := expect(t, 0, server.dir, "alerts", "file", "--dry-run", "--db", database, "--config", "demo.toml")
	if mentions(t, rehearsed.stdout, "Would file an issue", "Run Information"); len(site.issues()) != 0 {
		t.Fatal("a dry run filed an issue")
	}

	// A mistake in the repository's settings holds up no issue.
	site.Repo.Write("stepwatch.toml", "[alerts]\nlables = []\n")
	site.Repo.Commit("Mistype a setting")
	site.Push("main")
	start()
	thread := forge.Thread{Number: site.theIssue("the issue", func(forge.Issue) bool { return true }).Number}
	db := testenv.Must(store.Open(t.Context(), database, store.Read))
	defer db.Close()
	testenv.Await(t, "the issue's number to be stored, which triage goes by", func() bool {
		return testenv.Must(db.Project("demo").Filing(t.Context(), 1)).Issue == thread.Number
	})
	killLabProcess(server.process)
	site.Repo.Git("revert", "--no-edit", "HEAD")
	site.Push("main")

	start("--dry-run")
	site.Say(site.Stranger, thread, "@stepwatch noise")
	site.Say(site.Maintainer, thread, "@stepwatch bisect")
	await("Would comment on")
	killLabProcess(server.process)
	start()
	site.theIssue("word of the bisection", func(issue forge.Issue) bool {
		return strings.Contains(issue.Body, "Not bisected yet, as there is no worker")
	})
	testenv.Await(t, "the acknowledgement", func() bool { return len(site.Replies(thread)) == 1 })

	site.Say(site.Maintainer, thread, "@stepwatch accept")
	site.theIssue("the issue to be closed", func(issue forge.Issue) bool { return !issue.Open })
	site.Say(site.Maintainer, thread, "@stepwatch bisect")
	testenv.Await(t, "the refusal", func() bool { return len(site.Replies(thread)) >= 3 })
	replies := site.Replies(thread)
	mentions(t, replies[1].Body, "**Accepted**", "`maintainer`")
	mentions(t, replies[2].Body, "alert 1 is accepted; reopen it first")
}
