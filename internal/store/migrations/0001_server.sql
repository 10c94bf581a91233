-- Who may use the server, and the releases that its pages measure against.
-- export: tokens, releases

CREATE TABLE tokens (
    -- The start of the hash, by which people name a token.
    id      TEXT PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE,
    name    TEXT NOT NULL,
    -- Empty for every project.
    project TEXT NOT NULL,
    scope   TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT,
    revoked BIGINT
);

-- A session rests on a token, or on the rule that let a person in through OIDC.
CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL,
    person     TEXT NOT NULL,
    rule       TEXT NOT NULL,
    expires    BIGINT NOT NULL
);

CREATE TABLE releases (
    project     TEXT NOT NULL,
    name        TEXT NOT NULL,
    commit_hash TEXT NOT NULL,
    committed   BIGINT,
    PRIMARY KEY (project, name)
);
