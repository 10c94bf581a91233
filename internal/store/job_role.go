package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// workerRights let a role take jobs and hand in results. It cannot write what a job is, replace
// a result or an artifact, or see any other table. River's tables hold only the numbers of jobs.
const workerRights = `GRANT USAGE ON SCHEMA %[2]s TO %[1]s;
GRANT SELECT, UPDATE ON river_job TO %[1]s;
GRANT SELECT, INSERT, UPDATE ON river_queue TO %[1]s;
GRANT SELECT, UPDATE (state, note, worker, attempts, beats, started, finished) ON jobs TO %[1]s;
GRANT SELECT ON job_sources TO %[1]s;
GRANT SELECT, INSERT ON job_logs TO %[1]s;
GRANT INSERT ON job_results, job_artifacts TO %[1]s;
GRANT SELECT, INSERT, UPDATE, DELETE ON workers TO %[1]s;
`

// GrantWorker gives a PostgreSQL role the rights of a worker. If there is no such
// role it makes one with the password, which must be letters and digits, and reports that.
func (j *Jobs) GrantWorker(ctx context.Context, role, password string) (created bool, err error) {
	if !j.store.postgres {
		return false, errors.New("workers on other machines need PostgreSQL; on SQLite the server's own worker takes the jobs")
	}
	err = j.store.Write(ctx, func(tx *Tx) error {
		var schema string
		if err := tx.QueryRow(ctx, `SELECT current_schema(), NOT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)`, role).Scan(&schema, &created); err != nil {
			return err
		}
		name := pgx.Identifier{role}.Sanitize()
		statements := fmt.Sprintf(workerRights, name, pgx.Identifier{schema}.Sanitize())
		if created {
			statements = fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s';", name, password) + statements
		}
		_, err := tx.SQL.ExecContext(ctx, statements)
		return err
	})
	return created, err
}

// Privileged reports whether the role in use has more rights than a worker needs.
func (j *Jobs) Privileged(ctx context.Context) (privileged bool, err error) {
	if j.store.postgres {
		err = j.store.QueryRow(ctx, `SELECT has_table_privilege('stepwatch_migrations', 'SELECT')`).Scan(&privileged)
	}
	return privileged, err
}
