package settings

import (
	"context"
	"time"

	"autopilot/domain/audit"
	"autopilot/domain/ci/repositories"
)

// Store keeps each organization's CI settings.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes. It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
	Webhook(ctx context.Context, orgID string) (webhook Webhook, found bool, err error)
	// MarkRejected does nothing if the webhook has changed since it was read.
	MarkRejected(ctx context.Context, webhook Webhook, at time.Time, cause RejectionCause) error
}

// ConfigReader reads everything that Resolve needs for one level.
type ConfigReader interface {
	Config(ctx context.Context, level Level) (Config, error)
}

// Reader reads one organization's settings.
type Reader interface {
	ConfigReader
	JobSettingsReader
	// JobSettingsUnder returns the settings of each workflow that has any, at a level or below it, in order of name.
	JobSettingsUnder(ctx context.Context, level Level) ([]JobSettings, error)
	// AllLabelSettings returns those of every level.
	AllLabelSettings(ctx context.Context) ([]LabelSetting, error)
	repositories.Reader
	LevelReader
	Suggestions(ctx context.Context) ([]Suggestion, error)
	WebhookStatus(ctx context.Context) (WebhookStatus, error)
}

// Tx changes one organization's settings.
type Tx interface {
	Reader
	SaveSettings(ctx context.Context, level Level, values Values) error
	// SaveLabels replaces all of a level's label settings.
	SaveLabels(ctx context.Context, level Level, labels []LabelSetting) error
	// SaveJobSettings replaces all of a workflow's pins and assignments.
	SaveJobSettings(ctx context.Context, settings JobSettings) error
	SaveProvider(ctx context.Context, provider string, settings ProviderSettings) error
	SaveSuggestion(ctx context.Context, suggestion Suggestion) error
	RemoveSuggestion(ctx context.Context, provider string) error
	SaveWebhookSecret(ctx context.Context, secret string) error
	Audit(ctx context.Context, changes []audit.Change) error
}
