package guard

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

var accept = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })

func request(method, host string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, "/", nil)
	r.Host = host
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func passes(handler http.Handler, r *http.Request) bool {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w.Code == http.StatusNoContent
}

func TestHostAndOrigin(t *testing.T) {
	private := Site{Loopback: true}
	proxied := Site{Loopback: true, URL: &url.URL{Scheme: "https", Host: "perf.example"}}
	for name, test := range map[string]struct {
		site    Site
		request *http.Request
		want    bool
	}{
		"address":             {private, request("GET", "127.0.0.1:8080"), true},
		"localhost":           {private, request("GET", "LocalHost:8080"), true},
		"IPv6":                {private, request("GET", "[::1]"), true},
		"rebound name":        {private, request("GET", "other.example:8080"), false},
		"lookalike name":      {private, request("GET", "localhost.other.example"), false},
		"no host":             {Site{}, request("GET", ""), false},
		"own name":            {proxied, request("GET", "perf.example"), true},
		"open, by address":    {Site{}, request("GET", "192.0.2.7:8080"), true},
		"open, rebound name":  {Site{}, request("GET", "other.example"), false},
		"own form":            {private, request("POST", "localhost:8080", "Origin", "http://localhost:8080"), true},
		"curl":                {private, request("POST", "localhost:8080"), true},
		"another port's form": {private, request("POST", "localhost:8080", "Origin", "http://localhost:3000"), false},
		"sandboxed artifact":  {private, request("POST", "localhost:8080", "Origin", "null"), false},
		"foreign read":        {private, request("GET", "localhost:8080", "Origin", "https://other.example"), false},
		"foreign, no Origin":  {private, request("POST", "localhost:8080", "Sec-Fetch-Site", "cross-site"), false},
		"foreign link":        {private, request("GET", "localhost:8080", "Sec-Fetch-Site", "cross-site"), true},
	} {
		if got := passes(test.site.Protect(accept), test.request); got != test.want {
			t.Errorf("%s: passes = %v, want %v", name, got, test.want)
		}
	}
}

func TestEachClientHasItsOwnAllowance(t *testing.T) {
	handler := LimitRate(1, accept)
	from := func(peer, forwarded string) bool {
		r := request("GET", "localhost", "X-Forwarded-For", forwarded)
		r.RemoteAddr = peer
		return passes(handler, r)
	}
	exhaust := func(peer, forwarded string) {
		for range 1000 {
			if !from(peer, forwarded) {
				return
			}
		}
		t.Fatalf("%s was never refused", peer)
	}
	exhaust("192.0.2.1:1", "")
	if !from("192.0.2.2:1", "192.0.2.1") {
		t.Error("a remote client was taken for the one that it named")
	}
	exhaust("127.0.0.1:1", "192.0.2.9, 192.0.2.3")
	if !from("127.0.0.1:1", "192.0.2.9, 192.0.2.4") {
		t.Error("clients behind one proxy share an allowance")
	}
}
