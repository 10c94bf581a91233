package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"stepwatch/internal/lab/queue"
)

const scrapeTimeout = 5 * time.Second

// watcher logs and counts requests.
type watcher struct {
	logger    *slog.Logger
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newWatcher(logger *slog.Logger, jobs *queue.Queue) *watcher {
	w := &watcher{
		logger: logger, registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stepwatch_http_requests_total", Help: "Requests answered, by route and status."}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stepwatch_http_request_duration_seconds", Help: "Time taken to answer, by route."}, []string{"route"}),
	}
	w.registry.MustRegister(w.requests, w.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if jobs != nil {
		w.registry.MustRegister(queueCollector{jobs,
			prometheus.NewDesc("stepwatch_jobs", "Jobs, by state.", []string{"state"}, nil),
			prometheus.NewDesc("stepwatch_workers", "Workers that are alive.", nil, nil)})
	}
	return w
}

func (w *watcher) metrics() http.Handler {
	return promhttp.HandlerFor(w.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: true})
}

// exchange is a response on its way out.
type exchange struct {
	http.ResponseWriter
	status int
	route  string
}

type exchangeKey struct{}

func (e *exchange) WriteHeader(status int) {
	e.status = status
	e.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// watch logs the path without the query, which can hold a sign-in's code.
func (w *watcher) watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		start, e := time.Now(), &exchange{ResponseWriter: out, status: http.StatusOK}
		next.ServeHTTP(e, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e)))
		took, route := time.Since(start), cmp.Or(e.route, "refused")
		w.requests.WithLabelValues(route, strconv.Itoa(e.status)).Inc()
		w.durations.WithLabelValues(route).Observe(took.Seconds())
		level := slog.LevelInfo
		if r.Method == http.MethodGet && e.status < http.StatusBadRequest || e.status == http.StatusTooManyRequests {
			level = slog.LevelDebug
		}
		w.logger.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", e.status, "ms", took.Milliseconds(), "client", r.RemoteAddr)
	})
}

// noteRoute labels a request by the innermost pattern that it matched: paths are too many to be labels.
func noteRoute(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mux.ServeHTTP(w, r)
		if e, ok := r.Context().Value(exchangeKey{}).(*exchange); ok {
			e.route = cmp.Or(e.route, r.Pattern)
		}
	})
}

type queueCollector struct {
	queue         *queue.Queue
	jobs, workers *prometheus.Desc
}

func (c queueCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.jobs
	out <- c.workers
}

func (c queueCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	if counts, err := c.queue.Counts(ctx); err == nil {
		for _, state := range []queue.State{queue.Queued, queue.Running, queue.Recording, queue.Done, queue.Failed, queue.Cancelled} {
			out <- prometheus.MustNewConstMetric(c.jobs, prometheus.GaugeValue, float64(counts[state]), string(state))
		}
	}
	if workers, err := c.queue.Serving(ctx, ""); err == nil {
		out <- prometheus.MustNewConstMetric(c.workers, prometheus.GaugeValue, float64(len(workers)))
	}
}
