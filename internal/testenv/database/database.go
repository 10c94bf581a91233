// Package database gives tests real databases: SQLite files, and a throwaway PostgreSQL server.
package database

import (
	"path/filepath"
	"testing"
)

// Each runs a test twice, with the location of an empty SQLite database and of an empty PostgreSQL one.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns a path for a database, with the characters that users' paths have.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "my lab #1 100%", "history.db") }
