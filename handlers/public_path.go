package handlers

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/views/ui"
)

// The headers that hold an address on this server.
var (
	requestAddressHeaders  = []string{"Referer", "Hx-Current-Url"}
	responseAddressHeaders = []string{echo.HeaderLocation, "Hx-Redirect", "Hx-Location", "Hx-Push-Url", "Hx-Replace-Url"}
)

// publicPath serves the site under the path of its public address. Handlers know nothing of it: it is taken off every address
// in a request, and put on every address in a response's headers. Pages get it from ui.Href.
//
// Some proxies pass the path on and others remove it, and health checks never have it, so a request may come either way.
type publicPath struct {
	prefix string
	roots  map[string]bool // the first segments of the routes
}

// serveUnder must follow the last route. It refuses a prefix with which one address could stand for two routes.
func serveUnder(e *echo.Echo, prefix string) error {
	if prefix == "" {
		return nil
	}
	p := publicPath{prefix: prefix, roots: map[string]bool{}}
	routes := slices.DeleteFunc(e.Routes(), func(route *echo.Route) bool { return route.Method == echo.RouteNotFound })
	for _, route := range routes {
		p.roots[firstSegment(route.Path)] = true
	}
	for _, route := range routes {
		if p.remove(route.Path) != route.Path {
			return fmt.Errorf("the path of --public-url cannot be %s, because %s is one of AutoPilot's own addresses; choose another, such as /autopilot",
				prefix, route.Path)
		}
	}
	e.Pre(p.translate)
	return nil
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}

// remove returns a path as the routes spell it, whether or not it has the prefix.
func (p publicPath) remove(path string) string {
	// A proxy that replaces /autopilot with / leaves two slashes.
	path = "/" + strings.TrimLeft(path, "/")
	end := len(p.prefix)
	if len(path) < end || !strings.EqualFold(path[:end], p.prefix) || len(path) > end && path[end] != '/' {
		return path
	}

	// Under /autopilot, /autopilot/login has the prefix and /autopilot/budgets does not, since no route starts with /budgets.
	rest := "/" + strings.TrimLeft(path[end:], "/")
	if p.roots[firstSegment(path)] && !p.roots[firstSegment(rest)] {
		return path
	}
	return rest
}

func (p publicPath) removeFrom(address *url.URL) {
	address.Path = p.remove(address.Path)
	if address.RawPath != "" {
		address.RawPath = p.remove(address.RawPath)
	}
}

func (p publicPath) translate(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		// The request is changed in place, since echo routes the one that it was given.
		request := c.Request()
		p.removeFrom(request.URL)
		request.RequestURI = request.URL.RequestURI()
		for _, name := range requestAddressHeaders {
			if address, err := url.Parse(request.Header.Get(name)); err == nil && address.Path != "" {
				p.removeFrom(address)
				request.Header.Set(name, address.String())
			}
		}

		c.SetRequest(request.WithContext(ui.WithPublicPath(request.Context(), p.prefix)))
		c.Response().Before(func() { p.addToHeaders(c.Response().Header()) })
		return next(c)
	}
}

// addToHeaders leaves alone an address that has the prefix already, as one from ui.Href or in a replayed response does.
func (p publicPath) addToHeaders(header http.Header) {
	for _, name := range responseAddressHeaders {
		address, err := url.Parse(header.Get(name))
		if err == nil && address.Host == "" && strings.HasPrefix(address.Path, "/") {
			p.removeFrom(address)
			header.Set(name, p.prefix+address.String())
		}
	}
}
