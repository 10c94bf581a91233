-- What has been found out and posted about each alert.
-- export: filings

CREATE TABLE filings (
    project TEXT NOT NULL,
    alert   BIGINT NOT NULL,
    version BIGINT NOT NULL,
    issue   BIGINT NOT NULL,
    -- A digest of the alert as it was when nothing was left to do for it.
    settled TEXT NOT NULL,
    -- JSON: see internal/lab/filer/dossier.go.
    dossier TEXT NOT NULL,
    PRIMARY KEY (project, alert)
);
