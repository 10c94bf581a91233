package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// Trust says whose code a job runs. In a Grant, the empty value stands for both kinds.
type Trust string

// The kinds of job: on the project's own branches, or on anybody's code.
const (
	Trusted   Trust = "trusted"
	Untrusted Trust = "untrusted"
)

// TrustOf names the kind of a job.
func TrustOf(trusted bool) Trust {
	if trusted {
		return Trusted
	}
	return Untrusted
}

// Grant lets a worker's role take some jobs. An empty Project stands for all.
type Grant struct {
	Project string
	Trust   Trust
}

// Covers reports whether the grant includes a job, as jobIsGranted does in the database.
func (g Grant) Covers(job Job) bool {
	return (g.Project == "" || g.Project == job.Project) && (g.Trust == "" || g.Trust == job.Trust)
}

// workerRights let a role take jobs and hand in results. It cannot write what a job is, replace
// a result or an artifact, or see any other table. River's tables hold only the numbers of jobs.
const workerRights = `GRANT USAGE ON SCHEMA %[2]s TO %[1]s;
GRANT SELECT, UPDATE ON river_job TO %[1]s;
REVOKE UPDATE ON river_queue FROM %[1]s;
GRANT SELECT, INSERT, UPDATE (updated_at) ON river_queue TO %[1]s;
GRANT SELECT, UPDATE (state, note, worker, attempts, beats, started, finished) ON jobs TO %[1]s;
GRANT SELECT ON job_sources, worker_roles TO %[1]s;
GRANT SELECT, INSERT ON job_logs TO %[1]s;
GRANT INSERT ON job_results, job_artifacts TO %[1]s;
GRANT SELECT, INSERT, UPDATE, DELETE ON workers TO %[1]s;
`

const (
	// isPrivileged tells the server's role, and any that reads the whole database, from a worker's.
	isPrivileged = `has_table_privilege('stepwatch_migrations', 'SELECT')`
	jobIsGranted = `EXISTS (SELECT FROM worker_roles granted WHERE granted.role = current_user
		AND granted.project IN ('', jobs.project) AND granted.trust IN ('', jobs.trust))`
	// A query of jobs within a policy is itself held to the policy of jobs.
	jobIsVisible = `EXISTS (SELECT FROM jobs WHERE jobs.id = job_id)`
	rowIsOwn     = `role = current_user`
)

// workerRows says, by table, which rows a worker's role can read and write.
var workerRows = map[string]string{
	"jobs":          jobIsGranted,
	"job_sources":   jobIsVisible,
	"job_logs":      jobIsVisible,
	"job_results":   jobIsVisible,
	"job_artifacts": jobIsVisible,
	"river_job":     `EXISTS (SELECT FROM jobs WHERE jobs.id = CAST(args ->> 'job' AS BIGINT))`,
	"workers":       rowIsOwn,
	"worker_roles":  rowIsOwn,
}

// GrantWorker gives a PostgreSQL role the rights of a worker, for these jobs and no others. If there
// is no such role it makes one with the password, which must be letters and digits, and reports that.
func (j *Jobs) GrantWorker(ctx context.Context, role, password string, grants []Grant) (created bool, err error) {
	if !j.store.postgres {
		return false, errors.New("workers on other machines need PostgreSQL; " +
			"on SQLite the server's own worker takes the jobs")
	}
	if err := j.secureRows(ctx); err != nil {
		return false, err
	}
	err = j.store.Write(ctx, func(tx *Tx) error {
		var schema string
		const query = `SELECT current_schema(), NOT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)`
		if err := tx.QueryRow(ctx, query, role).Scan(&schema, &created); err != nil {
			return err
		}
		name := pgx.Identifier{role}.Sanitize()
		statements := fmt.Sprintf(workerRights, name, pgx.Identifier{schema}.Sanitize())
		if created {
			statements = fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s';", name, password) + statements
		}
		if _, err := tx.SQL.ExecContext(ctx, statements); err != nil {
			return err
		}
		return replaceGrants(ctx, tx, role, grants)
	})
	return created, err
}

func replaceGrants(ctx context.Context, tx *Tx, role string, grants []Grant) error {
	var unbound bool
	const query = `SELECT rolbypassrls OR has_table_privilege(oid, 'stepwatch_migrations', 'SELECT')
		FROM pg_roles WHERE rolname = $1`
	if err := tx.QueryRow(ctx, query, role).Scan(&unbound); err != nil {
		return err
	}
	if unbound {
		return fmt.Errorf("the role %s can read the whole database, so it cannot be held to some jobs; "+
			"name a new one with --role", role)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM worker_roles WHERE role = $1`, role); err != nil {
		return err
	}
	for _, grant := range grants {
		const insert = `INSERT INTO worker_roles (role, project, trust) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
		if _, err := tx.Exec(ctx, insert, role, grant.Project, string(grant.Trust)); err != nil {
			return err
		}
	}
	return nil
}

// secureRows takes one table at a time, so that its locks cannot deadlock with a running server's.
func (j *Jobs) secureRows(ctx context.Context) error {
	const statements = `ALTER TABLE %[1]s ENABLE ROW LEVEL SECURITY;
		DROP POLICY IF EXISTS workers ON %[1]s;
		CREATE POLICY workers ON %[1]s USING (%[2]s OR %[3]s)`
	for table, condition := range workerRows {
		if _, err := j.store.Exec(ctx, fmt.Sprintf(statements, table, isPrivileged, condition)); err != nil {
			return err
		}
	}
	return nil
}

// Privileged reports whether the role in use has more rights than a worker needs.
func (j *Jobs) Privileged(ctx context.Context) (privileged bool, err error) {
	if j.store.postgres {
		err = j.store.QueryRow(ctx, `SELECT `+isPrivileged).Scan(&privileged)
	}
	return privileged, err
}

// role is the SQL for the role in use.
func (j *Jobs) role() string {
	if j.store.postgres {
		return "current_user"
	}
	return "''"
}

// grants lists what each role that was set up by GrantWorker may take.
func (j *Jobs) grants(ctx context.Context) (map[string][]Grant, error) {
	grants := map[string][]Grant{}
	err := each(ctx, j.store, func(row Scanner) error {
		var role string
		var grant Grant
		err := row.Scan(&role, &grant.Project, &grant.Trust)
		grants[role] = append(grants[role], grant)
		return err
	}, `SELECT role, project, trust FROM worker_roles`)
	return grants, err
}

// MayTake reports whether the worker's role lets it see a job.
func (w Worker) MayTake(job Job) bool {
	return w.grants == nil || slices.ContainsFunc(w.grants, func(grant Grant) bool { return grant.Covers(job) })
}
