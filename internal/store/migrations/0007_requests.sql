-- JSON: what a pull request's run was judged against; see requests.go. It is empty for any other run.
ALTER TABLE runs ADD COLUMN request TEXT NOT NULL DEFAULT '';
