// Package store keeps a lab's data in SQLite or PostgreSQL, with one copy of the SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Errors that callers tell apart.
var (
	ErrNotFound   = errors.New("not found")
	ErrNoDatabase = errors.New("there is no database")
	// ErrInvalid marks input that the store refuses, as opposed to a failure of its own.
	ErrInvalid = errors.New("cannot store this")
)

// Mode says what Open may do to a database.
type Mode int

const (
	// Create makes the database if there is none, and brings its tables up to date.
	Create Mode = iota
	// Existing is Create, except that a missing database is ErrNoDatabase.
	Existing
	// Read is Existing for a caller that only reads, and so also works on read-only media.
	Read
	// Restricted neither reads nor changes the schema, for a PostgreSQL role with few rights.
	Restricted
)

const postgresConnections = 16

// Store is an open database. It is safe for concurrent use, also beside other processes.
type Store struct {
	// On SQLite, writer has one connection and reader many; on PostgreSQL they are one pool.
	writer, reader *sql.DB
	postgres       bool
	name           string
	projects       sync.Map // name to *projectCache
	// copyDir holds the migrated copy of an older database on read-only media.
	copyDir string
}

// IsPostgres reports whether a location is a PostgreSQL URL rather than a file's path.
func IsPostgres(location string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(location), "://")
	return strings.Contains(location, "://") && (scheme == "postgres" || scheme == "postgresql")
}

// Open opens a SQLite file or a postgres:// URL. A database that a newer
// stepwatch wrote, or another program, is refused untouched.
func Open(ctx context.Context, location string, mode Mode) (*Store, error) {
	s := &Store{postgres: IsPostgres(location), name: location}
	var err error
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case s.postgres:
		err = s.connectPostgres(location)
	case isURL:
		return nil, fmt.Errorf("a database is a file's path or a postgres:// URL, not a %s:// URL", scheme)
	default:
		err = s.connectSQLite(ctx, location, mode)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	if mode == Restricted {
		err = s.writer.PingContext(ctx)
	} else {
		err = s.migrate(ctx, migrations(), mode)
	}
	if mode == Read && isReadOnly(err) {
		err = s.migrateCopy(ctx)
	}
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

func (s *Store) connectPostgres(location string) error {
	s.name = "the PostgreSQL database"
	config, err := pgx.ParseConfig(location)
	if err != nil { // its message quotes the URL, where it cannot always find the password
		return errors.New("its URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE")
	}
	s.name = (&url.URL{Scheme: "postgres", Host: fmt.Sprintf("%s:%d", config.Host, config.Port), Path: config.Database}).String()
	s.writer = stdlib.OpenDB(*config)
	s.writer.SetMaxOpenConns(postgresConnections)
	s.writer.SetMaxIdleConns(postgresConnections)
	s.reader = s.writer
	return nil
}

// Close waits for the queries that have started.
func (s *Store) Close() error {
	return errors.Join(s.reader.Close(), s.writer.Close(), os.RemoveAll(s.copyDir))
}

// DB is the pool that writes. On SQLite it has a single connection, so nothing
// inside Write may use it.
func (s *Store) DB() *sql.DB { return s.writer }

// Postgres reports whether the database is PostgreSQL rather than SQLite.
func (s *Store) Postgres() bool { return s.postgres }

// Name is the database's path, or its URL without credentials.
func (s *Store) Name() string { return s.name }
