-- Comments that address the bot. The key is what makes a redelivered or polled comment count once.
CREATE TABLE bot_requests (
    project    TEXT NOT NULL,
    comment_id BIGINT NOT NULL,
    author_id  BIGINT NOT NULL,
    comment    BYTEA NOT NULL,
    received   BIGINT NOT NULL,
    -- The jobs to run, with their commits pinned. It is written once.
    plan       BYTEA,
    jobs       BIGINT NOT NULL DEFAULT 0,
    finished   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, comment_id)
);
CREATE INDEX bot_requests_open ON bot_requests (project, finished, received);

CREATE TABLE bot_polls (
    project TEXT PRIMARY KEY,
    -- Comments from before the project was first connected are not answered.
    began   BIGINT NOT NULL,
    polled  BIGINT NOT NULL
);
