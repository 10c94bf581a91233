package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"stepwatch/internal/testenv"
)

// This test opens no connection.
func TestOnlyAddressesOnTheInternetArePublic(t *testing.T) {
	own := []netip.Prefix{netip.MustParsePrefix("198.51.100.7/24"), netip.MustParsePrefix("2001:db8:1::7/64")}
	for want, addresses := range map[bool]string{
		true: "203.0.113.5 ::ffff:203.0.113.5 2001:db8:2::5 64:ff9b::203.0.113.5 172.32.0.1",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
			168.63.129.16 192.0.0.192 224.0.0.1 255.255.255.255 198.51.100.7 198.51.100.8 2001:db8:1::8
			:: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1
			64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := isPublic(netip.MustParseAddr(address), own); got != want {
				t.Errorf("%s: public is %v", address, got)
			}
		}
	}
}

// Nor does this one.
func TestOnlyWebPortsAndExactMirrorsResolve(t *testing.T) {
	proxy := &Proxy{Mirrors: []Mirror{testenv.Must(ParseMirror("http://Mirror.invalid/simple/"))}}
	for destination, want := range map[string]bool{
		"mirror.invalid:80": true, "mirror.invalid:5432": false, "203.0.113.5:443": true, "203.0.113.5:25": false,
		"127.0.0.1:80": false, "localhost:443": false, "[::1]:443": false, "nonsense": false,
	} {
		if _, err := proxy.resolve(t.Context(), destination); (err == nil) != want {
			t.Errorf("%s: %v", destination, err)
		}
	}
}

func serve(t *testing.T, upstream *url.URL, mirrors ...Mirror) *url.URL {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	go (&Proxy{Mirrors: mirrors, Upstream: http.ProxyURL(upstream), Log: io.Discard}).Serve(t.Context(), listener)
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

func TestAServerOnLoopbackIsReachedOnlyAsAMirror(t *testing.T) {
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		var requests atomic.Int32
		server := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			_, _ = fmt.Fprint(w, "a package")
		}))
		defer server.Close()
		mirror := testenv.Must(ParseMirror(server.URL))
		for proxy, want := range map[*url.URL]bool{
			serve(t, nil):                           false,
			serve(t, nil, mirror):                   true,
			serve(t, serve(t, nil, mirror), mirror): true,
			serve(t, serve(t, nil, mirror)):         false,
			serve(t, serve(t, nil), mirror):         false,
		} {
			transport := server.Client().Transport.(*http.Transport).Clone()
			transport.Proxy = http.ProxyURL(proxy)
			var body []byte
			response, err := (&http.Client{Transport: transport}).Get(server.URL)
			if err == nil {
				body = testenv.Must(io.ReadAll(response.Body))
				_ = response.Body.Close()
			}
			if reached := requests.Swap(0) > 0; reached != want || want && string(body) != "a package" {
				t.Errorf("%s: reached is %v, with %q and %v", server.URL, reached, body, err)
			}
		}
	}
}
