// Package guard turns away requests that no handler should see: those for a
// foreign host, those from a foreign origin, and those that come too fast.
package guard

import (
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// pagePolicy lets a page load its own styles, scripts and images, and nothing else.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Site says where a server can be reached.
type Site struct {
	// Loopback says that the listener takes connections from this machine only.
	Loopback bool
	// URL is the address that users are given, if it differs from the listener's.
	URL *url.URL
}

// Private reports whether the server is meant for this machine alone.
func (s Site) Private() bool {
	return s.Loopback && (s.URL == nil || IsLoopback(s.URL.Hostname()))
}

// Secure reports whether browsers reach the server over TLS.
func (s Site) Secure(r *http.Request) bool {
	return r.TLS != nil || s.URL != nil && s.URL.Scheme == "https"
}

// IsLoopback reports whether a host name or address means this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Protect checks Host and Origin, and sets the headers that confine a page.
func (s Site) Protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	machine, _ := os.Hostname() // without a name, the machine is still reachable by address
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !s.answersTo(r.Host, machine):
			Refuse(w, http.StatusForbidden, "this server does not answer to that host name; start it with --url if the name is its own")
		case s.foreignOrigin(r) || origins.Check(r) != nil:
			Refuse(w, http.StatusForbidden, "requests from another origin are refused")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo keeps out DNS rebinding, in which a stranger's name is pointed at this server.
func (s Site) answersTo(authority, machine string) bool {
	host, _, err := net.SplitHostPort(authority)
	if err != nil {
		host = strings.Trim(authority, "[]")
	}
	if IsLoopback(host) || s.URL != nil && strings.EqualFold(host, s.URL.Hostname()) {
		return true
	}
	_, err = netip.ParseAddr(host)
	return !s.Loopback && (err == nil || host != "" && strings.EqualFold(host, machine))
}

func (s Site) foreignOrigin(r *http.Request) bool {
	if r.Header.Get("Origin") == "" {
		return false
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err != nil || !strings.EqualFold(origin.Host, r.Host) && (s.URL == nil || !strings.EqualFold(origin.Host, s.URL.Host))
}

// Refuse answers with an RFC 9457 problem, the form that all the API's errors have.
func Refuse(w http.ResponseWriter, status int, detail string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"title": http.StatusText(status), "status": status, "detail": detail})
}
