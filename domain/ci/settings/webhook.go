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
	HasSecret     bool
	SecretVersion string // changes with the secret, and is empty if there is none
	LastEvent     string
	DeliveredAt   time.Time // zero until a delivery has been accepted
	ReportedAt    time.Time // zero until a delivery has reported a job

	RejectedAt    time.Time // zero until a delivery has been refused for its signature
	RejectedCause RejectionCause
}

// IsRejecting reports whether a delivery was refused for its signature, and none has been accepted since.
func (s WebhookStatus) IsRejecting() bool {
	return s.RejectedAt.After(s.DeliveredAt)
}

// RejectionCause is what was wrong with a delivery's signature. The values are stored.
type RejectionCause string

// The causes.
const (
	Unsigned       RejectionCause = "unsigned"
	WrongSignature RejectionCause = "wrong_signature"
)

// Webhook is what is needed to authenticate a delivery. It must never be shown.
type Webhook struct {
	OrgID      string
	Secret     string
	RejectedAt time.Time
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

// FindWebhook reports false if the organization has no secret or does not exist.
// It checks no caller, because the secret is what authenticates a delivery.
func (s *Service) FindWebhook(ctx context.Context, orgID string) (webhook Webhook, found bool, err error) {
	return s.store.Webhook(ctx, orgID)
}

// RejectDelivery leaves a trace of a delivery that failed authentication. Anyone can send one, so it writes at most once a minute.
func (s *Service) RejectDelivery(ctx context.Context, webhook Webhook, cause RejectionCause) error {
	now := s.now()
	if !now.Truncate(time.Minute).After(webhook.RejectedAt) {
		return nil
	}
	return s.store.MarkRejected(ctx, webhook, now, cause)
}
