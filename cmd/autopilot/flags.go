package main

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"autopilot/handlers/github"
)

// plainPath matches a path that is the same in a link, a cookie, a workflow and a shell command. No segment is only dots.
var plainPath = regexp.MustCompile(`^(/\.*[\w~-][\w.~-]*)*$`)

// publicURL is a flag that holds a scheme, a host and perhaps a path, with no slash at the end.
type publicURL string

func (p *publicURL) UnmarshalText(text []byte) error {
	trimmed := strings.TrimRight(strings.TrimSpace(string(text)), "/")
	if trimmed == "" {
		return nil
	}
	u, err := url.Parse(trimmed)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(trimmed, "?#"):
		return fmt.Errorf("%q must be a scheme and a host, and at most a path, such as https://tools.example.com/autopilot", text)
	case !plainPath.MatchString(u.EscapedPath()):
		return fmt.Errorf("the path of %q must be names of letters, digits and - _ . ~, with one slash between them", text)
	case strings.Contains(u.Path+"/", "/api/v1/"):
		// The clients take that for the start of a route, and drop it.
		return fmt.Errorf("%q must be the address of AutoPilot itself, without /api/v1", text)
	}
	*p = publicURL(u.Scheme + "://" + strings.ToLower(u.Host) + u.Path)
	return nil
}

// githubAPIURL is a flag that holds the address of a GitHub's API.
type githubAPIURL string

func (u *githubAPIURL) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	parsed, err := github.ParseAPIURL(string(text))
	*u = githubAPIURL(parsed)
	return err
}

// githubIssuer is a flag that holds the issuer of a GitHub's OIDC tokens.
type githubIssuer string

func (i *githubIssuer) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	parsed, err := github.ParseIssuer(string(text))
	*i = githubIssuer(parsed)
	return err
}

// network is a flag that holds a CIDR range, or one address.
type network struct {
	*net.IPNet
}

func (n *network) UnmarshalText(text []byte) error {
	cidr := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(cidr); err == nil {
		cidr = netip.PrefixFrom(address, address.BitLen()).String()
	}
	_, parsed, err := net.ParseCIDR(cidr)
	if err != nil {
		return fmt.Errorf("%q must be an address or a range, such as 10.0.0.0/8", text)
	}
	n.IPNet = parsed
	return nil
}
