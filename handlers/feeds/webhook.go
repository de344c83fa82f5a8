// Package feeds holds the adapters for sandbox providers' webhooks. It is the only package that knows their payloads and
// signatures: it authenticates a delivery, translates it into sandbox events, and hands those to the domain.
package feeds

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"autopilot/domain"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
)

// errUnauthenticated is the same whether or not the feed exists, so that it tells a stranger nothing.
var errUnauthenticated = domain.Errorf(domain.CodeUnauthenticated,
	"The signature is missing or wrong, or this feed is not set up. Check the address and the secret under Sandboxes, Setup.")

var (
	errNoSignature    = errors.New("it had no signature")
	errWrongSignature = errors.New("its signature does not match the saved secret")
)

// adapter knows one provider's webhook.
type adapter interface {
	// verify's error is shown to admins, so it must quote nothing from the request, which anyone could have sent.
	verify(secret string, header http.Header, body []byte, now time.Time) error
	// events translates as much as it can, and leaves the rest among the payload's problems.
	events(payload object) []sandbox.Event
}

var adapters = map[feed.Provider]adapter{feed.E2B: e2b{}, feed.Daytona: daytona{}, feed.Vercel: vercel{}}

// CheckSecret is a feed.SecretChecker. Only Daytona's secrets have a form; the others are used as they are.
func CheckSecret(provider feed.Provider, secret string) error {
	if provider == feed.Daytona {
		return checkDaytonaSecret(secret)
	}
	return nil
}

// Recorder finds feeds and stores what became of their deliveries.
type Recorder interface {
	Find(ctx context.Context, key feed.Key) (feed.Feed, bool, error)
	Record(ctx context.Context, source feed.Feed, delivery feed.Delivery) (feed.Receipt, error)
	Reject(ctx context.Context, source feed.Feed, cause string) error
}

// Webhook receives providers' deliveries.
type Webhook struct {
	Recorder Recorder
	Now      domain.Clock
}

// Receive checks a delivery's signature, and stores what it says before returning.
// A signed delivery that cannot be read is not an error, because providers disable an endpoint that keeps failing.
func (w Webhook) Receive(key feed.Key, request *http.Request) (feed.Receipt, error) {
	// The feed is looked up first, so that no body is read for one that is not set up.
	ctx := request.Context()
	source, found, err := w.Recorder.Find(ctx, key)
	if err != nil {
		return feed.Receipt{}, err
	}
	if !found {
		return feed.Receipt{}, errUnauthenticated
	}

	body, err := io.ReadAll(request.Body)
	if err != nil {
		return feed.Receipt{}, err
	}
	provider := adapters[key.Provider]
	if cause := provider.verify(source.Secret, request.Header, body, w.Now()); cause != nil {
		if err := w.Recorder.Reject(ctx, source, cause.Error()); err != nil {
			return feed.Receipt{}, err
		}
		return feed.Receipt{}, errUnauthenticated
	}

	delivery := feed.Delivery{Body: body}
	if payload, ok := parsePayload(body, &delivery.Problems); ok {
		delivery.Events = provider.events(payload)
	}
	return w.Recorder.Record(ctx, source, delivery)
}
