-- The web address of the project's repository, as an imported file gave it.
ALTER TABLE projects ADD COLUMN repository TEXT NOT NULL DEFAULT '';
