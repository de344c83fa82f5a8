package github

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// DefaultAPIURL is the API of github.com.
const DefaultAPIURL = "https://api.github.com"

const (
	publicHost       = "github.com"
	dataResidency    = ".ghe.com"
	enterprisePrefix = "/api/v3"
)

var errBadAPIURL = errors.New("must be the address of GitHub's API, such as https://api.github.com or https://HOST/api/v3, with no user name or query")

// ParseAPIURL returns the one spelling of an API's address. It also takes a bare host, and the address of a GitHub's pages.
func ParseAPIURL(text string) (string, error) {
	text = strings.Trim(text, " \t\r\n\"'")
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return "", errBadAPIURL
	}

	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	path := strings.TrimRight(u.EscapedPath(), "/")
	site := strings.TrimPrefix(strings.TrimPrefix(host, "www."), "api.")
	switch {
	case site == publicHost, strings.HasSuffix(site, dataResidency):
		return "https://api." + site, nil
	case strings.EqualFold(path, enterprisePrefix), strings.EqualFold(path, "/api"):
		path = enterprisePrefix
	case path == "" && u.Scheme == "https" && !isLoopback(u.Hostname()) && !strings.HasPrefix(host, "api."):
		// An Enterprise Server's pages. Plain HTTP or a loopback address is more likely a proxy, and is taken as it is.
		path = enterprisePrefix
	}
	return u.Scheme + "://" + host + path, nil
}

// deliveryHost returns the host that deliveries name for the GitHub that has some address. Where that is not certain it returns "",
// which the domain takes for any host, so that a repository is never split in two.
func deliveryHost(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	switch host := strings.ToLower(u.Hostname()); {
	case host == "api."+publicHost:
		return publicHost
	case isLoopback(host), strings.HasSuffix(host, dataResidency):
		return ""
	default:
		return host
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
