package service

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	vegeta "github.com/tsenart/vegeta/v12/lib"
)

const (
	requestTimeout = 30 * time.Second
	// maxInFlight bounds the open connections. A request that must wait for one is charged for the wait.
	maxInFlight = 2000
	// timerSlack is how late a timer may fire on a quiet machine. That much is the generator's and not the service's.
	timerSlack = 2 * time.Millisecond
)

// traffic is what came of a stretch of load.
type traffic struct {
	requests, errors int
	firstError       string
	// figures are latencies in nanoseconds and the throughput, of good responses alone.
	figures map[string]float64
}

// schedule paces a fixed number of requests, and knows when each was due.
type schedule struct {
	interval time.Duration
	total    uint64
	began    atomic.Pointer[time.Time]
}

func (s *schedule) Pace(elapsed time.Duration, sent uint64) (wait time.Duration, stop bool) {
	if sent == 0 {
		s.began.Store(new(time.Now().Add(-elapsed)))
	}
	return time.Duration(sent)*s.interval - elapsed, sent >= s.total
}

func (s *schedule) Rate(time.Duration) float64 { return float64(time.Second) / float64(s.interval) }

// latency runs from when the request was due, so a stall counts for every request that it held up.
func (s *schedule) latency(result *vegeta.Result) time.Duration {
	due := s.began.Load().Add(time.Duration(result.Seq) * s.interval)
	return result.Latency + max(0, result.Timestamp.Sub(due)-timerSlack)
}

func isGood(status int) bool { return status >= 200 && status < 300 }

// newClient goes through no proxy and follows no redirect, so that only the service is measured.
func newClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{MaxIdleConnsPerHost: maxInFlight},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// sendLoad sends requests at a fixed rate, however slowly they are answered. It stops early once too many have failed.
func sendLoad(ctx context.Context, client *http.Client, target vegeta.Target, rate int, span time.Duration, allowedErrors float64) traffic {
	pace := &schedule{interval: time.Second / time.Duration(rate)}
	pace.total = uint64(max(1, span/pace.interval))
	attacker := vegeta.NewAttacker(vegeta.Client(client), vegeta.MaxWorkers(maxInFlight), vegeta.MaxBody(0))
	defer context.AfterFunc(ctx, func() { attacker.Stop() })()

	var got traffic
	var last time.Time
	latencies := hdrhistogram.New(1, int64(time.Hour), 3)
	for result := range attacker.Attack(vegeta.NewStaticTargeter(target), pace, 0, "") {
		got.requests++
		if result.Error != "" || !isGood(int(result.Code)) {
			got.errors++
			got.firstError = cmp.Or(got.firstError, result.Error, http.StatusText(int(result.Code)))
			if float64(got.errors) > allowedErrors*float64(pace.total) {
				attacker.Stop()
			}
			continue
		}
		_ = latencies.RecordValue(int64(min(pace.latency(result), time.Hour))) // it is within the range
		if result.End().After(last) {
			last = result.End()
		}
	}
	if good := latencies.TotalCount(); good > 0 {
		took := max(last.Sub(*pace.began.Load()), time.Duration(got.requests)*pace.interval)
		got.figures = map[string]float64{
			Mean: latencies.Mean(), Max: float64(latencies.Max()), Throughput: float64(good) / took.Seconds(),
			P50: float64(latencies.ValueAtQuantile(50)), P90: float64(latencies.ValueAtQuantile(90)), P99: float64(latencies.ValueAtQuantile(99)),
		}
	}
	return got
}
