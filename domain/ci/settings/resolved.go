package settings

import (
	"context"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// Config is everything stored for an organization that affects one level.
type Config struct {
	Settings   map[Level]Values
	Labels     []LabelSetting // from the widest level to the narrowest
	Providers  map[string]ProviderSettings
	OwnRunners []runners.OwnRunner
	SeenLabels []SeenLabel
	Public     bool // whether the level's repository is public, according to its latest event
	// VisibilityKnown is false until an event has said whether the level's repository is public.
	VisibilityKnown bool
	// EnterpriseServer marks a repository on GitHub Enterprise Server, which has no hosted runners.
	EnterpriseServer bool
}

// SeenLabel is when a job last started on a label, and when one last succeeded on it. Any of the times may be zero.
//
// GitHub grants runners by owner, and by default not to public repositories. At a repository's level, a success therefore
// counts only if it was in a repository of the same owner.
type SeenLabel struct {
	Label            string
	StartedAt        time.Time
	PassedAt         time.Time
	PassedInPublicAt time.Time
}

// Resolved is a level's settings and runner catalog as they apply at one time.
type Resolved struct {
	LevelSettings
	Config  Config
	Catalog *runners.Catalog
	Now     time.Time
}

// Merge returns a level's settings, given what each level sets.
func Merge(byLevel map[Level]Values, level Level, now time.Time) LevelSettings {
	settings := LevelSettings{Level: level, Own: byLevel[level], Merged: Defaults}
	for _, l := range level.Chain() {
		settings.Inherited = settings.Merged
		settings.Merged = settings.Narrow(l.Tier(), byLevel[l], now)
	}
	return settings
}

// Resolve works out what holds at level.
func Resolve(book *pricing.Book, config Config, level Level, now time.Time) Resolved {
	overrides := CatalogOverrides(config.OwnRunners, config.Providers)
	overrides.EnterpriseServer = config.EnterpriseServer
	catalog := runners.NewCatalog(book, overrides)
	return Resolved{LevelSettings: Merge(config.Settings, level, now), Config: config, Catalog: catalog, Now: now}
}

// Resolve returns the settings and the runner catalog that apply at a level now. A repository may be given by a former name.
func (s *Service) Resolve(ctx context.Context, caller account.Caller, input Level) (Resolved, error) {
	book := s.prices.Book(ctx)
	return storage.Read(ctx, s.store, caller, func(r Reader) (Resolved, error) {
		level, err := ParseLevel(input)
		if err != nil {
			return Resolved{}, err
		}
		level, err = level.Current(ctx, r)
		if err != nil {
			return Resolved{}, err
		}

		config, err := r.Config(ctx, level)
		return Resolve(book, config, level, s.now()), err
	})
}
