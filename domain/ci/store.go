package ci

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/pricing"
)

// Store keeps each organization's CI settings, decisions and jobs.
type Store interface {
	// View reads one snapshot.
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's others, on any server. It may run it again.
	Update(ctx context.Context, orgID string, change func(Ledger) error) error
	// Secret is empty for an organization that has none, or does not exist.
	Secret(ctx context.Context, orgID string) (string, error)
	// Waits returns, in milliseconds, the Wait of each job that has started on a runner since a time.
	Waits(ctx context.Context, orgID, runner string, since time.Time) ([]int64, error)
}

// Reader reads one organization.
type Reader interface {
	ConfigReader
	RunReader
	ReportReader
}

// ConfigReader reads what people have set.
type ConfigReader interface {
	Config(ctx context.Context, level Level) (Config, error)
	Levels(ctx context.Context) ([]KnownLevel, error)
	OwnRunners(ctx context.Context) ([]OwnRunner, error)
	Suggestions(ctx context.Context) ([]Suggestion, error)
	Webhook(ctx context.Context) (Webhook, error)
}

// RunReader reads what routing and recording work from.
type RunReader interface {
	// Run gives its decisions without their candidates. One that is unknown has only its key.
	Run(ctx context.Context, key RunKey) (Run, error)
	Usage(ctx context.Context, since UsageWindows) (map[string]Usage, error)
	// WaitingSince returns each provider's latest Job.WaitingSince within a period.
	WaitingSince(ctx context.Context, within domain.Period) (map[string]time.Time, error)
	// Histories returns those of jobs with the given keys, in every workflow of a repository.
	Histories(ctx context.Context, repository string, jobs []string) ([]History, error)
	// Provisional returns the runs of a history's job whose saving is provisional and whose default is one of those given.
	Provisional(ctx context.Context, of History, defaults []string, since time.Time) ([]Job, error)
}

// ReportReader reads what the pages show.
type ReportReader interface {
	HasJobs(ctx context.Context) (bool, error)
	// Rows adds up to the period's jobs. A group may come more than once.
	Rows(ctx context.Context, period domain.Period) ([]Row, error)
	// Totals is the sum of Rows, for much less work.
	Totals(ctx context.Context, period domain.Period) (Figures, error)
	// EachCost adds up to the period's cost, in pieces that never span a quarter of an hour.
	EachCost(ctx context.Context, period domain.Period, visit func(at time.Time, provider string, cost pricing.Money)) error
	EachDecision(ctx context.Context, page DecisionPage, visit func(Decision) (more bool)) error
	// Decision fails with CodeNotFound if there is none.
	Decision(ctx context.Context, id string) (Decision, error)
	// TroubledHistories returns those whose TroubledUntil is still to come.
	TroubledHistories(ctx context.Context, now time.Time) ([]History, error)
}

// Ledger changes one organization.
type Ledger interface {
	Reader
	ConfigWriter
	RunWriter
}

// ConfigWriter stores what people set. Each Save of a list replaces all of it.
type ConfigWriter interface {
	SaveSettings(ctx context.Context, level Level, settings Settings) error
	SaveLabels(ctx context.Context, level Level, labels []LabelSetting) error
	SaveProvider(ctx context.Context, provider string, settings ProviderSettings) error
	SaveOwnRunners(ctx context.Context, runners []OwnRunner) error
	SaveSuggestion(ctx context.Context, suggestion Suggestion) error
	RemoveSuggestion(ctx context.Context, provider string) error
	SaveSecret(ctx context.Context, secret string) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// RunWriter stores what routing and GitHub bring.
type RunWriter interface {
	// AddDecision also notes its level.
	AddDecision(ctx context.Context, decision Decision) error
	// SaveRun stores what workflow_run events have said.
	SaveRun(ctx context.Context, run Run) error
	// Apply stores jobs, and keeps every sum of them in step.
	Apply(ctx context.Context, changes []Change) error
	// Sight moves each label's times forward, and never back.
	Sight(ctx context.Context, sightings []Sighting) error
	// SaveHistories adds or replaces each, and removes one that is empty.
	SaveHistories(ctx context.Context, histories []*History) error
	// NoteLevel remembers that a level exists and, unless private is nil, whether its repository is private.
	NoteLevel(ctx context.Context, level Level, private *bool) error
	NoteDelivery(ctx context.Context, event string, at time.Time, toldOfJob bool) error
}
