package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// lockPatience is how long a writer waits for others, of which a large import is the slowest.
	lockPatience  = 5 * time.Minute
	sqliteReaders = 8
	// journalLimit is the size that the write-ahead log shrinks to after a large import.
	journalLimit = 16 << 20
)

func (s *Store) connectSQLite(ctx context.Context, path string, mode Mode) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && mode == Create:
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	case errors.Is(err, fs.ErrNotExist):
		return ErrNoDatabase
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("this is a folder; name a file in it")
	}
	s.connectFile(path, "")
	if mode != Read {
		return nil
	}
	// A reader of a write-ahead log needs to create files. Where it cannot and there is no log, the file is complete.
	_, err = s.reader.ExecContext(ctx, "SELECT 1 FROM sqlite_schema LIMIT 1")
	if isReadOnly(err) {
		if log, err := os.Stat(path + "-wal"); err != nil || log.Size() == 0 {
			_ = s.Close() // nothing was opened
			s.connectFile(path, "&immutable=1")
		}
	}
	return nil
}

func isReadOnly(err error) bool {
	code := sqliteCode(err)
	return code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN
}

// migrateCopy lets an older database be read where it cannot be changed.
func (s *Store) migrateCopy(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "stepwatch-")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "migrated.db")
	_, err = s.reader.ExecContext(ctx, "VACUUM INTO ?", path)
	err = errors.Join(err, s.Close())
	s.copyDir = dir
	if err != nil {
		return err
	}
	s.connectFile(path, "")
	return s.migrate(ctx, migrations(), Existing)
}

func (s *Store) connectFile(path, options string) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	source := fmt.Sprintf("%s?_pragma=busy_timeout(%d)%s", &address, lockPatience.Milliseconds(), options)
	// sql.Open fails only for a driver that is not registered.
	s.writer, _ = sql.Open("sqlite", fmt.Sprintf("%s&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=journal_size_limit(%d)", source, journalLimit))
	s.writer.SetMaxOpenConns(1)
	s.reader, _ = sql.Open("sqlite", source)
	s.reader.SetMaxOpenConns(sqliteReaders)
	s.reader.SetMaxIdleConns(sqliteReaders)
}

// useJournal turns on the write-ahead log, under which readers never wait.
// SQLite does not wait for the lock that this needs.
func (s *Store) useJournal(ctx context.Context) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		_, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if sqliteCode(err) != sqlite3.SQLITE_BUSY || time.Since(start) > lockPatience {
			return err
		}
	}
}

// sqliteCode is an error's primary result code, or 0.
func sqliteCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code() & 0xff
	}
	return 0
}

// failure is an error of the database, named for the user.
type failure struct {
	database, advice string
	cause            error
}

func (f *failure) Unwrap() error { return f.cause }

func (f *failure) Error() string {
	if f.advice == "" {
		return fmt.Sprintf("%s: %v", f.database, f.cause)
	}
	return fmt.Sprintf("%s: %s: %v", f.database, f.advice, f.cause)
}

// explain names the database and, where it is known, the cause in plain words.
func (s *Store) explain(err error) error {
	if _, explained := errors.AsType[*failure](err); err == nil || explained {
		return err
	}
	advice := ""
	switch code := sqliteCode(err); {
	case code == sqlite3.SQLITE_FULL:
		advice = "the disk is full; free some space and try again"
	case code == sqlite3.SQLITE_IOERR:
		advice = "the disk is full, over a quota or failing"
	case code == sqlite3.SQLITE_READONLY:
		advice = "the database or its folder is read-only"
	case code == sqlite3.SQLITE_CANTOPEN:
		advice = "cannot open the database; check that it and its folder are not read-only"
	case code == sqlite3.SQLITE_NOTADB:
		advice = "this is not a stepwatch database, or it is damaged"
	case code == sqlite3.SQLITE_CORRUPT || errors.Is(err, errDamaged):
		advice = "the database is damaged; put a backup in its place, or import an export into a new one"
	case code == sqlite3.SQLITE_BUSY:
		advice = fmt.Sprintf("another process has kept the database locked for %v", lockPatience)
	}
	return &failure{s.name, advice, err}
}
