// Package github is the adapter for GitHub. It is the only package that knows GitHub's payloads and signatures: it
// authenticates a webhook delivery, translates it into a routing.Event, and hands that to the domain.
package github

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

var errBadSignature = domain.Errorf(domain.CodeUnauthenticated,
	"X-Hub-Signature-256 does not match. Give the webhook the address and the secret from AutoPilot's CI setup page.")

// SecretSource has the secret that an organization's deliveries are signed with, and notes those that were not.
type SecretSource interface {
	FindWebhook(ctx context.Context, orgID string) (webhook settings.Webhook, found bool, err error)
	RejectDelivery(ctx context.Context, webhook settings.Webhook, cause settings.RejectionCause) error
}

// Recorder stores events.
type Recorder interface {
	Record(ctx context.Context, orgID string, event routing.Event) (recorded bool, err error)
}

// Webhook receives GitHub's deliveries.
type Webhook struct {
	Secrets  SecretSource
	Recorder Recorder
}

// Receive checks a delivery's signature, and stores what it says before returning.
// It reports false for a delivery that is accepted but is about no job or run, such as a ping.
func (w Webhook) Receive(orgID string, request *http.Request) (recorded bool, err error) {
	orgID = domain.Normalize(orgID)
	body, err := w.readSignedBody(orgID, request)
	if err != nil {
		return false, err
	}

	event, err := readEvent(request, body)
	if err != nil {
		return false, err
	}
	return w.Recorder.Record(request.Context(), orgID, event)
}

func readEvent(request *http.Request, body []byte) (routing.Event, error) {
	event, err := ParseDelivery(request.Header.Get("X-GitHub-Event"), body)
	event.Host = cmp.Or(request.Header.Get("X-GitHub-Enterprise-Host"), "github.com")
	return event, err
}

// readSignedBody looks the secret up first, so that no body is read for an organization that has none.
func (w Webhook) readSignedBody(orgID string, request *http.Request) ([]byte, error) {
	webhook, found, err := w.Secrets.FindWebhook(request.Context(), orgID)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, errBadSignature
	}

	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}

	if isSigned(request, webhook.Secret, body) {
		return body, nil
	}

	cause := settings.WrongSignature
	if signatureOf(request) == "" {
		cause = settings.Unsigned
	}
	if err := w.Secrets.RejectDelivery(request.Context(), webhook, cause); err != nil {
		slog.WarnContext(request.Context(), "could not note a rejected delivery", "error", err)
	}
	return nil, errBadSignature
}

func signatureOf(request *http.Request) string {
	return domain.Normalize(request.Header.Get("X-Hub-Signature-256"))
}

func isSigned(request *http.Request, secret string, body []byte) bool {
	return hmac.Equal([]byte(signatureOf(request)), []byte(Sign(secret, body)))
}

// Sign returns the X-Hub-Signature-256 of a body.
func Sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}
