package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"stepwatch/internal/testenv"
	"stepwatch/internal/web/auth"
)

// provider is an OpenID Connect provider on loopback. It insists on the client's secret and on PKCE.
type provider struct {
	url    string
	grants sync.Map // challenge to signed token
	key    *ecdsa.PrivateKey
}

func newProvider(t *testing.T) *provider {
	p := &provider{key: testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			keys.ServeHTTP(w, r)
			return
		}
		signed, granted := p.grants.Load(oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")))
		if _, secret, _ := r.BasicAuth(); !granted || secret != "hush" {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		check(json.NewEncoder(w).Encode(map[string]any{"access_token": "a", "token_type": "Bearer", "id_token": signed}))
	}))
	t.Cleanup(server.Close)
	keys.SetIssuer(server.URL)
	p.url = server.URL
	return p
}

// approve begins a sign-in, and returns the request with which the provider would send the browser back.
func (p *provider) approve(s *site, key *ecdsa.PrivateKey, claims map[string]any) string {
	asked := testenv.Must(s.expect(303, "GET /signin/oidc?next=/alerts", "").Location()).Query()
	all := map[string]any{"iss": p.url, "aud": "lab", "sub": "u1", "nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix(), "email_verified": true}
	maps.Copy(all, claims)
	p.grants.Store(asked.Get("code_challenge"), oidctest.SignIDToken(key, "k", oidc.ES256, string(testenv.Must(json.Marshal(all)))))
	return "GET " + asked.Get("redirect_uri") + "?code=c&state=" + url.QueryEscape(asked.Get("state"))
}

func TestSigningInThroughOIDC(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	s := start(t, func(options *Options) {
		options.OIDC = &auth.OIDC{Issuer: p.url, ClientID: "lab", ClientSecret: "hush", Readers: []string{"@example.org"}, Admins: []string{"group:perf", "lead@example.org"}}
	})
	s.recordStep("lab", "", "", "Sum")
	const triage = "POST /api/v1/alerts/1/accept"
	for name, claims := range map[string]map[string]any{
		"another domain":     {"email": "a@notexample.org"},
		"a domain as a name": {"email": "a@example.org@other.example"},
		"unverified":         {"email": "lead@example.org", "email_verified": false},
		"another client's":   {"email": "lead@example.org", "aud": "other"},
		"another sign-in's":  {"email": "lead@example.org", "nonce": "old"},
		"expired":            {"email": "lead@example.org", "exp": 1},
	} {
		t.Log(name)
		s.expect(401, p.approve(s, p.key, claims), "")
	}
	lead := map[string]any{"email": "Lead@example.org"}
	s.expect(401, p.approve(s, testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), lead), "").has(t, "not valid")
	s.expect(401, p.approve(s, p.key, lead)+"x", "").has(t, "did not begin in this browser")
	s.expect(401, triage, "")

	back := p.approve(s, p.key, map[string]any{"email": "a@example.org"})
	if next := s.expect(303, back, "").Header.Get("Location"); next != "/alerts" {
		t.Errorf("the sign-in ends at %q", next)
	}
	s.expect(401, back, "")
	s.expect(200, "GET /", "", "X-Forwarded-For", "192.0.2.7").has(t, "a@example.org")
	s.expect(403, triage, "")
	s.expect(303, p.approve(s, p.key, map[string]any{"groups": []string{"perf"}}), "")
	s.expect(200, triage, "").has(t, `"actor":"u1"`)
	s.expect(303, p.approve(s, p.key, lead), "")
	s.expect(200, triage, "")
}
