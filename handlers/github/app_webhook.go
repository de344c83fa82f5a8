package github

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
)

// installationEvents are sent to every App, whether it asks for them or not.
var installationEvents = []string{"installation", "installation_repositories"}

var errUnknownApp = domain.Errorf(domain.CodeUnauthenticated,
	"X-Hub-Signature-256 does not match the secret of an App that AutoPilot knows. If this App was disconnected or replaced, delete it.")

// AppSource has the secrets of an organization's Apps, and hears of their deliveries.
type AppSource interface {
	FindAppWebhooks(ctx context.Context, orgID string) ([]connection.AppWebhook, error)
	NoteAppDelivery(ctx context.Context, webhook connection.AppWebhook) error
	InstallationChanged(ctx context.Context, webhook connection.AppWebhook) error
}

// AppWebhook receives the deliveries of GitHub Apps. They have an address of their own, so that an App that was disconnected and
// goes on sending is not taken for a plain webhook with the wrong secret.
type AppWebhook struct {
	Apps     AppSource
	Recorder Recorder
}

// Receive is Webhook.Receive for an App's delivery.
func (w AppWebhook) Receive(orgID string, request *http.Request) (recorded bool, err error) {
	ctx := request.Context()
	webhook, body, err := w.readSignedBody(domain.Normalize(orgID), request)
	if err != nil {
		return false, err
	}
	if err := w.Apps.NoteAppDelivery(ctx, webhook); err != nil {
		slog.WarnContext(ctx, "could not note an App's delivery", "error", err)
	}

	event, err := readEvent(request, body)
	if err != nil {
		return false, err
	}
	if slices.Contains(installationEvents, event.Delivery.EventName) {
		return false, w.Apps.InstallationChanged(ctx, webhook)
	}
	event.Delivery = nil // which would count as proof that the plain webhook works
	return w.Recorder.Record(ctx, webhook.OrgID, event)
}

// readSignedBody looks the secrets up first, so that no body is read for an organization that has no App.
func (w AppWebhook) readSignedBody(orgID string, request *http.Request) (connection.AppWebhook, []byte, error) {
	webhooks, err := w.Apps.FindAppWebhooks(request.Context(), orgID)
	if err != nil {
		return connection.AppWebhook{}, nil, err
	}
	if len(webhooks) == 0 {
		return connection.AppWebhook{}, nil, errUnknownApp
	}

	body, err := io.ReadAll(request.Body)
	if err != nil {
		return connection.AppWebhook{}, nil, err
	}
	for _, webhook := range webhooks {
		if isSigned(request, string(webhook.Secret), body) {
			return webhook, body, nil
		}
	}
	return connection.AppWebhook{}, nil, errUnknownApp
}
