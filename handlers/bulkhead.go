package handlers

import (
	"io"
	"strings"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"autopilot/domain"
	"autopilot/handlers/api"
)

const (
	readyPath = "/readyz"
	// uncountedBodyBytes of each body are not counted. That is more than the largest real call for a sandbox's route.
	uncountedBodyBytes = 16 << 10
)

var errBusy = domain.Errorf(domain.CodeUnavailable, "The server has too many requests of this kind in hand. Try again shortly.")

// bulkhead limits the in-flight requests of one kind, and the bytes of their bodies,
// so that a flood of one kind cannot starve the others.
type bulkhead struct {
	requests  *semaphore.Weighted
	bodyBytes *semaphore.Weighted
}

func newBulkhead(requests, bodyBytes int64) bulkhead {
	return bulkhead{requests: semaphore.NewWeighted(requests), bodyBytes: semaphore.NewWeighted(bodyBytes)}
}

type bulkheads struct {
	critical  bulkhead // sandbox routing and health checks
	ciRouting bulkhead
	ciTokens  bulkhead // anyone may send one, and it may wait for the issuer
	events    bulkhead
	feeds     bulkhead
	github    bulkhead
	exports   bulkhead
	uploads   bulkhead // their bodies are streamed, and so not counted
	others    bulkhead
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
		others:  newBulkhead(256, maxBodyBytes),
	}
}

func (b *bulkheads) forRequest(c echo.Context) bulkhead {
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
	case strings.HasPrefix(route, api.WebhookPath+"/github/"):
		return b.github
	case strings.HasPrefix(route, api.WebhookPath):
		return b.feeds
	case strings.HasSuffix(route, ".csv"):
		return b.exports
	default:
		return b.others
	}
}

// countedBody charges a body's bytes to a bulkhead as they arrive.
// Charging by Content-Length would let a client reserve the whole budget and send nothing.
type countedBody struct {
	io.ReadCloser
	budget *semaphore.Weighted
	cancel func(cause error)
	read   int64
	held   int64
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.read += int64(n)
	more := b.read - uncountedBodyBytes - b.held
	if more > 0 {
		if !b.budget.TryAcquire(more) {
			b.release()
			b.cancel(errBusy) // so that no handler can go on with part of a body
			return 0, errBusy
		}
		b.held += more
	}
	return n, err
}

func (b *countedBody) release() {
	b.budget.Release(b.held)
	b.held = 0
}
