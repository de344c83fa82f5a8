package settings

import (
	"context"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
)

const maxSecretBytes = 256

// WebhookStatus is whether the organization's webhook is set up, and when it last delivered.
type WebhookStatus struct {
	HasSecret   bool
	LastEvent   string
	DeliveredAt time.Time // zero until a delivery has been accepted
	ReportedAt  time.Time // zero until a delivery has reported a job
}

// WebhookStatus returns the state of the organization's webhook.
func (s *Service) WebhookStatus(ctx context.Context, caller account.Caller) (WebhookStatus, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (WebhookStatus, error) { return r.WebhookStatus(ctx) })
}

// SetWebhookSecret replaces the secret that deliveries are signed with.
func (s *Service) SetWebhookSecret(ctx context.Context, caller account.Caller, secret string) error {
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		if strings.TrimSpace(secret) == "" || len(secret) > maxSecretBytes || !domain.IsValidText(secret) {
			return domain.Invalid("secret", "must be 1 to %d bytes of text", maxSecretBytes)
		}
		if err := e.tx.SaveWebhookSecret(ctx, secret); err != nil {
			return err
		}
		return e.audit(ctx, "GitHub webhook", nil, map[string]string{"secret": "a new one"})
	})
}

// WebhookSecret returns the secret that deliveries are signed with, or "" if the organization has none or does not exist.
// It checks no caller, because the secret is what authenticates a delivery. It must never be shown.
func (s *Service) WebhookSecret(ctx context.Context, orgID string) (string, error) {
	return s.store.WebhookSecret(ctx, orgID)
}
