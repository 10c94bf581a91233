package report

import (
	"slices"
	"strings"
)

// sparseTable is a table that leaves out the columns in which no row has anything.
type sparseTable struct{ Table }

// newSparseTable takes the columns' titles; those of numeric columns start with ">".
func newSparseTable(titles ...string) *sparseTable {
	table := &sparseTable{}
	for _, title := range titles {
		title, numeric := strings.CutPrefix(title, ">")
		table.Columns = append(table.Columns, Column{title, numeric})
	}
	return table
}

func (t *sparseTable) add(cells ...Text) { t.Rows = append(t.Rows, cells) }

func (t *sparseTable) finish() Table {
	for column := len(t.Columns) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []Text) bool { return row[column].String() != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, column, column+1)
		for i := range t.Rows {
			t.Rows[i] = slices.Delete(t.Rows[i], column, column+1)
		}
	}
	return t.Table
}
