-- Runs, their results, and the alerts that they raise. Times are microseconds since 1970.
-- export: alerts, alert_commits, alert_events

CREATE TABLE projects (
    name              TEXT PRIMARY KEY,
    main_branch       TEXT NOT NULL DEFAULT '',
    -- Raised by every write to the history, and by those that change its measures.
    revision          BIGINT NOT NULL DEFAULT 0,
    measures_revision BIGINT NOT NULL DEFAULT 0
);

-- Numbered from 0 without gaps in each project.
CREATE TABLE measures (
    project   TEXT NOT NULL REFERENCES projects,
    number    BIGINT NOT NULL,
    benchmark TEXT NOT NULL,
    metric    TEXT NOT NULL,
    unit      TEXT NOT NULL,
    higher    BOOLEAN NOT NULL,
    class     TEXT NOT NULL,
    harness   TEXT NOT NULL,
    PRIMARY KEY (project, number)
);

-- Applied in order when reading; results keep the name that they were recorded under.
CREATE TABLE renames (
    project  TEXT NOT NULL REFERENCES projects,
    number   BIGINT NOT NULL,
    old_name TEXT NOT NULL,
    new_name TEXT NOT NULL,
    PRIMARY KEY (project, number)
);

CREATE TABLE runs (
    id           {{id}},
    project      TEXT NOT NULL REFERENCES projects,
    number       BIGINT NOT NULL,
    digest       BYTEA NOT NULL,
    config       TEXT NOT NULL,
    branch       TEXT NOT NULL,
    pull_request BIGINT NOT NULL,
    dirty        BOOLEAN NOT NULL,
    imported     BOOLEAN NOT NULL,
    hidden       BOOLEAN NOT NULL,
    commit_hash  TEXT NOT NULL,
    -- The first-parent line, nearest first, one commit a line.
    ancestors    TEXT NOT NULL,
    subject      TEXT NOT NULL,
    committed    BIGINT,
    measured     BIGINT,
    context      TEXT NOT NULL,
    results      BIGINT NOT NULL,
    UNIQUE (project, number)
);
CREATE INDEX runs_by_line ON runs (project, config, branch);
CREATE INDEX runs_by_commit ON runs (project, commit_hash);

-- A block packs one run's results for 128 consecutive measures; see block.go.
CREATE TABLE value_blocks (
    run   BIGINT NOT NULL,
    block BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (run, block)
);

CREATE TABLE sample_blocks (
    run   BIGINT NOT NULL,
    block BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (run, block)
);

-- The revision of the project that each configuration's alerts rest on.
CREATE TABLE assessments (
    project  TEXT NOT NULL REFERENCES projects,
    config   TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (project, config)
);

CREATE TABLE alerts (
    project  TEXT NOT NULL REFERENCES projects,
    number   BIGINT NOT NULL,
    state    TEXT NOT NULL,
    revision BIGINT NOT NULL,
    -- JSON: the alert without its changes, and the changes.
    summary  TEXT NOT NULL,
    changes  TEXT NOT NULL,
    PRIMARY KEY (project, number)
);

-- The commits that caused, revealed or undid any of an alert's changes.
CREATE TABLE alert_commits (
    project     TEXT NOT NULL,
    commit_hash TEXT NOT NULL,
    alert       BIGINT NOT NULL,
    PRIMARY KEY (project, commit_hash, alert),
    FOREIGN KEY (project, alert) REFERENCES alerts (project, number)
);

CREATE TABLE alert_events (
    project     TEXT NOT NULL,
    alert       BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    happened    BIGINT,
    kind        TEXT NOT NULL,
    actor       TEXT NOT NULL,
    commit_hash TEXT NOT NULL,
    note        TEXT NOT NULL,
    PRIMARY KEY (project, alert, revision),
    FOREIGN KEY (project, alert) REFERENCES alerts (project, number)
);
