package ui

import (
	"net/netip"
	"net/url"
)

// IsPrivateURL reports whether an address is plainly one that cannot be reached from the internet.
func IsPrivateURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate()
}
