-- export: jobs, job_sources, job_results, job_logs, job_artifacts

-- A worker's role may change only the columns from state to finished.
CREATE TABLE jobs (
    id       {{id}},
    project  TEXT NOT NULL,
    key      TEXT,
    target   TEXT NOT NULL,
    spec     BYTEA NOT NULL,
    created  BIGINT NOT NULL,
    ticket   BIGINT NOT NULL DEFAULT 0,
    losses   BIGINT NOT NULL DEFAULT 0,
    state    TEXT NOT NULL DEFAULT 'queued',
    note     TEXT NOT NULL DEFAULT '',
    worker   TEXT NOT NULL DEFAULT '',
    attempts BIGINT NOT NULL DEFAULT 0,
    beats    BIGINT NOT NULL DEFAULT 0,
    started  BIGINT,
    finished BIGINT,
    UNIQUE (project, key)
);
CREATE INDEX jobs_by_state ON jobs (state, id);

CREATE TABLE job_sources (
    job_id BIGINT PRIMARY KEY REFERENCES jobs (id),
    data   BYTEA NOT NULL
);

CREATE TABLE job_results (
    job_id  BIGINT PRIMARY KEY REFERENCES jobs (id),
    outcome BYTEA NOT NULL
);

CREATE TABLE job_logs (
    job_id BIGINT NOT NULL REFERENCES jobs (id),
    start  BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (job_id, start)
);

CREATE TABLE job_artifacts (
    job_id BIGINT NOT NULL REFERENCES jobs (id),
    name   TEXT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (job_id, name)
);

CREATE TABLE workers (
    id          TEXT PRIMARY KEY,
    description BYTEA NOT NULL,
    seen        BIGINT NOT NULL
);
