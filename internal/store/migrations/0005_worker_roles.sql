-- What row security holds each worker's PostgreSQL role to; see job_role.go.
CREATE TABLE worker_roles (
    role    TEXT NOT NULL,
    -- Empty for every project.
    project TEXT NOT NULL,
    -- 'trusted', 'untrusted', or empty for both.
    trust   TEXT NOT NULL,
    PRIMARY KEY (role, project)
);

-- It is empty for an older job, which only a role for both kinds can see.
ALTER TABLE jobs ADD COLUMN trust TEXT NOT NULL DEFAULT '';
ALTER TABLE workers ADD COLUMN role TEXT NOT NULL DEFAULT '';
