package document

import (
	"slices"
	"strings"
)

// Table has a cell for each column in each row.
type Table struct {
	Columns []Column
	Rows    [][]Text
}

// Column is a table's column; numbers align to the right.
type Column struct {
	Title   string
	Numeric bool
	// Source is for lines of a program, which keep their indentation.
	Source bool
}

// NewTable takes the columns' titles; those of numeric columns start with ">", and those of source with "|".
func NewTable(titles ...string) Table {
	var table Table
	for _, title := range titles {
		title, numeric := strings.CutPrefix(title, ">")
		title, source := strings.CutPrefix(title, "|")
		table.Columns = append(table.Columns, Column{title, numeric, source})
	}
	return table
}

// Add appends a row.
func (t *Table) Add(cells ...Text) { t.Rows = append(t.Rows, cells) }

// Pruned drops the columns in which no row has anything, and returns the table.
func (t *Table) Pruned() Table {
	for column := len(t.Columns) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []Text) bool { return row[column].String() != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, column, column+1)
		for i := range t.Rows {
			t.Rows[i] = slices.Delete(t.Rows[i], column, column+1)
		}
	}
	return *t
}
