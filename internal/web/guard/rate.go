package guard

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

const (
	// burstSeconds is how many seconds' worth of requests a client may send at once.
	burstSeconds = 2
	// maxClients bounds the table of clients; those beyond it share one allowance.
	maxClients = 10_000
	// ipv6Network is the prefix length that one subscriber usually holds.
	ipv6Network = 64
)

type limiter struct {
	mutex     sync.Mutex
	perSecond int
	clients   map[netip.Addr]*rate.Limiter
	overflow  *rate.Limiter
}

// LimitRate lets each client make so many requests a second.
func LimitRate(perSecond int, next http.Handler) http.Handler {
	l := &limiter{perSecond: perSecond, clients: map[netip.Addr]*rate.Limiter{}}
	l.overflow = l.fresh()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !l.allowance(clientOf(r)).Allow() {
			w.Header().Set("Retry-After", "1")
			Refuse(w, http.StatusTooManyRequests, fmt.Sprintf("the limit is %d requests a second", perSecond))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (l *limiter) fresh() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond*burstSeconds)
}

func (l *limiter) allowance(client netip.Addr) *rate.Limiter {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if known, ok := l.clients[client]; ok {
		return known
	}
	if len(l.clients) >= maxClients {
		maps.DeleteFunc(l.clients, func(_ netip.Addr, known *rate.Limiter) bool { return known.Tokens() >= float64(known.Burst()) })
	}
	if len(l.clients) >= maxClients {
		return l.overflow
	}
	l.clients[client] = l.fresh()
	return l.clients[client]
}

// clientOf believes X-Forwarded-For only from a proxy on this machine, and only the entry that the proxy added.
func clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // all peers without an address share the zero one
	client := peer.Addr().Unmap()
	if client.IsLoopback() {
		forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])); err == nil {
			client = last.Unmap()
		}
	}
	if client.Is6() {
		return netip.PrefixFrom(client, ipv6Network).Masked().Addr()
	}
	return client
}
