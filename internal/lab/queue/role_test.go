package queue

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
)

func connectAs(t *testing.T, db *store.Store, location, role string, grant store.Grant) *store.Store {
	t.Helper()
	testenv.Must(db.Jobs().GrantWorker(t.Context(), role, "secret", []store.Grant{grant}))
	address := testenv.Must(url.Parse(location))
	address.User = url.User(role)
	return connect(t, address.String(), store.Restricted)
}

func TestTheWorkersRoleCanWorkAndNoMore(t *testing.T) {
	t.Parallel()
	ctx, location := t.Context(), database.Postgres(t)
	db := connect(t, location, store.Create)
	server := start(t, testenv.Must(Open(ctx, db, Options{Patience: quick})))
	restricted := connectAs(t, db, location, "arm pool", store.Grant{Project: "demo"})
	start(t, testenv.Must(OpenWorker(restricted, measuring(t))))
	foreign := runSpec(t, "")
	foreign.Project = "other"
	first := testenv.Must(server.Submit(ctx, "", foreign)).ID
	await(t, server, testenv.Must(server.Submit(ctx, "", runSpec(t, ""))).ID, is(Done))
	if recordedRuns(t, db) != 1 || testenv.Must(restricted.Jobs().Privileged(ctx)) {
		t.Error("the run is missing, or the role is mistaken for the server's")
	}
	if passed := testenv.Must(server.Job(ctx, first)); passed.Attempts > 0 || !strings.Contains(passed.Note, "role") {
		t.Errorf("another project's job is %s after %d attempts: %s", passed.State, passed.Attempts, passed.Note)
	}

	refused := []string{
		"UPDATE jobs SET spec = ''", "UPDATE jobs SET trust = ''", "DELETE FROM jobs", "DELETE FROM job_artifacts",
		"UPDATE job_results SET outcome = ''", "DELETE FROM river_job", "UPDATE river_queue SET paused_at = now()",
		"UPDATE worker_roles SET project = ''",
	}
	const others = `SELECT tablename FROM pg_tables
		WHERE schemaname = current_schema() AND tablename !~ '^(job|river_job|river_queue|worker)'`
	for _, table := range testenv.Must(store.All(ctx, db, store.Column[string], others)) {
		refused = append(refused, "SELECT FROM "+table, "DELETE FROM "+table, "INSERT INTO "+table+" DEFAULT VALUES")
	}
	for _, statement := range refused {
		if _, err := restricted.Exec(ctx, statement); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestARoleReachesOnlyTheJobsThatItWasGranted(t *testing.T) {
	t.Parallel()
	ctx, location := t.Context(), database.Postgres(t)
	db := connect(t, location, store.Create)
	server, spec := testenv.Must(Open(ctx, db, Options{})), runSpec(t, "")
	for _, project := range []string{"demo", "other"} {
		for _, trusted := range []bool{true, false} {
			spec.Project, spec.Trusted = project, trusted
			id := testenv.Must(server.Submit(ctx, "", spec)).ID
			testenv.Must(db.Exec(ctx, "INSERT INTO job_sources VALUES (?, 'source')", id))
		}
	}
	for _, test := range []struct {
		grant store.Grant
		want  string
	}{
		{store.Grant{}, "[1 2 3 4]"},
		{store.Grant{Trust: store.Trusted}, "[1 3]"},
		{store.Grant{Project: "demo", Trust: store.Untrusted}, "[2]"},
	} {
		role := connectAs(t, db, location, "fork pool", test.grant)
		for _, query := range []string{"id FROM jobs", "job_id FROM job_sources", "args ->> 'job' FROM river_job"} {
			seen := testenv.Must(store.All(ctx, role, store.Column[int], "SELECT "+query+" ORDER BY 1"))
			if fmt.Sprint(seen) != test.want {
				t.Errorf("%+v: %s gives %v, want %s", test.grant, query, seen, test.want)
			}
		}
	}

	role := connectAs(t, db, location, "fork pool", store.Grant{Project: "demo", Trust: store.Untrusted})
	if changed := testenv.Must(role.Exec(ctx, "UPDATE jobs SET state = 'recording'")); changed != 1 {
		t.Errorf("the role changed %d jobs", changed)
	}
	for _, values := range []string{
		"job_results VALUES (1, '')", "job_logs VALUES (3, 0, '')", "job_artifacts VALUES (4, 'a', '')",
		"workers VALUES ('a', '', 0, 'another role')",
	} {
		if _, err := role.Exec(ctx, "INSERT INTO "+values); err == nil || !strings.Contains(err.Error(), "row-level") {
			t.Errorf("%s: %v", values, err)
		}
	}
	owner := testenv.Must(url.Parse(location)).User.Username()
	if _, err := db.Jobs().GrantWorker(ctx, owner, "secret", nil); err == nil {
		t.Error("the owner was taken for a role that can be held to some jobs")
	}
}
