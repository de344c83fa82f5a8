package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/handlers/api"
	"autopilot/handlers/web"
)

const readyPath = "/readyz"

// bulkheads has one for each kind of request.
type bulkheads struct {
	critical  *bulkhead // sandbox routing and health checks
	ciRouting *bulkhead
	ciTokens  *bulkhead // anyone may send one, and it may wait for the issuer
	events    *bulkhead
	feeds     *bulkhead
	github    *bulkhead
	exports   *bulkhead
	uploads   *bulkhead // their bodies are streamed, and so not counted
	entry     *bulkhead // signing in and joining, which anyone may try, and which may wait for a hash or a provider
	others    *bulkhead
}

// newBulkheads gives each bulkhead that takes bodies enough budget for one of the largest size.
func newBulkheads() *bulkheads {
	return &bulkheads{
		critical:  newBulkhead(512, maxBodyBytes),
		ciRouting: newBulkhead(512, maxBodyBytes),
		ciTokens:  newBulkhead(512, maxBodyBytes),
		events:    newBulkhead(512, 2*maxBodyBytes),
		feeds:     newBulkhead(512, maxWebhookBodyBytes),
		// A few large matrices make thousands of deliveries at once, and GitHub never repeats one that is refused.
		github:  newBulkhead(4096, 3*maxWebhookBodyBytes),
		exports: newBulkhead(8, 0),
		uploads: newBulkhead(4, 0),
		entry:   newBulkhead(256, maxBodyBytes),
		others:  newBulkhead(256, maxBodyBytes),
	}
}

func (b *bulkheads) forRequest(c echo.Context) *bulkhead {
	switch route := c.Path(); {
	case isUpload(c):
		return b.uploads
	case route == api.TenantPath+"/sandboxes/route", route == "/healthz", route == readyPath:
		return b.critical
	case route == api.TenantPath+"/sandboxes/events":
		return b.events
	case route == api.TenantPath+"/ci/route":
		return b.ciRouting
	case route == api.WorkflowTokenPath:
		return b.ciTokens
	case strings.HasPrefix(route, api.WebhookPath+"/github/"), strings.HasPrefix(route, api.WebhookPath+"/github-app/"):
		return b.github
	case strings.HasPrefix(route, api.WebhookPath):
		return b.feeds
	case strings.HasSuffix(route, ".csv"):
		return b.exports
	case web.IsEntry(route):
		return b.entry
	default:
		return b.others
	}
}
