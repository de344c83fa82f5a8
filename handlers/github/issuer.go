package github

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
)

const (
	publicIssuerHost    = "token.actions.githubusercontent.com"
	issuerHostPrefix    = "token.actions."
	enterpriseTokenPath = "/_services/token"
)

var errBadIssuer = errors.New("must be the issuer that GitHub's OIDC tokens name, such as https://" + publicIssuerHost + ", with no user name or query")

// DefaultIssuer returns the issuer of workflows' tokens on the GitHub that has an API.
func DefaultIssuer(apiURL string) string {
	pages := WebURL(apiURL)
	switch host := hostname(pages); {
	case host == publicHost:
		return "https://" + publicIssuerHost
	case strings.HasSuffix(host, dataResidency):
		return "https://" + issuerHostPrefix + host
	default:
		return pages + enterpriseTokenPath
	}
}

// ParseIssuer returns an issuer as tokens spell it.
func ParseIssuer(text string) (string, error) {
	issuer, ok := normalizeURL(text)
	if !ok {
		return "", errBadIssuer
	}
	return issuer, nil
}

// hostsOf returns the names of the GitHub that has an issuer and an API, starting with the one that its deliveries use.
// The issuer is the better guide, since the API may be reached through a proxy.
func hostsOf(issuer, apiURL string) []string {
	byAPI := hostname(WebURL(apiURL))
	switch host := hostname(issuer); {
	case host == publicIssuerHost:
		return []string{publicHost}
	case strings.HasSuffix(host, dataResidency):
		return []string{strings.TrimPrefix(host, issuerHostPrefix)}
	case strings.HasSuffix(issuer, enterpriseTokenPath) && !isLoopback(host):
		return []string{host}
	default:
		return []string{cmp.Or(deliveryHost(apiURL), publicHost), byAPI}
	}
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// normalizeURL returns an HTTP address with its host in lower case, and with no default port or trailing slash.
func normalizeURL(text string) (normal string, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/"), true
}

// hostname returns "" for an address that cannot be read.
func hostname(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
