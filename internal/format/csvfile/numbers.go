package csvfile

import (
	"math"
	"strings"

	"stepwatch/internal/format/history"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
)

// csvNumbers reads a CSV's numbers in one pass. One such as 1,234 is first
// taken as a fraction, and corrected if a later number shows that it is not.
type csvNumbers struct {
	notation  quantity.Notation
	postponed map[quantity.Notation]*doubtfulNumbers
}

// doubtfulNumbers are those with the same mark that came before the notation was known.
type doubtfulNumbers struct {
	positions map[*history.Series][]int32
	first     string
	line      int
}

type csvFigure struct {
	value   float64
	unit    string
	doubt   quantity.Notation
	missing bool
}

func (n *csvNumbers) read(cell string) (csvFigure, error) {
	if n.notation != quantity.Comma {
		value, ok := quantity.Plain(cell)
		if ok && (n.notation == quantity.Point || !strings.Contains(cell, ".")) {
			return csvFigure{value: value}, nil
		}
		if ok && quantity.Doubt(cell) == quantity.Point {
			return csvFigure{value: value, doubt: quantity.Point}, nil
		}
	}
	whole, fraction, _ := strings.Cut(cell, ",")
	if n.notation == quantity.Comma && logs.AllDigits(whole) && logs.AllDigits(fraction) && len(cell) < 16 {
		digits, _ := quantity.Plain(whole)
		rest, _ := quantity.Plain(fraction)
		scale := math.Pow10(len(fraction))
		return csvFigure{value: (digits*scale + rest) / scale}, nil
	}
	number, unit := quantity.Split(cell)
	figure := csvFigure{unit: unit}
	notation := n.notation
	if notation == quantity.Unsettled {
		figure.doubt = quantity.Doubt(number)
		notation = figure.doubt
	}
	var err error
	figure.value, err = quantity.Parse(number, notation)
	if err != nil {
		return figure, err
	}
	if n.notation == quantity.Unsettled {
		n.settle(quantity.Proof(number))
	}
	figure.missing = math.IsNaN(figure.value)
	return figure, nil
}

// postpone remembers that the newest value of a series is in doubt.
func (n *csvNumbers) postpone(mark quantity.Notation, series *history.Series, cell string, line int) {
	if n.postponed == nil {
		n.postponed = map[quantity.Notation]*doubtfulNumbers{}
	}
	doubtful := n.postponed[mark]
	if doubtful == nil {
		number, _ := quantity.Split(cell)
		doubtful = &doubtfulNumbers{map[*history.Series][]int32{}, strings.Clone(number), line}
		n.postponed[mark] = doubtful
	}
	doubtful.positions[series] = append(doubtful.positions[series], int32(len(series.Values)-1))
}

func (n *csvNumbers) settle(notation quantity.Notation) {
	if notation == quantity.Unsettled {
		return
	}
	grouped := n.postponed[notation.Other()]
	if grouped != nil {
		for series, positions := range grouped.positions {
			for _, at := range positions {
				series.Values[at] = quantity.Unit{Factor: 1000}.Scale(series.Values[at])
			}
		}
	}
	n.notation, n.postponed = notation, nil
}

// finish refuses numbers that nothing settled. A point is decimal, except
// between semicolons, which spreadsheets use where the decimal mark is a comma.
func (n *csvNumbers) finish(separator byte) (line int, err error) {
	doubtful := n.postponed[quantity.Comma]
	if doubtful == nil && separator == ';' {
		doubtful = n.postponed[quantity.Point]
	}
	if doubtful == nil {
		return 0, nil
	}
	return doubtful.line, quantity.AmbiguousError{Text: doubtful.first}
}
