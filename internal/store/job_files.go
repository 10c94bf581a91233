package store

import (
	"context"
	"time"
)

// AppendLog stores a piece of a job's log that begins at a byte offset, unless it is there already.
func (j *Jobs) AppendLog(ctx context.Context, id, start int64, data []byte) error {
	_, err := j.store.Exec(ctx, `INSERT INTO job_logs (job_id, start, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, start, data)
	return err
}

// Log returns a job's log from a byte offset on.
func (j *Jobs) Log(ctx context.Context, id, offset int64) (log []byte, err error) {
	err = each(ctx, j.store, func(row Scanner) error {
		var start int64
		var data []byte
		err := row.Scan(&start, &data)
		// The first piece may begin before the offset, and a worker that had lost the job may have written over another's.
		known := offset + int64(len(log)) - start
		log = append(log, data[min(max(known, 0), int64(len(data))):]...)
		return err
	}, `SELECT start, data FROM job_logs WHERE job_id = $1 AND start + length(data) > $2 ORDER BY start`, id, offset)
	return log, err
}

// JobFile is an artifact without its data.
type JobFile struct {
	Name string
	Size int64
}

// Artifacts lists a job's files by name.
func (j *Jobs) Artifacts(ctx context.Context, id int64) ([]JobFile, error) {
	return All(ctx, j.store, func(row Scanner, file *JobFile) error {
		return row.Scan(&file.Name, &file.Size)
	}, `SELECT name, length(data) FROM job_artifacts WHERE job_id = $1 ORDER BY name`, id)
}

// Artifact returns the data of one of a job's files.
func (j *Jobs) Artifact(ctx context.Context, id int64, name string) (data []byte, err error) {
	err = j.store.QueryRow(ctx, `SELECT data FROM job_artifacts WHERE job_id = $1 AND name = $2`, id, Text(name)).Scan(&data)
	return data, err
}

// notOfOpenAlert picks the jobs that are no open alert's evidence. An alert's jobs have keys that start with its number.
const notOfOpenAlert = `NOT EXISTS (SELECT 1 FROM alerts WHERE alerts.project = jobs.project AND alerts.state = 'open'
	AND jobs.key LIKE 'alert-' || alerts.number || '-%')`

// Expire drops the files and logs of jobs that ended longer ago than retention, unless an open alert needs them, the commits
// of all that have ended, and workers that have been silent for longer than silence.
func (j *Jobs) Expire(ctx context.Context, retention, silence time.Duration) error {
	for table, age := range map[string]time.Duration{"job_artifacts": retention, "job_logs": retention, "job_sources": 0} {
		unneeded := notOfOpenAlert
		if table == "job_sources" {
			unneeded = "TRUE"
		}
		_, err := j.store.Exec(ctx, `DELETE FROM `+table+` WHERE job_id IN
			(SELECT id FROM jobs WHERE finished <= `+j.now()+` - $1 AND `+unneeded+`)`, age.Microseconds())
		if err != nil {
			return err
		}
	}
	_, err := j.store.Exec(ctx, `DELETE FROM workers WHERE seen < `+j.now()+` - $1`, silence.Microseconds())
	return err
}
