// Package web is the server: the dashboard and the API behind one set of checks.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"stepwatch/internal/store"
	"stepwatch/internal/wait"
	"stepwatch/internal/web/api"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/guard"
	"stepwatch/internal/web/pages"
	"stepwatch/internal/web/source"
)

// DefaultRateLimit is the requests a second that one client may make.
const DefaultRateLimit = 500

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	// transferTimeout bounds a whole request or response, the largest of which is an upload or an artifact.
	transferTimeout = 5 * time.Minute
	idleTimeout     = 2 * time.Minute
	// drainTime is how long requests in progress get to finish at shutdown.
	drainTime = 30 * time.Second
	warmEvery = 5 * time.Second
)

// Options describe a server. Only Store is required.
type Options struct {
	source.Options

	// URL is the address that users are given, if it is not the listener's.
	URL *url.URL
	// PublicRead lets anyone read who can reach the server.
	PublicRead bool
	OIDC       *auth.OIDC
	RateLimit  int
	Logger     *slog.Logger
	// CommandFlags name the database in the commands that an empty dashboard suggests.
	CommandFlags string

	// Webhooks serves POST /hooks/{project}. It checks signatures, so it stands outside the checks of token, Host and Origin.
	Webhooks http.Handler
	// Background functions run beside the server until their context ends.
	Background []func(context.Context)
}

// Server serves once, on one listener.
type Server struct {
	options  Options
	listener net.Listener
	source   *source.Source
	gate     *auth.Gate
}

// New prepares a server, which Run starts.
func New(listener net.Listener, options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.URL = cmp.Or(options.URL, ListenerURL(listener))
	host, _, _ := net.SplitHostPort(listener.Addr().String()) // a listener without one is not taken for loopback
	site := guard.Site{Loopback: guard.IsLoopback(host), URL: options.URL}
	gate := &auth.Gate{Store: options.Store, Site: site, PublicRead: options.PublicRead, OIDC: options.OIDC}
	if site.Private() { // a shared server's output goes to logs that others read
		gate.LinkKey = rand.Text()
	}
	return &Server{options: options, listener: listener, source: source.New(options.Options), gate: gate}
}

// ListenerURL is the address at which this machine reaches a listener.
func ListenerURL(listener net.Listener) *url.URL {
	address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		address.Host = net.JoinHostPort("localhost", strconv.Itoa(tcp.Port))
	}
	return address
}

// URL is the dashboard's address, without a slash at the end.
func (s *Server) URL() string { return strings.TrimSuffix(s.options.URL.String(), "/") }

// SignInLink makes whoever opens it an admin, until the server stops. Only a server for this machine alone has one.
func (s *Server) SignInLink() string { return s.gate.Link() }

// Run serves until ctx ends, then lets requests finish and waits for the background functions.
func (s *Server) Run(ctx context.Context) error {
	defer s.source.Close()
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, work := range s.options.Background {
		background.Go(func() { work(ctx) })
	}
	background.Go(func() { s.keepWarm(ctx) })

	server := &http.Server{
		Handler: s.handler(), ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: transferTimeout, WriteTimeout: transferTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		return errors.Join(fmt.Errorf("requests were still running after %s", drainTime), server.Close())
	}
	return nil
}

// keepWarm analyses the histories before anyone asks for them, also after another process has recorded.
func (s *Server) keepWarm(ctx context.Context) {
	wait.Repeat(ctx, warmEvery, func() {
		if err := s.source.Warm(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Debug("analysing the history failed", "error", err)
		}
	})
}

func (s *Server) handler() http.Handler {
	watcher := newWatcher(s.options.Logger, s.options.Queue)
	identified := http.NewServeMux()
	(&pages.Pages{Source: s.source, Gate: s.gate, Logger: s.options.Logger, URL: s.URL(), CommandFlags: s.options.CommandFlags}).Mount(identified)
	api.Mount(identified, s.source, s.options.Logger)
	identified.Handle("GET /metrics", forReaders(watcher.metrics()))

	open := http.NewServeMux()
	open.Handle("/", s.gate.Site.Protect(gzhttp.GzipHandler(s.identify(noteRoute(identified)))))
	open.HandleFunc("GET /healthz", s.health)
	if s.options.Webhooks != nil {
		open.Handle("POST /hooks/{project...}", s.options.Webhooks)
	}
	return watcher.watch(guard.LimitRate(cmp.Or(s.options.RateLimit, DefaultRateLimit), noteRoute(open)))
}

func (s *Server) identify(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch identity, err := s.gate.Identify(r); {
		case errors.Is(err, auth.ErrBadToken):
			guard.Refuse(w, http.StatusUnauthorized, err.Error())
		case err != nil:
			s.options.Logger.Error("checking a token failed", "error", err)
			guard.Refuse(w, http.StatusServiceUnavailable, "the database cannot be reached")
		default:
			next.ServeHTTP(w, r.WithContext(auth.With(r.Context(), identity)))
		}
	})
}

func forReaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.From(r.Context()).Reads() {
			guard.Refuse(w, http.StatusUnauthorized, source.ErrStranger.Error())
			return
		}
		next.ServeHTTP(w, r)
	})
}

// health tells nothing but whether the database answers, so it needs no token.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if _, err := s.options.Store.Project(store.DefaultProject).Revision(r.Context()); err != nil {
		s.options.Logger.Error("the health check failed", "error", err)
		guard.Refuse(w, http.StatusServiceUnavailable, "the database cannot be reached")
		return
	}
	fmt.Fprintln(w, "ok")
}
