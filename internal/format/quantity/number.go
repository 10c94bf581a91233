// Package quantity reads numbers and units as harnesses and spreadsheets write them.
package quantity

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Notation is the mark that a file puts before a fraction.
type Notation byte

// With Unsettled, a number such as 1,234 cannot be read.
const (
	Unsettled Notation = 0
	Point     Notation = '.'
	Comma     Notation = ','
)

// Other is the notation whose decimal mark this one uses to group thousands.
func (n Notation) Other() Notation {
	if n == Comma {
		return Point
	}
	return Comma
}

// AmbiguousError is for a number whose one mark may be decimal or may group thousands.
type AmbiguousError struct{ Text string }

func (e AmbiguousError) Error() string {
	whole, fraction := e.Text[:len(e.Text)-4], e.Text[len(e.Text)-3:]
	return fmt.Sprintf(
		"%q may mean %s%s or %s and a fraction, and no other number in the file settles it; write it as "+
			"%[2]s%[3]s or %[2]s.%[3]s0",
		e.Text,
		whole,
		fraction,
		whole,
	)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Plain reads a finite number as programs print it, with a point and no grouping.
func Plain(s string) (float64, bool) {
	// Up to 15 digits and a power of ten are both exact, so their quotient is rounded correctly.
	var digits uint64
	point := -1
	for i := 0; i < len(s); i++ {
		switch digit := s[i] - '0'; {
		case i >= 15:
			return plainSlowly(s)
		case digit < 10:
			digits = digits*10 + uint64(digit)
		case s[i] == '.' && point < 0 && len(s) > 1:
			point = i
		default:
			return plainSlowly(s)
		}
	}
	if point < 0 {
		return float64(digits), s != ""
	}
	return float64(digits) / powersOfTen[len(s)-1-point], true
}

func plainSlowly(s string) (float64, bool) {
	for i := range len(s) {
		c := s[i]
		if c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(s, 64)
	return value, err == nil
}

// Missing reports whether s stands for no value.
func Missing(s string) bool {
	switch strings.ToLower(strings.TrimLeft(strings.TrimSpace(s), "+-")) {
	case "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "?", "–", "—", `\n`,
		"inf", "infinity", "∞", "#div/0!", "#value!", "#num!":
		return true
	}
	return false
}

// Parse reads a number that may have grouped digits and an exponent. The
// notation is consulted only where the number alone could be read two ways.
// It returns NaN for a missing value.
func Parse(s string, notation Notation) (float64, error) {
	s = strings.TrimSpace(s)
	if Missing(s) {
		return math.NaN(), nil
	}
	bare := withoutSpacing(s)
	mark := Doubt(bare)
	if mark == Unsettled {
		notation = Proof(bare)
	} else if notation == Unsettled {
		return 0, AmbiguousError{s}
	}
	if notation == Unsettled {
		notation = Point
	}
	whole, fraction, hasFraction := strings.Cut(bare, string(rune(notation)))
	whole, grouped := ungroup(whole, string(rune(notation.Other())))
	if hasFraction {
		whole += "." + fraction
	}
	value, ok := Plain(whole)
	if !ok || !grouped {
		return 0, fmt.Errorf("%.40q is not a number", s)
	}
	return value, nil
}

// withoutSpacing drops the marks that can only group digits, and mends a typographic
// minus. A mark between digits that sets off no thousands stays: "1 2" is not 12.
func withoutSpacing(s string) string {
	var bare strings.Builder
	afterDigit, inFraction := false, false
	for i, r := range s {
		switch r {
		case ' ', '\u00a0', '\u202f', '\u2009', '\'', '’', '_':
			rest := s[i+utf8.RuneLen(r):]
			digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
			if !afterDigit || inFraction || digits == 0 || digits == 3 {
				continue
			}
		case '−', '–':
			r = '-'
		case '.', ',':
			inFraction = true
		}
		bare.WriteRune(r)
		afterDigit = r >= '0' && r <= '9'
	}
	return bare.String()
}

// ungroup removes marks that stand between groups of three digits, or of two as in India.
func ungroup(whole, mark string) (string, bool) {
	groups := strings.Split(whole, mark)
	for i, group := range groups[1:] {
		last := i == len(groups)-2
		if len(group) != 3 && (last || len(group) != 2) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

// Doubt returns the mark of a number that could be read two ways, such as 1,234 or 1.234.
func Doubt(s string) Notation {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s = s[1:]
	}
	at := len(s) - 4
	if at < 1 || at > 3 || s[0] == '0' || s[at] != '.' && s[at] != ',' {
		return Unsettled
	}
	for i := range len(s) {
		if i != at && s[i]-'0' > 9 {
			return Unsettled
		}
	}
	return Notation(s[at])
}

// Proof returns the notation that a number can only have been written in.
func Proof(s string) Notation {
	last := strings.LastIndexAny(s, ".,")
	switch {
	case last < 0 || Doubt(s) != Unsettled:
		return Unsettled
	case strings.IndexByte(s, s[last]) < last:
		return Notation(s[last]).Other()
	}
	return Notation(s[last])
}

// Split cuts "1,234.5 ns" into its number and its unit.
func Split(s string) (number, unit string) {
	s = strings.TrimSpace(s)
	end := 0
	for i, r := range s {
		exponent := r|0x20 == 'e' && i > 0 && i == end && startsWithInteger(s[i+1:])
		if r >= '0' && r <= '9' {
			end = i + 1
		} else if !exponent && !strings.ContainsRune("+-−–.,'’_ \u00a0\u202f\u2009", r) {
			break
		}
	}
	if end == 0 {
		return s, ""
	}
	return s[:end], strings.TrimSpace(strings.TrimPrefix(s[end:], "."))
}

func startsWithInteger(s string) bool {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s = s[1:]
	}
	return s != "" && s[0]-'0' < 10
}
