package forms_test

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/views/ui"
)

// Filters combine without end, so the crawl visits only a few addresses of each shape, and none with many parameters.
const (
	visitsPerShape = 8
	maxParams      = 2
)

// page is a page as a tab loaded it.
type page struct {
	address string
	html    string
	forms   []*form
}

// router names the route of an address.
type router struct {
	echo *echo.Echo
}

func (r router) routeOf(method, address string) string {
	parsed, _ := url.Parse(address) // Every address comes from a page of ours.
	c := r.echo.NewContext(nil, nil)
	r.echo.Router().Find(method, parsed.Path, c)
	return c.Path()
}

func (r router) parse(t *testing.T, address, html string) (*page, *goquery.Document) {
	document, err := goquery.NewDocumentFromReader(strings.NewReader(html))
	require.NoError(t, err)

	p := &page{address: address, html: html}
	for index, element := range document.Find(postForms).EachIter() {
		f := parseForm(p, index, element, document)
		f.route = r.routeOf(http.MethodPost, f.action)
		p.forms = append(p.forms, f)
	}
	return p, document
}

// crawl loads every page that links lead to, and checks that each link, form and download on them names the organization.
func (r router) crawl(t *testing.T, client *apptest.Client, orgID string, queue ...string) []*page {
	var pages []*page
	seen := map[string]bool{}
	visits := map[string]int{}
	starts := slices.Clone(queue)

	for ; len(queue) > 0; queue = queue[1:] {
		address, params := withoutPeriod(queue[0])
		shape := r.routeOf(http.MethodGet, address) + "?" + strings.Join(params, "&")
		isTooNarrow := len(params) > maxParams && !slices.Contains(starts, queue[0])
		if seen[address] || visits[shape] == visitsPerShape || isTooNarrow || strings.HasPrefix(address, "/api/") {
			continue
		}
		seen[address] = true
		visits[shape]++

		response := client.Get(address)
		if location := response.Header.Get("Location"); location != "" {
			queue = append(queue, location)
			continue
		}
		require.Equal(t, http.StatusOK, response.Status, "a link leads to %s", address)

		p, document := r.parse(t, address, response.Body)
		pages = append(pages, p)
		for _, link := range linksOf(document) {
			assert.Equal(t, orgID, organizationIn(link), "%s has a link or form to %s", address, link)
			queue = append(queue, link)
		}
		for _, f := range p.forms {
			assert.Equal(t, orgID, organizationIn(f.action), "%s has a form for %s", address, f.action)
		}
	}
	return pages
}

// linksOf returns the addresses on this server that a page's links, lazy parts and GET forms lead to.
func linksOf(document *goquery.Document) (links []string) {
	for _, element := range document.Find("a[href], [hx-get], form[method=get]").EachIter() {
		link := element.AttrOr("href", element.AttrOr("hx-get", ""))
		if element.Is("form") {
			link = element.AttrOr("action", "") + "?" + hiddenFields(element).Encode()
		}
		if strings.HasPrefix(link, "/") {
			links = append(links, link)
		}
	}
	return links
}

func organizationIn(address string) string {
	parsed, _ := url.Parse(address) // A link that cannot be parsed fails the test at once.
	return parsed.Query().Get(ui.OrganizationParam)
}

// withoutPeriod drops what cannot change which forms a page has, and returns the names of the parameters that can.
func withoutPeriod(address string) (string, []string) {
	parsed, _ := url.Parse(address) // A link that cannot be parsed fails the test at once.
	query := parsed.Query()
	for _, name := range ui.RangeParams {
		query.Del(name)
	}
	parsed.RawQuery = query.Encode()
	parsed.Fragment = ""

	query.Del(ui.OrganizationParam)
	return parsed.String(), slices.Sorted(maps.Keys(query))
}

var notAWord = regexp.MustCompile(`\W+`)

// distinctButtons returns one button of each kind: rows of a list, such as each key's Revoke, need only one try.
func (s *site) distinctButtons() (buttons []button) {
	seen := map[string]bool{}
	for _, p := range s.pages {
		for _, f := range p.forms {
			for _, b := range f.buttons {
				fields := slices.Sorted(maps.Keys(f.values()))
				fields = slices.DeleteFunc(fields, func(name string) bool { return strings.HasPrefix(name, "_") })
				isAboutSelf := strings.Contains(f.action, s.userID)
				kind := strings.Join(append(fields, f.route, b.label, map[bool]string{true: "self"}[isAboutSelf]), " ")
				if !seen[kind] {
					seen[kind] = true
					buttons = append(buttons, b)
				}
			}
		}
	}
	return buttons
}

func (b button) String() string {
	return strings.Trim(notAWord.ReplaceAllString(b.form.route+" "+b.label, "_"), "_")
}
