package main

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"autopilot/handlers/github"
)

// origin is a flag that holds a scheme and a host.
type origin string

func (o *origin) UnmarshalText(text []byte) error {
	trimmed := strings.ToLower(strings.TrimRight(strings.TrimSpace(string(text)), "/"))
	if trimmed == "" {
		return nil
	}
	u, err := url.Parse(trimmed)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || trimmed != u.Scheme+"://"+u.Host {
		return fmt.Errorf("%q must be a scheme and a host with no path, such as https://autopilot.example.com", text)
	}
	*o = origin(trimmed)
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
