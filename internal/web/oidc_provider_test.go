package web

import (
	"bufio"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"stepwatch/internal/testenv"
	"stepwatch/internal/web/auth"
)

func TestSigningInThroughARealProvider(t *testing.T) {
	t.Parallel()
	library := os.Getenv("STEPWATCH_TEST_OIDC_PROVIDER")
	if library == "" {
		testenv.Lacks(t, "STEPWATCH_TEST_OIDC_PROVIDER does not name lib/index.js of npm's oidc-provider")
	}
	port := strconv.Itoa(testenv.Must(testenv.FreePort()))
	s := start(t, byDefault, func(options *Options) {
		options.OIDC = &auth.OIDC{
			Issuer: "http://127.0.0.1:" + port, ClientID: "lab", ClientSecret: "hush",
			Readers: []string{"@example.org"}, Admins: []string{"group:perf"},
		}
	})
	s.recordStep("lab", "", "", "Sum")
	provider := exec.CommandContext(t.Context(), testenv.Program(t, "node"),
		"testdata/provider.mjs", library, port, s.url+auth.CallbackPath)
	printed := bufio.NewScanner(testenv.Must(provider.StdoutPipe()))
	check(provider.Start())
	t.Cleanup(func() { _ = provider.Wait() })
	for printed.Text() != "listening" {
		if !printed.Scan() {
			t.Fatal("the provider did not start")
		}
	}

	for email, want := range map[string]struct{ read, triage int }{
		"stranger@example.com": {401, 401}, "reader@example.org": {200, 403}, "lead@example.org": {200, 200},
	} {
		s.browser.Jar = testenv.Must(cookiejar.New(nil))
		following := &http.Client{Jar: s.browser.Jar}
		page := testenv.Must(following.Get(s.url + "/signin/oidc?next=/alerts"))
		for _, prompt := range []string{"login", "consent"} {
			check(page.Body.Close())
			form := url.Values{"prompt": {prompt}, "login": {email}, "password": {"any"}}
			page = testenv.Must(following.PostForm(page.Request.URL.String(), form))
		}
		check(page.Body.Close())
		if page.StatusCode != want.read {
			t.Errorf("the sign-in of %s ends with %s at %s", email, page.Status, page.Request.URL.Path)
		}
		s.expect(want.triage, "POST /api/v1/alerts/1/accept", "")
	}
}
