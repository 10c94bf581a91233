package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// stoppedClock moves only when it is slept on.
type stoppedClock struct{ slept time.Duration }

var clockStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func (c *stoppedClock) Now() time.Time { return clockStart.Add(c.slept) }

func (c *stoppedClock) Sleep(_ context.Context, span time.Duration) error {
	c.slept += span
	return nil
}

// refusing answers the first request as given, and the others with success.
func refusing(t *testing.T, status int, message string, header ...string) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			for i := 0; i < len(header); i += 2 {
				w.Header().Set(header[i], header[i+1])
			}
			w.WriteHeader(status)
			fmt.Fprint(w, message)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func post(client *http.Client, address string) error {
	_, err := client.Post(address, "text/plain", strings.NewReader("body"))
	return err
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	reset := fmt.Sprint(clockStart.Unix() + 40)
	for name, test := range map[string]struct {
		status  int
		message string
		header  []string
		wait    time.Duration
	}{
		"seconds":    {429, "", []string{"Retry-After", "7"}, 7 * time.Second},
		"date":       {429, "", []string{"Retry-After", clockStart.Add(9 * time.Second).Format(http.TimeFormat)}, 9 * time.Second},
		"github":     {403, "", []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset}, 40 * time.Second},
		"gitlab":     {429, "", []string{"RateLimit-Remaining", "0", "RateLimit-Reset", reset}, 40 * time.Second},
		"no headers": {429, "", nil, time.Minute},
		"secondary":  {403, `{"message": "a secondary rate limit"}`, []string{"X-RateLimit-Remaining", "9", "X-RateLimit-Reset", reset}, time.Minute},
	} {
		address, requests := refusing(t, test.status, test.message, test.header...)
		clock := &stoppedClock{}
		if err := post(newClient(clock, 0), address); err != nil || requests.Load() != 2 || clock.slept != test.wait {
			t.Errorf("%s: %v after %d requests and %v, want %v", name, err, requests.Load(), clock.slept, test.wait)
		}
	}
}

func TestALongRateLimitFailsQuicklyAndIsRemembered(t *testing.T) {
	address, requests := refusing(t, 403, "", "Retry-After", "1800")
	clock := &stoppedClock{}
	client := newClient(clock, 0)
	for range 2 {
		if err := post(client, address); !errors.Is(err, ErrUnavailable) || requests.Load() != 1 || clock.slept > time.Second {
			t.Fatalf("%v after %d requests and %v", err, requests.Load(), clock.slept)
		}
	}
	clock.slept = 31 * time.Minute
	if err := post(client, address); err != nil {
		t.Errorf("after the limit: %v", err)
	}
}

func TestOnlyReadsAreRepeatedAfterAnAnswerThatIsCutShort(t *testing.T) {
	address, requests := refusing(t, 200, "[", "Content-Length", "99")
	if _, err := newClient(&stoppedClock{}, 0).Get(address); err != nil || requests.Load() != 2 {
		t.Errorf("GET: %v after %d requests", err, requests.Load())
	}
	address, requests = refusing(t, 201, "{", "Content-Length", "99")
	if err := post(newClient(&stoppedClock{}, 0), address); !errors.Is(err, ErrUnavailable) || requests.Load() != 1 {
		t.Errorf("POST: %v after %d requests", err, requests.Load())
	}
}

func TestWritesArePaced(t *testing.T) {
	address, _ := refusing(t, 200, "")
	clock := &stoppedClock{}
	client := newClient(clock, time.Second)
	_, read := client.Get(address)
	if err := errors.Join(read, post(client, address), post(client, address), post(client, address)); err != nil || clock.slept != 2*time.Second {
		t.Errorf("%v after %v", err, clock.slept)
	}
}

func TestRedirectsKeepTheHostAndTheMethod(t *testing.T) {
	elsewhere, reached := refusing(t, 200, "")
	for location, test := range map[string]struct {
		status   int
		followed bool
	}{"/renamed": {307, true}, "/as-a-read": {301, false}, elsewhere: {307, false}} {
		address, _ := refusing(t, test.status, "", "Location", location)
		if err := post(newClient(&stoppedClock{}, 0), address); (err == nil) != test.followed || reached.Load() != 0 {
			t.Errorf("%d to %s: %v", test.status, location, err)
		}
	}
}
