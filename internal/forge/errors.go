package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"stepwatch/internal/text"
)

// The kinds of failure, for errors.Is.
var (
	// ErrNotFound is also what a forge says of things that the token may not see.
	ErrNotFound = errors.New("not found on the forge")
	// ErrForbidden means a bad token, or one without the permission.
	ErrForbidden = errors.New("refused by the forge")
	// ErrUnavailable means an outage or a rate limit: the call is worth repeating later.
	// A write that failed so may have taken effect.
	ErrUnavailable = errors.New("the forge is unavailable")
)

// answerError is an answer other than success.
type answerError struct {
	status  int
	message string
	// until is set for a rate limit, and says when it ends.
	until time.Time
}

func newAnswerError(status int, body []byte) *answerError {
	var parsed struct {
		Message string          `json:"message"`
		Errors  json.RawMessage `json:"errors"`
	}
	message := string(body)
	if json.Unmarshal(body, &parsed) == nil && parsed.Message != "" {
		message = parsed.Message + " " + string(parsed.Errors)
	}
	return &answerError{status: status, message: oneLine(message, 300)}
}

func (e *answerError) Error() string {
	switch {
	case !e.until.IsZero():
		return "the forge's rate limit lasts until " + e.until.UTC().Format(time.RFC3339)
	case e.status == http.StatusUnauthorized:
		return fmt.Sprintf("the forge does not accept the token (%s)", e.message)
	}
	return fmt.Sprintf("the forge answered %d %s: %s", e.status, http.StatusText(e.status), e.message)
}

func (e *answerError) Unwrap() error {
	switch {
	case !e.until.IsZero(), e.status >= 500, e.status == http.StatusRequestTimeout:
		return ErrUnavailable
	case e.status == http.StatusNotFound, e.status == http.StatusGone:
		return ErrNotFound
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden:
		return ErrForbidden
	}
	return nil
}

func answered(err error, status int) bool {
	var answer *answerError
	return errors.As(err, &answer) && answer.status == status && answer.until.IsZero()
}

// oneLine fits outside text into a field of at most limit characters.
func oneLine(s string, limit int) string {
	letters := []rune(strings.TrimSpace(text.Line(s)))
	if len(letters) > limit {
		letters = append(letters[:limit-1], '…')
	}
	return string(letters)
}
