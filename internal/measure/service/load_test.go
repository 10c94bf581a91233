package service

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

func loadOn(t *testing.T, allowedErrors float64, handle func(number int64, w http.ResponseWriter)) traffic {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { handle(count.Add(1), w) }))
	defer server.Close()
	return sendLoad(t.Context(), newClient(), vegeta.Target{Method: http.MethodGet, URL: server.URL}, 200, 500*time.Millisecond, allowedErrors)
}

// A generator that waits for each answer would see one slow request in a hundred.
func TestAStallCountsForEveryRequestBehindIt(t *testing.T) {
	t.Parallel()
	var world sync.Mutex
	got := loadOn(t, 0, func(number int64, _ http.ResponseWriter) {
		world.Lock()
		defer world.Unlock()
		if number == 1 {
			time.Sleep(600 * time.Millisecond)
		}
	})
	if got.requests != 100 || got.errors != 0 || got.figures[P50] < float64(200*time.Millisecond) {
		t.Errorf("%+v", got)
	}
}

func TestErrorsAreNotFastResponses(t *testing.T) {
	t.Parallel()
	got := loadOn(t, 1, func(number int64, w http.ResponseWriter) {
		if number%4 != 0 {
			w.WriteHeader([]int{0, http.StatusFound, http.StatusNotFound, http.StatusServiceUnavailable}[number%4])
			return
		}
		time.Sleep(50 * time.Millisecond)
	})
	if got.errors != 75 || got.figures[P50] < float64(50*time.Millisecond) || got.figures[Throughput] > 50 {
		t.Errorf("%+v", got)
	}
}

func TestALateRequestIsTimedFromWhenItWasDue(t *testing.T) {
	pace, began := &schedule{interval: time.Second}, time.Now()
	pace.began.Store(&began)
	if got := pace.latency(&vegeta.Result{Seq: 2, Timestamp: began.Add(5 * time.Second), Latency: time.Second}); got != 4*time.Second-timerSlack {
		t.Errorf("got %s", got)
	}
}
