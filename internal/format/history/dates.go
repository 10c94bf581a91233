package history

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
)

// Date is a date as a file has it. Dates are read together, since 01/02/2024 takes the others to settle.
type Date struct {
	Text string
	Line int
}

var (
	clockInDate = logs.Pattern(
		`(?i)(?:^|[T\s_,]+|\sat\s)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})\d*)?)?\s*([ap]\.?m\.?)?\s*(?:Z|` +
			`UTC|GMT)?\s*(?:([+-])(\d\d):?(\d\d)?)?(?:\s*UTC)?`,
	)
	// zoneAfterYear is how git log writes dates.
	zoneAfterYear = logs.Pattern(`(:\d\d) (\d{4}) ([+-]\d{4})$`)
	wordsInDate   = logs.Pattern(`\d+|\pL+`)
)

// dateReadings returns a date read with the day before the month and with the
// month before the day; a reading that is no date is zero. Without a zone it is in UTC.
func dateReadings(text string) (dayFirst, monthFirst time.Time) {
	exact, isExact := machineDate(text)
	if isExact {
		return exact, exact
	}
	text = zoneAfterYear().ReplaceAllString(text, "$1 $3 $2")
	var clock time.Duration
	at := clockInDate().FindStringSubmatchIndex(text)
	if at != nil {
		var ok bool
		clock, ok = parseClock(clockInDate().FindStringSubmatch(text))
		if !ok {
			return
		}
		text = text[:at[0]] + " " + text[at[1]:]
	}
	numbers, month := dateParts(text)
	on := func(year, month, day int) time.Time {
		if year < 69 {
			year += 2000
		} else if year < 100 {
			year += 1900
		}
		date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if date.Day() != day || int(date.Month()) != month || year < 1900 || year > 2200 {
			return time.Time{}
		}
		return date.Add(clock)
	}
	switch {
	case month > 0 && len(numbers) == 2 && numbers[0] > 31:
		dayFirst = on(numbers[0], month, numbers[1])
	case month > 0 && len(numbers) == 2:
		dayFirst = on(numbers[1], month, numbers[0])
	case month > 0 || len(numbers) != 3:
	case numbers[0] > 31:
		dayFirst = on(numbers[0], numbers[1], numbers[2])
	case strings.Count(text, ".") >= 2: // nobody writes the month first with dots
		dayFirst = on(numbers[2], numbers[1], numbers[0])
	default:
		return on(numbers[2], numbers[1], numbers[0]), on(numbers[2], numbers[0], numbers[1])
	}
	return dayFirst, dayFirst
}

// machineDate reads RFC 3339, compact dates, spreadsheets' day numbers and Unix times.
func machineDate(text string) (time.Time, bool) {
	layouts := []string{time.RFC3339, "20060102", "20060102150405", "20060102T150405Z0700", "20060102T150405"}
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil && date.Year() >= 1970 && date.Year() <= 2200 {
			return date, true
		}
	}
	number, ok := quantity.Plain(strings.Replace(text, ",", ".", 1))
	if !ok || number < 0 || number > 7e18 {
		return time.Time{}, false
	}
	const spreadsheetDaysTo1970 = 25569
	if isSpreadsheetDay(number) {
		return time.Unix(int64(math.Round((number-spreadsheetDaysTo1970)*86400)), 0).UTC(), true
	}
	perSecond := 1.0
	for number/perSecond > 7e9 {
		perSecond *= 1000
	}
	seconds := math.Floor(number / perSecond)
	return time.Unix(int64(seconds), int64(math.Round((number-seconds*perSecond)/perSecond*1e6))*1e3).UTC(), true
}

// parseClock turns a match of clockInDate into the time since midnight in UTC.
func parseClock(match []string) (time.Duration, bool) {
	part := func(i int) time.Duration {
		n, _ := strconv.Atoi(match[i]) // an absent part is 0
		return time.Duration(n)
	}
	hour := part(1)
	half := strings.ToLower(match[5])
	if half != "" {
		hour %= 12
		if half[0] == 'p' {
			hour += 12
		}
	}
	match[4] = (match[4] + "000000000")[:9]
	offset := part(7)*time.Hour + part(8)*time.Minute
	if match[6] == "-" {
		offset = -offset
	}
	return hour*time.Hour + part(
			2,
		)*time.Minute + part(
			3,
		)*time.Second + part(
			4,
		) - offset, hour <= 24 && part(2) < 60 &&
			part(3) <= 60
}

// dateParts returns a date's numbers, and its month if that is written as a word.
func dateParts(text string) (numbers []int, month int) {
	for _, word := range wordsInDate().FindAllString(text, 12) {
		if number, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, number)
		}
		for m := time.January; m <= time.December && len(word) >= 3; m++ {
			if strings.HasPrefix(strings.ToLower(m.String()), strings.ToLower(word)) {
				month = int(m)
			}
		}
	}
	return numbers, month
}

// dateOrder settles whether a file puts the day or the month first.
type dateOrder struct {
	notDayFirst, notMonthFirst, doubtful Date
	readings                             map[string][2]time.Time
}

// see takes in one date of the file, and fails if it is none.
func (o *dateOrder) see(date Date) error {
	_, seen := o.readings[date.Text]
	if seen || quantity.Missing(date.Text) {
		return nil
	}
	dayFirst, monthFirst := dateReadings(date.Text)
	switch {
	case dayFirst.IsZero() && monthFirst.IsZero():
		return fmt.Errorf("%.60q is not a date; write it like 2024-01-31 or 2024-01-31T12:00:00Z", date.Text)
	case dayFirst.IsZero():
		o.notDayFirst = date
	case monthFirst.IsZero():
		o.notMonthFirst = date
	case !dayFirst.Equal(monthFirst) && o.doubtful.Text == "":
		o.doubtful = date
	}
	if o.readings == nil {
		o.readings = map[string][2]time.Time{}
	}
	o.readings[date.Text] = [2]time.Time{dayFirst, monthFirst}
	return nil
}

// check fails if the dates seen leave the order open or contradict each other.
func (o *dateOrder) check() (line int, err error) {
	switch {
	case o.notDayFirst.Text != "" && o.notMonthFirst.Text != "":
		return o.notDayFirst.Line, fmt.Errorf(
			"%q has the month first, but %q in line %d the day; write dates like 2024-01-31",
			o.notDayFirst.Text,
			o.notMonthFirst.Text,
			o.notMonthFirst.Line,
		)
	case o.notDayFirst.Text == "" && o.notMonthFirst.Text == "" && o.doubtful.Text != "":
		return o.doubtful.Line, fmt.Errorf(
			"%q may have the day or the month first, and no other date in the file settles it; write dates like 2024-01-31",
			o.doubtful.Text,
		)
	}
	return 0, nil
}

func (o *dateOrder) time(date Date) time.Time {
	if o.notDayFirst.Text != "" {
		return o.readings[date.Text][1]
	}
	return o.readings[date.Text][0]
}

// IsDuration reports whether a cell that should be a commit's date, as first was, is
// a number too small for one. A whole number that a commit's rows share may count the runs.
func IsDuration(cell, first string) bool {
	const leastUnixTime = 1e8
	number, ok := quantity.Plain(cell)
	if !ok || number >= leastUnixTime || isSpreadsheetDay(number) {
		return false
	}
	return cell != first && len(cell) != len("20060102") || number != math.Trunc(number)
}

func isSpreadsheetDay(number float64) bool { return number > 30_000 && number < 80_000 }
