package forms_test

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
	"autopilot/handlers"
)

// No route starts like this path, so an address that lacks it cannot pass for one that has it.
const publicPath = "/Tools/autopilot"

var (
	addressAttribute = regexp.MustCompile(`^(href|src|srcset|action|formaction|hx-(get|post|put|patch|delete|push-url|replace-url))$`)
	stylesheetURL    = regexp.MustCompile(`url\("?([^")]+)`)
)

func TestNoAddressLeavesThePublicPath(t *testing.T) {
	t.Parallel()
	proxy := harness.NewPathProxy(t, publicPath)
	server := apptest.Configured(t, dbtest.SQLite(t), handlers.Config{PublicURL: proxy.URL, GitHubAPIURL: hub.APIURL})
	proxy.ForwardTo(server.URL)
	cookie := signIn(t, server, server.Caller(apptest.Org, account.Owner).User.Email)
	owner := server.Anonymous().With("Cookie", cookie.Name+"="+cookie.Value)

	// A page that no link leads to is visited too, as are those that say what went wrong.
	starts := append(seed(t, server, owner), invite(owner, "newcomer@acme.example"), "/settings/nothing", "/settings/keys?org=another")
	for _, route := range server.Echo.Routes() {
		if route.Method == http.MethodGet && !strings.HasPrefix(route.Path, "/api/") && !strings.ContainsAny(route.Path, ":*") {
			starts = append(starts, route.Path)
		}
	}

	origin := strings.TrimSuffix(proxy.URL, publicPath)
	c := pathCrawl{router: router{echo: server.Echo}, t: t, origin: origin, client: owner.At(origin), seen: map[string]bool{}}
	for _, start := range starts {
		c.visit(publicPath + start)
	}
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		assert.Less(t, c.visit(c.queue[0]), http.StatusBadRequest, "a page leads to %s", c.queue[0])
	}
	assert.Subset(t, c.seen, map[string]bool{"inter.woff2": true, "htmx.min.js": true, "/autopilot/ci/history/:id?": true})
}

// pathCrawl follows one address of each shape.
type pathCrawl struct {
	router
	t      *testing.T
	origin string
	client *apptest.Client
	seen   map[string]bool
	queue  []string
}

func (c *pathCrawl) visit(address string) (status int) {
	response := c.client.Get(address)
	if location := response.Header.Get("Location"); location != "" {
		c.follow(address, http.MethodGet, location)
	}
	// Snippets and webhooks' addresses are plain text.
	assert.NotContains(c.t, strings.ReplaceAll(response.Body, c.origin+publicPath, ""), c.origin, address)

	switch mediaType := response.Header.Get("Content-Type"); {
	case strings.HasPrefix(mediaType, "text/html"):
		for _, element := range response.Page(response.Status).Find("*").EachIter() {
			c.followAttributes(address, element)
		}
	case strings.HasPrefix(mediaType, "text/css"):
		for _, match := range stylesheetURL.FindAllStringSubmatch(response.Body, -1) {
			c.follow(address, http.MethodGet, match[1])
		}
	}
	return response.Status
}

func (c *pathCrawl) followAttributes(from string, element *goquery.Selection) {
	for _, attribute := range element.Get(0).Attr {
		if !addressAttribute.MatchString(attribute.Key) || attribute.Val == "true" || attribute.Val == "false" {
			continue
		}
		method := http.MethodGet
		if attribute.Key == "hx-post" || element.Is("form[method=post], form[method=post] [formaction]") {
			method = http.MethodPost
		}
		c.follow(from, method, attribute.Val)
	}
}

func (c *pathCrawl) follow(from, method, link string) {
	base, err := url.Parse(c.origin + from)
	require.NoError(c.t, err)
	target, err := base.Parse(link)
	require.NoError(c.t, err)
	if target.Host != base.Host || strings.HasPrefix(link, "#") {
		return
	}

	own, isInside := strings.CutPrefix(target.RequestURI(), publicPath+"/")
	if !assert.True(c.t, isInside, "%s leads to %s, which must go through ui.Href or ui.Public", from, link) {
		return
	}
	route := c.routeOf(method, "/"+own)
	assert.NotEqual(c.t, "/*", route, "%s leads to %s, which is no route. Did it go through ui.Href twice?", from, link)

	_, params := withoutPeriod(own)
	shape := route + "?" + strings.Join(params, "&")
	if strings.HasSuffix(route, "*") {
		shape = path.Base(target.Path)
	}
	if method == http.MethodGet && !c.seen[shape] && len(params) <= maxParams {
		c.seen[shape] = true
		c.queue = append(c.queue, target.RequestURI())
	}
}
