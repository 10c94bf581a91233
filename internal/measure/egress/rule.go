package egress

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

var webPorts = map[string]string{"http": "80", "https": "443"}

// notPublic are the ranges that lead into a local network, beyond those that netip knows to.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, which clouds and VPNs use too
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
	netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),    // test networks
	netip.MustParsePrefix("240.0.0.0/4"),      // reserved, and used within clouds
	netip.MustParsePrefix("2001::/32"),        // Teredo and 6to4, which wrap any IPv4 address
	netip.MustParsePrefix("2002::/16"),
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// isPublic reports whether an address lies on the internet, and on none of this machine's own networks.
func isPublic(address netip.Addr, own []netip.Prefix) bool {
	address = address.Unmap()
	if nat64.Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	if address.Is6() && !holds(globalIPv6) {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(notPublic, holds) && !slices.ContainsFunc(own, holds)
}

func ownNetworks() ([]netip.Prefix, error) {
	addresses, err := net.InterfaceAddrs()
	var networks []netip.Prefix
	for _, address := range addresses {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			networks = append(networks, network)
		}
	}
	return networks, err
}

// Mirror is a HOST:PORT that the operator has named. It may be reached wherever it lies.
type Mirror string

// ParseMirror reads a web address, or a HOST or HOST:PORT that speaks HTTPS.
func ParseMirror(address string) (Mirror, error) {
	withScheme := address
	if !strings.Contains(address, "://") {
		withScheme = "https://" + address
	}
	parsed, err := url.Parse(withScheme)
	if err != nil || parsed.Hostname() == "" || webPorts[parsed.Scheme] == "" {
		return "", fmt.Errorf("%q is not an address such as https://mirror.internal:8443", address)
	}
	return Mirror(strings.ToLower(hostAndPort(parsed))), nil
}

func hostAndPort(address *url.URL) string {
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), webPorts[address.Scheme]))
}

// LoopbackPort is the port of a mirror on this machine, and else empty.
func (m Mirror) LoopbackPort() string {
	host, port, _ := net.SplitHostPort(string(m)) // ParseMirror joined them
	if host != "localhost" && host != "127.0.0.1" {
		return ""
	}
	return port
}
