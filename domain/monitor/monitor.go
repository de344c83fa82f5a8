// Package monitor finds what deserves an alert apart from budgets: spikes in spend, forgotten sandboxes, silent sources,
// expiring keys and providers in trouble. Each rule is a pure function, with a thin reader around it.
//
// The monitors poll, because time alone can make a rule true.
package monitor

import (
	"cmp"
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/domain/task"
)

const (
	// Interval is how often each monitor runs.
	Interval = 20 * time.Second
	// PruneTask is the periodic task that Service.Prune handles.
	PruneTask task.Kind = "monitor.prune"

	// retention covers a source's rhythm and its longest reported silence.
	retention = (rhythmDays+1)*day + maxSilence

	day  = 24 * time.Hour
	week = 7 * day
)

// Store keeps what the monitors remember.
type Store interface {
	Orgs(ctx context.Context) ([]account.Organization, error)

	// Episode is zero if the subject has had none.
	Episode(ctx context.Context, orgID, subject string) (Episode, error)
	SaveEpisode(ctx context.Context, orgID, subject string, episode Episode) error

	// Sources returns the keys that may report, the feeds, the webhook, and the clients if any of their events was rejected.
	Sources(ctx context.Context, orgID string) ([]Source, error)
	Keys(ctx context.Context, orgID string) ([]account.Key, error)
	// AddActivity is idempotent.
	AddActivity(ctx context.Context, orgID string, activity []Activity) error
	// Activity returns the latest times at which a source reported, or was refused, newest first.
	Activity(ctx context.Context, orgID, source string, refused bool, limit int) ([]time.Time, error)

	DeleteBefore(ctx context.Context, before time.Time) error
}

// AttemptStore counts creates by provider.
type AttemptStore interface {
	Attempts(ctx context.Context, orgID string, period domain.Period) (map[string]sandbox.Attempts, error)
}

// CIProviders tells how CI providers are doing.
type CIProviders interface {
	ProviderLoads(ctx context.Context, org account.Organization) ([]routing.ProviderLoad, error)
}

// CIImports tells whether CI jobs are still being imported, and whether they cannot be.
type CIImports interface {
	IsImportingSince(ctx context.Context, orgID string, since time.Time) (bool, error)
	Breakage(ctx context.Context, orgID string) (problem *connection.Problem, readAt time.Time, err error)
}

// Message is a finding in plain words, and the address of the page with the rows behind it.
type Message struct {
	Title, Text, Path string
}

// Wording puts findings into words. Their times are in the organization's zone.
type Wording interface {
	Spike(Spike) Message
	Forgotten(Forgotten) Message
	Silence(Silence) Message
	ExpiringKey(account.Key) Message
	FailingCreates(FailingCreates) Message
	CITrouble(CITrouble) Message
}

// Dependencies are what a Service reads and tells.
type Dependencies struct {
	Store     Store
	Spend     *spend.View
	Forgotten *ForgottenFinder
	Attempts  AttemptStore
	CI        CIProviders
	Imports   CIImports
	Alerts    alert.Raiser
	Wording   Wording
	Now       domain.Clock
}

// Service runs the monitors. Each of its Check methods judges one organization as of the clock, and raises what it finds.
type Service struct {
	deps      Dependencies
	startedAt time.Time
	// spikeThresholds spares an ordinary hour from having its history read at every check.
	spikeThresholds memo[spikeHour, pricing.Money]
}

// NewService returns a Service.
func NewService(deps Dependencies) *Service {
	return &Service{deps: deps, startedAt: deps.Now()}
}

// Tasks returns the periodic tasks, to be run every Interval. Each monitor has its own, so that a slow one delays no other.
func (s *Service) Tasks() map[task.Kind]func(context.Context) error {
	return map[task.Kind]func(context.Context) error{
		"monitor.spikes":    s.forEachOrg(alert.SpendSpike, s.CheckSpikes),
		"monitor.forgotten": s.forEachOrg(alert.SandboxForgotten, s.CheckForgotten),
		"monitor.sources":   s.forEachOrg(alert.SourceSilent, s.CheckSources),
		"monitor.keys":      s.forEachOrg(alert.KeyExpiring, s.CheckKeys),
		"monitor.providers": s.forEachOrg(alert.ProviderTrouble, s.CheckProviders),
	}
}

func (s *Service) forEachOrg(name alert.Type, check func(context.Context, account.Organization) error) func(context.Context) error {
	return func(ctx context.Context) error {
		orgs, err := s.deps.Store.Orgs(ctx)
		for _, org := range orgs {
			alert.CheckOrg(ctx, name, org.ID, func(ctx context.Context) error { return check(ctx, org) })
		}
		return cmp.Or(err, ctx.Err())
	}
}

// Prune deletes the records that no rule reads any more.
func (s *Service) Prune(ctx context.Context) error {
	return s.deps.Store.DeleteBefore(ctx, s.deps.Now().Add(-retention))
}
