// Package egress is the only way out of an untrusted job's network: a web proxy
// that reaches the public internet and the operator's mirrors, and nothing else.
package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"
)

const patience = 30 * time.Second

// Proxy answers CONNECT and plain HTTP requests.
type Proxy struct {
	Mirrors []Mirror
	// Upstream is the proxy that this machine must use for a request, as in http.Transport.
	Upstream func(*http.Request) (*url.URL, error)
	// Log is told why a request failed, which the tools that ask rarely show.
	Log io.Writer
}

// Serve answers on a listener until ctx ends, and then ends its connections.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	silent := log.New(io.Discard, "", 0)
	plain := &httputil.ReverseProxy{
		Rewrite:      func(*httputil.ProxyRequest) {}, // a request to a proxy has its whole address
		Transport:    &http.Transport{DialContext: p.Dial, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: p.refuse,
		ErrorLog:     silent,
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				p.tunnel(ctx, w, r)
			} else {
				plain.ServeHTTP(w, r)
			}
		}),
		ReadHeaderTimeout: patience,
		ErrorLog:          silent,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener) // it ends only by being closed
}

func (p *Proxy) refuse(w http.ResponseWriter, _ *http.Request, err error) {
	_, _ = fmt.Fprintf(p.Log, "stepwatch: %v\n", err)
	http.Error(w, err.Error(), http.StatusBadGateway)
}

func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	remote, err := p.Dial(ctx, "tcp", r.Host)
	if err != nil {
		p.refuse(w, r, err)
		return
	}
	defer func() { _ = remote.Close() }()
	client, early, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// A failed write shows again at once, in Join.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(remote, early, int64(early.Reader.Buffered()))
	Join(ctx, client, remote)
}

// Dial connects to a HOST:PORT that may be reached.
func (p *Proxy) Dial(ctx context.Context, _, destination string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	targets, err := p.resolve(ctx, destination)
	if err != nil {
		return nil, fmt.Errorf("%w; if it is a mirror, name it with the worker's --mirror", err)
	}
	scheme := "https"
	if strings.HasSuffix(destination, ":"+webPorts["http"]) {
		scheme = "http"
	}
	upstream, err := p.Upstream(&http.Request{URL: &url.URL{Scheme: scheme, Host: destination}})
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	dialer := &net.Dialer{Timeout: patience / time.Duration(len(targets))}
	for _, target := range targets {
		if upstream == nil {
			conn, err = dialer.DialContext(ctx, "tcp", target)
		} else {
			conn, err = dialThrough(ctx, dialer, upstream, target)
		}
		if err == nil {
			break
		}
	}
	return conn, err
}

// resolve gives the very addresses that it has checked, so that a second look-up cannot give others.
func (p *Proxy) resolve(ctx context.Context, destination string) ([]string, error) {
	if slices.Contains(p.Mirrors, Mirror(strings.ToLower(destination))) {
		return []string{destination}, nil
	}
	refusal := fmt.Errorf("untrusted code may reach only the public web, and not %q", destination)
	host, port, err := net.SplitHostPort(destination)
	if err != nil || port != webPorts["http"] && port != webPorts["https"] {
		return nil, refusal
	}
	own, err := ownNetworks()
	if err != nil {
		return nil, err
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, fmt.Errorf("the address of %q cannot be found", host)
	}
	var targets []string
	for _, address := range addresses {
		if isPublic(address, own) {
			targets = append(targets, net.JoinHostPort(address.Unmap().String(), port))
		}
	}
	if len(targets) == 0 {
		return nil, refusal
	}
	return targets, nil
}

func dialThrough(ctx context.Context, dialer *net.Dialer, upstream *url.URL, target string) (net.Conn, error) {
	dial := dialer.DialContext
	if upstream.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	conn, err := dial(ctx, "tcp", hostAndPort(upstream))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := askForTunnel(conn, upstream.User, target); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the machine's own proxy does not connect to %s: %w", target, err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{},
	}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// A web server says nothing until it is asked, so the buffer takes nothing of the tunnel's.
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answers %s", response.Status)
	}
	return err
}
