package ci

import (
	"context"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// Config is what an organization has stored that bears on one level.
type Config struct {
	Settings   map[Level]Settings
	Labels     []LabelSetting // from the widest level to the narrowest
	Providers  map[string]ProviderSettings
	OwnRunners []OwnRunner
	Sightings  []Sighting
	Public     bool // the level's repository, as job reports last said
}

// Sighting is when a label last took a job, and last finished one well. Either may be zero.
type Sighting struct {
	Label     string
	StartedAt time.Time
	PassedAt  time.Time
}

// Setup is a Config read against the prices and the clock.
type Setup struct {
	LevelSettings
	Config  Config
	Catalog *Catalog
	now     time.Time
}

// NewSetup works out what holds at level.
func NewSetup(book *pricing.Book, config Config, level Level, now time.Time) Setup {
	settings := LevelSettings{Level: level, Own: config.Settings[level], Merged: Defaults}
	for _, l := range level.Chain() {
		settings.Inherited, settings.Merged = settings.Merged, settings.Narrow(l.Tier(), config.Settings[l], now)
	}
	return Setup{LevelSettings: settings, Config: config, Catalog: NewCatalog(book, config.OwnRunners), now: now}
}

// Setup returns what holds at a level.
func (s *Service) Setup(ctx context.Context, caller account.Caller, typed Level) (Setup, error) {
	book := s.prices.Book(ctx)
	return view(ctx, s, caller, func(r Reader) (Setup, error) {
		level, err := ParseLevel(typed)
		if err != nil {
			return Setup{}, err
		}
		config, err := r.Config(ctx, level)
		return NewSetup(book, config, level, s.clock()), err
	})
}
