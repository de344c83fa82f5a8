package connection

import (
	"context"
	"time"

	"autopilot/domain/account"
)

// AppWebhook is what is needed to authenticate an App's delivery. It must never be shown.
type AppWebhook struct {
	OrgID       string
	Secret      Secret
	deliveredAt time.Time
	app         PendingApp
}

func (w AppWebhook) isInstalled() bool {
	return w.app.InstallationID != 0
}

// FindAppWebhooks returns the webhooks of an organization's Apps: the connected one, and one that is waiting to be installed.
// It checks no caller, because a secret is what authenticates a delivery.
func (s *Service) FindAppWebhooks(ctx context.Context, orgID string) (webhooks []AppWebhook, err error) {
	err = s.store.View(ctx, orgID, func(r Reader) error {
		apps, err := readApps(ctx, r)
		if err != nil {
			return err
		}
		for _, app := range apps {
			if app.WebhookSecret == "" {
				continue
			}
			webhook := AppWebhook{OrgID: orgID, Secret: app.WebhookSecret, app: app}
			if webhook.deliveredAt, err = r.AppDeliveredAt(ctx, app.ID); err != nil {
				return err
			}
			webhooks = append(webhooks, webhook)
		}
		return nil
	})
	return webhooks, err
}

// NoteAppDelivery keeps the time of the connected App's latest delivery, to the minute, so that a busy one writes little.
func (s *Service) NoteAppDelivery(ctx context.Context, webhook AppWebhook) error {
	now := s.now()
	if !webhook.isInstalled() || !now.Truncate(time.Minute).After(webhook.deliveredAt) {
		return nil
	}
	return s.store.Update(ctx, webhook.OrgID, func(tx Tx) error { return tx.SaveAppDelivery(ctx, webhook.app.ID, now) })
}

// InstallationChanged acts on a delivery that says that an App was installed, removed or given other repositories. Deliveries
// come in any order, so it only prompts a question to GitHub.
func (s *Service) InstallationChanged(ctx context.Context, webhook AppWebhook) error {
	if webhook.isInstalled() {
		return s.store.Update(ctx, webhook.OrgID, func(tx Tx) error { return s.retry(ctx, tx) })
	}
	// The audit log names the admin who created the App.
	admin := account.Caller{Org: account.Organization{ID: webhook.OrgID}, User: account.User{Email: webhook.app.CreatedBy}}
	_, err := s.followInstallation(ctx, admin, webhook.app)
	return err
}
