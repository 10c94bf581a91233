package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// exportRow is a row of a table that a migration names in a line "-- export: a, b".
type exportRow struct {
	Table  string                     `json:"table"`
	Values map[string]json.RawMessage `json:"values"`
}

// table is such a table. Its rows belong to the project in the column
// "project", or else to the row that a column such as "job_id" names in "jobs".
type table struct {
	name             string
	columns, types   []string
	parent, parentBy string
}

func exportedTables(ctx context.Context, tx *Tx) ([]*table, error) {
	var names []string
	for _, m := range migrations() {
		for line := range strings.Lines(m.sql) {
			if list, ok := strings.CutPrefix(line, "-- export:"); ok {
				names = append(names, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
			}
		}
	}
	tables := make([]*table, len(names))
	for i, name := range names {
		rows, err := tx.Query(ctx, "SELECT * FROM "+name+" LIMIT 0")
		if err != nil {
			return nil, err
		}
		columns, err := rows.ColumnTypes()
		if rows.Close(); err != nil {
			return nil, tx.explain(err)
		}
		t := &table{name: name}
		for _, column := range columns {
			t.columns, t.types = append(t.columns, column.Name()), append(t.types, column.DatabaseTypeName())
			if parent, ok := strings.CutSuffix(column.Name(), "_id"); ok && slices.Contains(names[:i], parent+"s") {
				t.parent, t.parentBy = parent+"s", column.Name()
			}
		}
		tables[i] = t
	}
	return tables, nil
}

// newCell makes a value of a column's type that can be scanned, bound, and turned to and from JSON. It starts as NULL.
func (t *table) newCell(column int) any {
	switch t.types[column] {
	case "BOOL", "BOOLEAN":
		return new(*bool)
	case "INT8", "INT4", "BIGINT", "INTEGER":
		return new(*int64)
	case "FLOAT8", "DOUBLE PRECISION":
		return new(*float64)
	case "BYTEA":
		return new(blobCell)
	}
	return new(*string)
}

// blobCell tells an empty blob from NULL, which a plain []byte from SQLite does not.
type blobCell struct{ sql.Null[[]byte] }

func (b blobCell) MarshalJSON() ([]byte, error) {
	if b.Valid && b.V == nil {
		return []byte(`""`), nil
	}
	return json.Marshal(b.V)
}

func (b *blobCell) UnmarshalJSON(data []byte) error {
	b.Valid = string(data) != "null"
	return json.Unmarshal(data, &b.V)
}

func (e *exporter) tables(ctx context.Context, tx *Tx) error {
	tables, err := exportedTables(ctx, tx)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if !e.scope.Secrets && slices.Contains(secretTables, t.name) {
			continue
		}
		query, args := t.selection(e.scope.Project)
		var failed error // of the output, which is not the database's to explain
		err := each(ctx, tx, func(row Scanner) error {
			line, err := t.scan(row)
			if err == nil && (e.scope.Secrets || line.removeSecrets()) {
				failed = e.Encode(exportLine{Row: line})
				e.written.Rows, err = e.written.Rows+1, failed
			}
			return err
		}, query, args...)
		if err != nil {
			return cmp.Or(failed, err)
		}
	}
	return nil
}

func (t *table) selection(project string) (query string, args []any) {
	query = "SELECT * FROM " + t.name
	switch {
	case project == "":
	case slices.Contains(t.columns, "project"):
		query, args = query+" WHERE project = ?", []any{project}
	case t.parent != "":
		query, args = fmt.Sprintf("%s WHERE %s IN (SELECT id FROM %s WHERE project = ?)", query, t.parentBy, t.parent), []any{project}
	default:
		query += " WHERE FALSE"
	}
	// Keys come first, and are at most three columns.
	keys := t.columns[:min(3, len(t.columns))]
	if blob := slices.Index(t.types[:len(keys)], "BYTEA"); blob > 0 {
		keys = keys[:blob]
	}
	return query + " ORDER BY " + strings.Join(keys, ", "), args
}

func (t *table) scan(row Scanner) (*exportRow, error) {
	cells := make([]any, len(t.columns))
	for i := range cells {
		cells[i] = t.newCell(i)
	}
	if err := row.Scan(cells...); err != nil {
		return nil, err
	}
	line := &exportRow{t.name, make(map[string]json.RawMessage, len(cells))}
	for i, cell := range cells {
		var err error
		if line.Values[t.columns[i]], err = json.Marshal(cell); err != nil {
			return nil, err
		}
	}
	return line, nil
}

// cells decodes a row. Only names that the table has reach the SQL.
func (t *table) cells(row *exportRow) (columns []string, cells []any, err error) {
	for i, column := range t.columns {
		if value, ok := row.Values[column]; ok {
			cell := t.newCell(i)
			if err := json.Unmarshal(value, cell); err != nil {
				return nil, nil, fmt.Errorf("column %s of %s: %w", column, t.name, err)
			}
			if cell, err = driver.DefaultParameterConverter.ConvertValue(cell); err != nil {
				return nil, nil, err
			}
			columns, cells = append(columns, column), append(cells, cell)
		}
	}
	if len(columns) == 0 || len(columns) < len(row.Values) {
		return nil, nil, fmt.Errorf("the columns of %s are unknown: %w", t.name, ErrNewer)
	}
	return columns, cells, nil
}

// has reports whether the table has this very row.
func (t *table) has(ctx context.Context, tx *Tx, columns []string, cells []any) (found bool, err error) {
	conditions, args := make([]string, len(columns)), []any{}
	for i, column := range columns {
		if conditions[i] = column + " IS NULL"; cells[i] != nil {
			conditions[i], args = column+" = ?", append(args, cells[i])
		}
	}
	err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.name+" WHERE "+strings.Join(conditions, " AND ")+")", args...).Scan(&found)
	return found, err
}

// continueNumbering moves PostgreSQL's counter past the ids that were restored. SQLite's follows by itself.
func (t *table) continueNumbering(ctx context.Context, tx *Tx) error {
	if id := slices.Index(t.columns, "id"); id < 0 || t.types[id] != "INT8" {
		return nil
	}
	_, err := tx.Exec(ctx, "SELECT setval(pg_get_serial_sequence(?, 'id'), max(id)) FROM "+t.name, t.name)
	return err
}
