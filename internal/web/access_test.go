package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/web/auth"
)

const oneResult = "BenchmarkSum 1000 100 ns/op\n"

func byDefault(options *Options) { options.PublicRead = false }

func exposed(options *Options) {
	options.PublicRead, options.URL = false, &url.URL{Scheme: "http", Host: "perf.example"}
}

// readsOf are all the ways to read the project "secret", which has alert 1 and job 1.
var readsOf = []string{
	"/", "/benchmarks", "/benchmark?name=Hidden", "/changes", "/commit?at=" + hashOf(plantedStep), "/alerts", "/alerts/1", "/compare", "/profiles", "/jobs",
	"/api/v1/lines", "/api/v1/runs", "/api/v1/runs/1", "/api/v1/series", "/api/v1/points?name=Hidden", "/api/v1/changes",
	"/api/v1/compare?base=main&head=main", "/api/v1/alerts", "/api/v1/alerts/1", "/api/v1/jobs",
	"/jobs/1", "/jobs/1/log", "/jobs/1/artifacts/a.txt", "/api/v1/jobs/1", "/api/v1/jobs/1/log",
}

func inSecret(path string) string {
	switch {
	case strings.Contains(path, "/jobs/"):
		return "GET " + path
	case strings.Contains(path, "?"):
		return "GET " + path + "&project=secret"
	}
	return "GET " + path + "?project=secret"
}

func TestAnExposedServerShowsAProjectOnlyToItsTokens(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		s := startOn(t, location, exposed)
		s.recordStep("secret", "", "Unannounced", "Hidden")
		s.finishJob(s.startJob("secret", job.Run), map[string][]byte{"a.txt": []byte("Unannounced")})
		own, other := bearer(s.token("secret", store.ScopeRead)), bearer(s.token("other", store.ScopeAdmin))
		for _, path := range readsOf {
			s.expect(401, inSecret(path), "").lacks(t, "Unannounced")
			s.expect(404, inSecret(path), "", other...).lacks(t, "Hidden")
			s.expect(200, inSecret(path), "", own...).lacks(t, "the operator's secret")
		}
		for _, path := range []string{"/metrics", "/api/v1/projects", "/api/v1/workers"} {
			s.expect(401, "GET "+path, "")
			s.expect(200, "GET "+path, "", other...).lacks(t, "secret")
		}
		s.expect(200, "GET /", "", other...).lacks(t, "secret")
		s.expect(200, "GET /healthz", "")
	})
}

func TestWhoMayReadWithoutAToken(t *testing.T) {
	t.Parallel()
	private := start(t, byDefault)
	for _, path := range append([]string{"/metrics", "/api/v1/projects"}, readsOf...) {
		private.expect(401, "GET "+path, "") // as from a proxy that adds no header
	}
	private.expect(403, "GET /", "", "Host", "rebound.example")
	private.expect(401, "GET /", "", bearer("swt_mistyped")...)
	public := start(t, exposed, func(options *Options) { options.PublicRead = true })
	public.expect(200, "GET /", "", "Host", "perf.example")
	public.expect(401, "POST /api/v1/runs?commit=a", oneResult)
}

func TestTheLinkMakesAnAdminUntilTheServerStops(t *testing.T) {
	t.Parallel()
	location := database.SQLite(t)
	s := startOn(t, location, byDefault)
	s.recordStep("lab", "", "", "Sum")
	s.expect(401, "GET "+s.link+"x", "").has(t, "expired")
	cookie := s.expect(303, "GET "+s.link, "").Cookies()[0]
	s.expect(200, "POST /api/v1/alerts/1/accept", "").has(t, "local user")

	later := startOn(t, location, byDefault)
	later.expect(401, "GET "+strings.Replace(s.link, s.url, later.url, 1), "")
	name := "stepwatch_session" + testenv.Must(url.Parse(later.url)).Port()
	later.expect(401, "GET /", "", "Cookie", name+"="+cookie.Value)

	shared := start(t, exposed)
	shared.expect(401, "GET "+auth.LinkPath+"?key=", "")
	if shared.link != "" {
		t.Errorf("a shared server has the link %s", shared.link)
	}
}

