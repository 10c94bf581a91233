// Package pages is the dashboard. The same handlers answer a browser and,
// followed from link to link, write the static site.
package pages

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
)

// maxFormBytes bounds a form, none of which has more than a token and an address.
const maxFormBytes = 16 << 10

// Pages serves the dashboard.
type Pages struct {
	Source *source.Source
	Gate   *auth.Gate
	Logger *slog.Logger
	// URL is the server's address and CommandFlags name its database, for the commands that an empty one suggests.
	URL, CommandFlags string

	// site is set while publishing.
	site *site
}

// Mount adds the routes. Their requests must carry an auth.Identity.
func (p *Pages) Mount(mux *http.ServeMux) {
	for pattern, handle := range map[string]func(*visit) error{
		"GET /{$}":                               (*visit).overview,
		"GET /benchmarks":                        (*visit).benchmarks,
		"GET /benchmark":                         (*visit).benchmark,
		"GET /changes":                           (*visit).changes,
		"GET /changes/net":                       (*visit).net,
		"GET /commit":                            (*visit).commit,
		"GET /alerts":                            (*visit).alerts,
		"GET /alerts/{number}":                   (*visit).alert,
		"POST /alerts/{number}":                  (*visit).actOnAlert,
		"GET /" + badgeName:                      (*visit).badge,
		"GET /compare":                           (*visit).compare,
		"GET /pulls":                             (*visit).pulls,
		"GET /pulls/{number}":                    (*visit).pull,
		"GET /profiles":                          (*visit).profiles,
		"GET /jobs":                              (*visit).jobs,
		"GET /jobs/{number}":                     (*visit).job,
		"POST /jobs/{number}":                    (*visit).cancelJob,
		"GET /jobs/{number}/log":                 (*visit).jobLog,
		"GET /jobs/{number}/artifacts/{name...}": (*visit).artifact,
		"/":                                      func(*visit) error { return source.Missing("this page") },
	} {
		mux.Handle(pattern, p.handler(func(v *visit) error {
			if !v.page.Who.Reads() {
				return source.ErrStranger
			}
			return handle(v)
		}))
	}
	mux.Handle("GET /signin", p.handler((*visit).signInForm))
	mux.Handle("GET "+auth.LinkPath, p.handler((*visit).followLink))
	mux.Handle("POST /signin", p.handler((*visit).signIn))
	mux.Handle("POST /signout", p.handler((*visit).signOut))
	mux.Handle("GET /signin/oidc", p.handler((*visit).beginOIDC))
	mux.Handle("GET "+auth.CallbackPath, p.handler((*visit).finishOIDC))
	mux.HandleFunc("GET /assets/{name}", serveAsset)
}

// errNoResults sends a visitor to the guide for an empty database.
var errNoResults = errors.New("there are no results yet")

func (p *Pages) handler(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		v := p.newVisit(w, r)
		err := handle(v)
		if errors.Is(err, errNoResults) {
			err = v.show("welcome", "No results yet", map[string]string{"URL": p.URL, "Flags": p.CommandFlags})
		}
		switch {
		case err == nil || r.Context().Err() != nil:
		case p.site != nil:
			p.site.fail(r.URL, err)
		default:
			v.explain(err)
		}
	})
}

// explain shows an error in place of the page.
func (v *visit) explain(err error) {
	v.status = source.Status(err)
	words := err.Error()
	if v.status >= http.StatusInternalServerError {
		v.Logger.Error("a page failed", "path", v.r.URL.Path, "error", err)
		words = "The server failed to make this page. Its log says why."
	}
	if v.status == http.StatusUnauthorized {
		v.w.Header().Set("WWW-Authenticate", "Bearer")
		err = v.showSignIn(v.r.URL.RequestURI(), "")
	} else {
		err = v.show("problem", http.StatusText(v.status), sentence(words))
	}
	if err != nil {
		v.Logger.Error("an error page failed", "error", err)
	}
}

// show renders a page whole before it sends any of it, so that a failure can still have its own status.
func (v *visit) show(template, title string, body any) error {
	v.page.Title, v.page.Body = title, body
	v.frame()
	var rendered bytes.Buffer
	if err := templates()[template].ExecuteTemplate(&rendered, "page", &v.page); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = v.w.Write(rendered.Bytes()) // the reader has left
	return nil
}

func (v *visit) redirect(address string) error {
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	return nil
}

// Address is a path with a query, which is given as names and values in turn.
func Address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		// The configuration without labels is named by the empty text.
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" && !strings.HasSuffix(pairs[i], "config") {
			query.Del(pairs[i])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
