package handlers

import (
	"io"
	"strings"

	"golang.org/x/sync/semaphore"

	"autopilot/domain"
	"autopilot/handlers/api"
)

const (
	readyPath = "/readyz"
	// freeBodyBytes of each body are not counted. That is more than the largest real call for a sandbox's route.
	freeBodyBytes = 16 << 10
)

var errBusy = domain.Errorf(domain.CodeUnavailable, "The server has too many requests of this kind in hand. Try again shortly.")

// lane bounds the requests of one kind that are in hand, and the bytes of their bodies, so that a flood of them costs the other kinds nothing.
type lane struct {
	requests, bodyBytes *semaphore.Weighted
}

func newLane(requests, bodyBytes int64) lane {
	return lane{requests: semaphore.NewWeighted(requests), bodyBytes: semaphore.NewWeighted(bodyBytes)}
}

type lanes struct {
	urgent, ciRouting, events, webhooks, exports, others lane
}

// newLanes gives each room for at least one body of the largest size.
func newLanes() *lanes {
	return &lanes{
		urgent:    newLane(512, maxBodyBytes),
		ciRouting: newLane(512, maxBodyBytes),
		events:    newLane(512, 2*maxBodyBytes),
		webhooks:  newLane(512, maxWebhookBodyBytes),
		exports:   newLane(8, 0),
		others:    newLane(256, maxBodyBytes),
	}
}

func (l *lanes) of(route string) lane {
	switch {
	case route == api.TenantPath+"/sandboxes/route", route == "/healthz", route == readyPath:
		return l.urgent
	case route == api.TenantPath+"/sandboxes/events":
		return l.events
	case route == api.TenantPath+"/ci/route":
		return l.ciRouting
	case strings.HasPrefix(route, api.WebhookPath):
		return l.webhooks
	case strings.HasSuffix(route, ".csv"):
		return l.exports
	default:
		return l.others
	}
}

// countedBody takes room in a lane for bytes as they arrive. Going by Content-Length would let a caller hold it all and send nothing.
type countedBody struct {
	io.ReadCloser
	room       *semaphore.Weighted
	abandon    func(cause error)
	read, held int64
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.read += int64(n)
	if more := b.read - freeBodyBytes - b.held; more > 0 {
		if !b.room.TryAcquire(more) {
			b.release()
			b.abandon(errBusy) // so that no handler can go on with part of a body
			return 0, errBusy
		}
		b.held += more
	}
	return n, err
}

func (b *countedBody) release() {
	b.room.Release(b.held)
	b.held = 0
}
