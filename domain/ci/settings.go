package ci

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// LevelSettings is a level's own settings, and those in effect there.
type LevelSettings struct {
	Level
	Own Settings `json:"own"`
	Merged
	Inherited Merged `json:"-"` // what would hold if the level set nothing
}

// SettingsInput is a level's settings as a caller writes them.
type SettingsInput struct {
	Level
	Policy           string   `json:"policy"`
	AllowedProviders []string `json:"allowed_providers"`
	Enabled          *bool    `json:"enabled"`
	PausedUntil      string   `json:"paused_until"`
	Release          *bool    `json:"release"`
	MaxCores         *int     `json:"max_cores"`
	AllowedOS        []string `json:"allowed_os"`
	AllowedArch      []string `json:"allowed_arch"`
	AllowGPU         *bool    `json:"allow_gpu"`
}

func (in SettingsInput) parse(catalog *Catalog, zone *time.Location, problems *domain.FieldErrors) Settings {
	s := Settings{
		Enabled: in.Enabled, Release: in.Release, MaxCores: in.MaxCores, AllowGPU: in.AllowGPU,
		AllowedProviders: parseList("allowed_providers", in.AllowedProviders, catalog.parseProvider, problems),
		AllowedOS:        parseList("allowed_os", in.AllowedOS, pricing.ParseOS, problems),
		AllowedArch:      parseList("allowed_arch", in.AllowedArch, pricing.ParseArch, problems),
	}
	if strings.TrimSpace(in.Policy) != "" {
		s.Policy = new(domain.ParseEnum("policy", in.Policy, Policies, problems))
	}
	if strings.TrimSpace(in.PausedUntil) != "" {
		until, _, err := domain.ParseTimeIn(in.PausedUntil, zone)
		s.PausedUntil = new(until.UTC())
		if err != nil {
			problems.Add("paused_until", "%v", err)
		} else if year := s.PausedUntil.Year(); year < 1 || year > 9999 {
			problems.Add("paused_until", "must fall in the years 1 to 9999 in UTC")
		}
	}
	if s.MaxCores != nil && *s.MaxCores < 1 {
		problems.Add("max_cores", "must be at least 1, or empty to inherit")
	}
	return s
}

// parseList reads names without repeats, as far as the first bad one. Only a nil list gives nil.
func parseList[T comparable](field string, names []string, parse func(string, string, *domain.FieldErrors) T, problems *domain.FieldErrors) []T {
	if names == nil {
		return nil
	}
	list := []T{}
	for _, name := range names {
		item := parse(field, name, problems)
		if problems.For(field) != "" {
			break
		}
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Settings returns a level's settings.
func (s *Service) Settings(ctx context.Context, caller account.Caller, typed Level) (LevelSettings, error) {
	setup, err := s.Setup(ctx, caller, typed)
	return setup.LevelSettings, err
}

// CheckSettings says what ReplaceSettings would refuse, and saves nothing.
func (s *Service) CheckSettings(ctx context.Context, caller account.Caller, in SettingsInput) error {
	setup, err := s.Setup(ctx, caller, in.Level)
	if err != nil {
		return err
	}
	var problems domain.FieldErrors
	in.parse(setup.Catalog, caller.Org.Zone, &problems)
	return problems.Err()
}

// ReplaceSettings replaces everything that a level sets.
func (s *Service) ReplaceSettings(ctx context.Context, caller account.Caller, in SettingsInput) (LevelSettings, error) {
	var problems domain.FieldErrors
	level := in.Clean(&problems)
	err := s.edit(ctx, caller, level, func(e *editor) error {
		problems := slices.Clone(problems)
		settings := in.parse(e.Catalog, caller.Org.Zone, &problems)
		if err := problems.Err(); err != nil {
			return err
		}
		return e.saveSettings(ctx, settings)
	})
	if err != nil {
		return LevelSettings{}, err
	}
	return s.Settings(ctx, caller, level)
}

// Pause pauses routing at a level from now, or with no duration lifts the level's own pause. Its other settings stay.
func (s *Service) Pause(ctx context.Context, caller account.Caller, typed Level, duration time.Duration) error {
	level, err := ParseLevel(typed)
	if err != nil {
		return err
	}
	return s.edit(ctx, caller, level, func(e *editor) error {
		settings := e.Own
		settings.PausedUntil = nil
		if duration > 0 {
			settings.PausedUntil = new(s.clock().Add(duration).Truncate(time.Minute))
		}
		return e.saveSettings(ctx, settings)
	})
}

func (e *editor) saveSettings(ctx context.Context, settings Settings) error {
	if err := e.SaveSettings(ctx, e.Level, settings); err != nil {
		return err
	}
	return e.record(ctx, e.String(), e.Own, settings)
}

// KnownLevel is a level that has been seen or set.
type KnownLevel struct {
	Level
	Own    Settings `json:"own"`
	Labels int      `json:"labels"` // how many runners it allows or blocks
}

// Levels returns every level that has been seen or set, in order of name.
func (s *Service) Levels(ctx context.Context, caller account.Caller) ([]KnownLevel, error) {
	return view(ctx, s, caller, func(r Reader) ([]KnownLevel, error) { return r.Levels(ctx) })
}
