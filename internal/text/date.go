package text

import (
	"strings"
	"time"
)

// DateExamples shows in a message what Date reads.
const DateExamples = "2026-03-01 or 2026-03-01T12:00:00Z"

// Date reads a typed ISO date, with or without a time of day, or as git prints it. With no zone it is in UTC.
func Date(typed string) (time.Time, bool) {
	typed = strings.Replace(strings.TrimSpace(typed), "T", " ", 1)
	for _, clock := range []string{"", " 15:04", " 15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "-0700", " -0700"} {
			if date, err := time.Parse(time.DateOnly+clock+zone, typed); err == nil {
				return date, true
			}
		}
	}
	return time.Time{}, false
}
