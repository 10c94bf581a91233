package csvfile

import (
	"fmt"
	"hash/crc32"
	"strings"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/table"
)

// doubtError is a fault that naming the roles of columns mends.
type doubtError string

func (e doubtError) Error() string { return string(e) }

// checkedColumns lists the columns that are no part of a row's series, though they might tell cases apart.
func (l *Layout) checkedColumns() []int {
	var columns []int
	for i, r := range l.roles {
		title := table.PlainTitle(l.Titles[i])
		// A commit may well be measured again on another machine, in a job with another address.
		variesByRun := title == "url" || title == "link" || r == roleContext && title != "toolchain"
		if (r == roleDetail || r == roleContext) && (!variesByRun || !l.has(roleCommit)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// checkPooling refuses a row that would be a repeat of an earlier one, but says something else of its case.
func (r *csvReader) checkPooling(kind *rowKind, run int32, cells []string) error {
	for i, column := range r.checked {
		title, cell := r.Titles[column], cells[column]
		isRowNumber := logs.AllDigits(cell) && (title == "" || strings.EqualFold(title, "id"))
		if cell == "" || isRowNumber {
			continue
		}
		if kind.details == nil {
			kind.details = map[detailKey]uint32{}
		}
		key, sum := detailKey{run, int32(i)}, crc32.ChecksumIEEE([]byte(cell))
		first, seen := kind.details[key]
		if seen && first != sum {
			return doubtError(fmt.Sprintf("the column %.60q tells apart rows that would be pooled as repeats", title))
		}
		kind.details[key] = sum
	}
	return nil
}

type detailKey struct{ run, column int32 }

// checkLabel refuses a column of no known role once it has held two numbers: it may be a setting or a result.
func (r *csvReader) checkLabel(column int, cell string) error {
	if r.roles[column] != roleUnknown || !isNumber(cell) && !isFigure(cell) {
		return nil
	}
	first, seen := r.firstNumbers[column]
	if seen && first != cell {
		return doubtError(
			fmt.Sprintf("it is not certain whether the column %.60q is a setting or a result", r.Titles[column]),
		)
	}
	r.firstNumbers[column] = strings.Clone(cell)
	return nil
}