func TestEveryWriteNeedsItsScope(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("lab", "", "", "Sum")
	s.startJob("lab", job.Run)
	reader, writer, admin := s.token("lab", store.ScopeRead), s.token("lab", store.ScopeWrite), s.token("lab", store.ScopeAdmin)
	foreign := s.token("other", store.ScopeAdmin)
	for _, write := range []struct {
		request, body   string
		short, entitled string
		status          int
	}{
		{"POST /api/v1/runs?project=lab&commit=a", oneResult, reader, writer, 201},
		{"POST /api/v1/alerts/1/noise?project=lab", "", writer, admin, 200},
		{"POST /alerts/1?project=lab", "action=reopen", writer, admin, 303},
		{"POST /api/v1/jobs/1/cancel", "", writer, admin, 200},
		{"POST /jobs/1", "", writer, admin, 303},
	} {
		s.expect(401, write.request, write.body)
		s.expect(403, write.request, write.body, bearer(write.short)...)
		s.expect(403, write.request, write.body, bearer(foreign)...)
		s.expect(403, write.request, write.body, append(bearer(write.entitled), "Origin", "http://other.example")...)
		s.expect(write.status, write.request, write.body, bearer(write.entitled)...)
	}
	s.expect(403, "POST /api/v1/jobs?project=lab", "{}", bearer(writer)...)
	s.expect(200, "GET /api/v1/alerts/1?project=lab", "").has(t, `"kind":"noise","actor":"the admin token"`, `"state":"open"`)
	s.expect(200, "GET /api/v1/jobs/1", "").has(t, `"state":"cancelled"`)
}

func TestASessionEndsWithItsToken(t *testing.T) {
	t.Parallel()
	s := start(t, exposed)
	token := &store.Token{Name: "on-call", Scope: store.ScopeRead}
	secret := testenv.Must(auth.Issue(t.Context(), s.db, token))
	s.expect(401, "POST /signin", "token=wrong").has(t, "unknown, revoked or expired")
	signIn := func() {
		cookie := s.expect(303, "POST /signin", "token=+"+secret+"%0A").Cookies()[0]
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value, secret) {
			t.Errorf("the session's cookie is %v", cookie)
		}
		s.expect(200, "GET /", "").has(t, "on-call")
	}
	signIn()
	stolen := s.browser.Jar.Cookies(testenv.Must(url.Parse(s.url)))[0].String()
	s.expect(303, "POST /signout", "")
	s.expect(401, "GET /", "", "Cookie", stolen)
	signIn()
	check(s.db.RevokeToken(t.Context(), token.ID))
	s.expect(401, "GET /", "")
	s.expect(401, "GET /", "", bearer(secret)...)
	expired := testenv.Must(auth.Issue(t.Context(), s.db, &store.Token{Scope: store.ScopeRead, Expires: time.Now().Add(-time.Second)}))
	s.expect(401, "GET /", "", bearer(expired)...)
}

func TestSigningInLeadsToNoOtherSite(t *testing.T) {
	t.Parallel()
	s := start(t)
	token := s.token("", store.ScopeRead)
	for next, want := range map[string]string{
		"/alerts?project=a": "/alerts?project=a", "//other.example": "/", "https://other.example": "/", `/\other.example`: "/", "/\t/other.example": "/", "": "/",
	} {
		if got := s.expect(303, "POST /signin", url.Values{"token": {token}, "next": {next}}.Encode()).Header.Get("Location"); got != want {
			t.Errorf("next=%q leads to %q, want %q", next, got, want)
		}
	}
}

func TestArtifactsAreConfined(t *testing.T) {
	t.Parallel()
	s := start(t)
	script := []byte("<script>alert(1)</script>")
	s.finishJob(s.startJob("lab", job.Run), map[string][]byte{"a.html": script, "a.svg": script, "a.js": script, "a.css": script, "odd name?.txt": script})
	for name, want := range map[string]string{
		"a.html": "text/html; charset=utf-8", "odd name?.txt": "text/plain; charset=utf-8",
		"a.svg": "application/octet-stream", "a.js": "application/octet-stream", "a.css": "application/octet-stream", job.ZipName: "application/octet-stream",
	} {
		header := s.expect(200, "GET "+ArtifactURL(s.url, 1, name), "").Header
		policy := header.Get("Content-Security-Policy")
		if header.Get("Content-Type") != want || header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasPrefix(policy, "sandbox allow-scripts;") {
			t.Errorf("%s is served with %v", name, header)
		}
	}
}

func TestWebhooksStandOutsideTheChecks(t *testing.T) {
	t.Parallel()
	s := start(t, exposed, func(options *Options) {
		options.Webhooks = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.PathValue("project"), http.StatusAccepted)
		})
	})
	s.expect(202, "POST /hooks/engine", "", "Host", "tunnel.example").has(t, "engine")
}
