package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Querier is a Store or a Tx. Queries mark their arguments with "?", which may appear nowhere else in them.
type Querier interface {
	Exec(ctx context.Context, query string, args ...any) (rowsAffected int64, err error)
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRow(ctx context.Context, query string, args ...any) Scanner
	explain(error) error
}

// Scanner is one row. A QueryRow that found none scans to ErrNotFound.
type Scanner interface{ Scan(into ...any) error }

// Exec runs one statement in a transaction of its own.
func (s *Store) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return s.affected(s.writer.ExecContext(ctx, s.bind(query), args...))
}

// Query reads rows; All is usually handier. A statement that writes belongs in Write.
func (s *Store) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := s.reader.QueryContext(ctx, s.bind(query), args...)
	return rows, s.explain(err)
}

// QueryRow reads one row.
func (s *Store) QueryRow(ctx context.Context, query string, args ...any) Scanner {
	return oneRow{s, s.reader.QueryRowContext(ctx, s.bind(query), args...)}
}

// Tx is a transaction.
type Tx struct {
	// SQL is for libraries that join the transaction.
	SQL   *sql.Tx
	store *Store
}

// Write runs work in a transaction, which it commits unless work fails. On
// SQLite writers take turns; on PostgreSQL they run side by side at READ
// COMMITTED, so put a condition in the UPDATE rather than checking first.
func (s *Store) Write(ctx context.Context, work func(*Tx) error) error {
	return s.transact(ctx, s.writer, nil, work)
}

// Snapshot runs work on one unchanging view of the database, without holding up writers.
func (s *Store) Snapshot(ctx context.Context, work func(*Tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if s.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return s.transact(ctx, s.reader, options, work)
}

func (s *Store) transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, work func(*Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return s.explain(err)
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	if err := work(&Tx{tx, s}); err != nil {
		return err
	}
	return s.explain(tx.Commit())
}

// Exec runs one statement.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return tx.store.affected(tx.SQL.ExecContext(ctx, tx.store.bind(query), args...))
}

// Query reads rows, which must be closed before the next statement.
func (tx *Tx) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := tx.SQL.QueryContext(ctx, tx.store.bind(query), args...)
	return rows, tx.explain(err)
}

// QueryRow reads one row, also that of an INSERT with RETURNING.
func (tx *Tx) QueryRow(ctx context.Context, query string, args ...any) Scanner {
	return oneRow{tx.store, tx.SQL.QueryRowContext(ctx, tx.store.bind(query), args...)}
}

func (tx *Tx) explain(err error) error { return tx.store.explain(err) }

// insertRows inserts values, a row for each width of them, in few statements.
func (tx *Tx) insertRows(ctx context.Context, tableAndColumns string, width int, values []any) error {
	// SQLite's driver binds a statement's arguments in quadratic time, while PostgreSQL's cost is the round trip.
	rowsAtOnce := 8
	if tx.store.postgres {
		rowsAtOnce = 250
	}
	prepared := map[int]*sql.Stmt{} // by the count of values
	for some := range slices.Chunk(values, rowsAtOnce*width) {
		if prepared[len(some)] == nil {
			rows := strings.Repeat(",("+placeholders(width)+")", len(some)/width)[1:]
			statement, err := tx.SQL.PrepareContext(ctx, tx.store.bind("INSERT INTO "+tableAndColumns+" VALUES "+rows))
			if err != nil {
				return tx.explain(err)
			}
			defer statement.Close()
			prepared[len(some)] = statement
		}
		// The transaction still ends with ctx, and watching it for each statement would cost a goroutine.
		if _, err := prepared[len(some)].Exec(some...); err != nil {
			return tx.explain(err)
		}
	}
	return nil
}

func placeholders(count int) string { return strings.Repeat(",?", count)[1:] }

// All runs a query and scans each row into a new T.
func All[T any](ctx context.Context, q Querier, scan func(Scanner, *T) error, query string, args ...any) ([]T, error) {
	all := []T{}
	err := each(ctx, q, func(row Scanner) error {
		all = append(all, *new(T))
		return scan(row, &all[len(all)-1])
	}, query, args...)
	return all, err
}

// Column is the scan function of All for a query with one column.
func Column[T any](row Scanner, value *T) error { return row.Scan(value) }

func each(ctx context.Context, q Querier, visit func(Scanner) error, query string, args ...any) error {
	rows, err := q.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return q.explain(err)
		}
	}
	return q.explain(rows.Err())
}

type oneRow struct {
	store *Store
	row   *sql.Row
}

func (r oneRow) Scan(into ...any) error {
	err := r.row.Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return r.store.explain(err)
}

func (s *Store) affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, s.explain(err)
	}
	return result.RowsAffected()
}

func (s *Store) bind(query string) string {
	if !s.postgres {
		return query
	}
	var bound strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			bound.WriteString("$" + strconv.Itoa(i))
		}
		bound.WriteString(part)
	}
	return bound.String()
}

// Time is a time in a BIGINT column: microseconds since 1970, and NULL for the
// zero time. Pass Time(t), and scan into (*Time)(&t).
type Time time.Time

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) {
	if time.Time(t).IsZero() {
		return nil, nil
	}
	return time.Time(t).UnixMicro(), nil
}

// Scan implements sql.Scanner.
func (t *Time) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*t = Time{}
	case int64:
		*t = Time(time.UnixMicro(value).UTC())
	default:
		return fmt.Errorf("a time is stored as %T", value)
	}
	return nil
}

// Text makes outside text fit a TEXT column, which on PostgreSQL takes neither NUL nor invalid UTF-8.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
