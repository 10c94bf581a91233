package forge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"stepwatch/internal/wait"
)

const (
	attempts   = 4
	firstPause = 250 * time.Millisecond
	// longestWait is the most that a call waits out of a rate limit before it fails with ErrUnavailable.
	longestWait    = 90 * time.Second
	requestTimeout = time.Minute
	largestAnswer  = 128 << 20
)

// Clock is the passing of time, which tests replace so as not to wait.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, span time.Duration) error
}

type wallClock struct{}

func (wallClock) Now() time.Time { return time.Now() }

func (wallClock) Sleep(ctx context.Context, span time.Duration) error {
	wait.Sleep(ctx, span)
	return ctx.Err()
}

// transport sends one request at a time, obeys rate limits, and repeats only what cannot
// take effect twice. It turns refusals into errors, so that all three client libraries fail alike.
type transport struct {
	clock Clock
	// pace is the least time between two writes.
	pace time.Duration
	// turn is held while a request is under way, and guards the times below.
	turn                    chan struct{}
	limitedUntil, nextWrite time.Time
}

func newClient(clock Clock, pace time.Duration) *http.Client {
	return &http.Client{
		Transport:     &transport{clock: clock, pace: pace, turn: make(chan struct{}, 1)},
		CheckRedirect: checkRedirect,
	}
}

// checkRedirect keeps the token on its host, and a write from quietly turning into a read.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	sameOrigin := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if len(via) > 5 || next.Method != first.Method || !sameOrigin {
		return errors.New("the forge redirects there; if the repository has moved, correct the project's url")
	}
	return nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		body, err = io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
	}
	ctx := request.Context()
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The pauses go by the transport's clock, as the rate limits do, so the loop is its own.
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestWait, Multiplier: 2}
	for attempt := 0; ; attempt++ {
		if err := t.wait(request); err != nil {
			return nil, err
		}
		response, err := t.send(request, body, attempt)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if attempt == attempts-1 || !repeatable(request, err) {
			return response, err
		}
		if err := t.clock.Sleep(ctx, pauses.NextBackOff()); err != nil {
			return nil, err
		}
	}
}

// wait holds a request back until the forge is ready for it.
func (t *transport) wait(request *http.Request) error {
	now, start := t.clock.Now(), t.limitedUntil
	if start.Sub(now) > longestWait {
		return &answerError{status: http.StatusTooManyRequests, until: start}
	}
	if request.Method != http.MethodGet && t.nextWrite.After(start) {
		start = t.nextWrite
	}
	if !start.After(now) {
		return nil
	}
	return t.clock.Sleep(request.Context(), start.Sub(now))
}

// send makes one attempt. It reads the whole answer, so that one cut short counts as a failure.
func (t *transport) send(request *http.Request, body []byte, attempt int) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Body, request.GetBody, request.ContentLength = nil, nil, int64(len(body))
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if request.Method != http.MethodGet {
		t.nextWrite = t.clock.Now().Add(t.pace)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if response.StatusCode < 400 {
		response.Body = io.NopCloser(bytes.NewReader(answer))
		return response, nil
	}
	failure := newAnswerError(response.StatusCode, answer)
	if span, limited := limitSpan(response, failure.message, t.clock.Now(), attempt); limited {
		t.limitedUntil = t.clock.Now().Add(span)
		failure.until = t.limitedUntil
	}
	return nil, failure
}

// limitSpan tells whether a refusal is a rate limit, and how long that lasts.
func limitSpan(response *http.Response, message string, now time.Time, attempt int) (time.Duration, bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	bounded := func(span time.Duration) time.Duration { return min(max(span, time.Second), time.Hour) }
	header := response.Header
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return bounded(time.Duration(seconds) * time.Second), true
	}
	if end, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return bounded(end.Sub(now)), true
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64)
		if err == nil && header.Get(prefix+"Remaining") == "0" {
			return bounded(time.Unix(reset, 0).Sub(now)), true
		}
	}
	limited := response.StatusCode == http.StatusTooManyRequests ||
		strings.Contains(strings.ToLower(message), "rate limit")
	return time.Minute << attempt, limited
}

// repeatable allows a second POST only where the first is known to have done nothing.
func repeatable(request *http.Request, err error) bool {
	if !errors.Is(err, ErrUnavailable) {
		return false
	}
	var answer *answerError
	var network *net.OpError
	return request.Method != http.MethodPost ||
		errors.As(err, &answer) && !answer.until.IsZero() ||
		errors.As(err, &network) && network.Op == "dial"
}
