package sso

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"autopilot/handlers/idtoken"
)

// ParseIssuer reads an issuer as people paste one, which may be the address of its discovery document.
func ParseIssuer(text string) (string, error) {
	issuer := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "/"), idtoken.DiscoveryPath)
	u, err := url.Parse(issuer)
	if err != nil || !isSecure(issuer) || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("%q must be an https address with no query, such as https://login.example.com", text)
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// isSecure allows plain HTTP only on loopback, since whoever can change a provider's answers can sign in as anyone.
func isSecure(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero Addr, which is not loopback.
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost"))
}
