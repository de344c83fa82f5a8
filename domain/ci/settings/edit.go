package settings

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// LevelSettings is a level's own settings, and those in effect there.
type LevelSettings struct {
	Level
	Own Values `json:"own"`
	Merged
	Inherited Merged `json:"-"` // what would hold if the level set nothing
}

// ValuesInput is a level's settings as a caller writes them.
type ValuesInput struct {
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

func (in ValuesInput) parse(catalog *runners.Catalog, zone *time.Location, problems *domain.FieldErrors) Values {
	s := Values{
		Enabled:          in.Enabled,
		Release:          in.Release,
		MaxCores:         in.MaxCores,
		AllowGPU:         in.AllowGPU,
		AllowedProviders: ParseList("allowed_providers", in.AllowedProviders, catalog.ParseProvider, problems),
		AllowedOS:        ParseList("allowed_os", in.AllowedOS, pricing.ParseOS, problems),
		AllowedArch:      ParseList("allowed_arch", in.AllowedArch, pricing.ParseArch, problems),
	}
	if strings.TrimSpace(in.Policy) != "" {
		s.Policy = new(domain.ParseEnum("policy", in.Policy, Policies, problems))
	}
	if strings.TrimSpace(in.PausedUntil) != "" {
		until, _, err := domain.ParseTimeIn(in.PausedUntil, zone)
		s.PausedUntil = new(until.UTC())
		if err != nil {
			problems.Add("paused_until", "%v", err)
		} else if s.PausedUntil.Year() < 1 || s.PausedUntil.Year() > 9999 {
			problems.Add("paused_until", "must fall in the years 1 to 9999 in UTC")
		}
	}
	if s.MaxCores != nil && *s.MaxCores < 1 {
		problems.Add("max_cores", "must be at least 1, or empty to inherit")
	}
	return s
}

// ParseList parses names and drops repeats. It stops at the first bad name. Only a nil list gives nil, which means inherit.
func ParseList[T comparable](
	field string,
	names []string,
	parse func(string, string, *domain.FieldErrors) T,
	problems *domain.FieldErrors,
) []T {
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

// LevelSettings returns a level's settings.
func (s *Service) LevelSettings(ctx context.Context, caller account.Caller, input Level) (LevelSettings, error) {
	resolved, err := s.Resolve(ctx, caller, input)
	return resolved.LevelSettings, err
}

// CheckSettings says what ReplaceSettings would refuse, and saves nothing.
func (s *Service) CheckSettings(ctx context.Context, caller account.Caller, in ValuesInput) error {
	resolved, err := s.Resolve(ctx, caller, in.Level)
	if err != nil {
		return err
	}
	var problems domain.FieldErrors
	in.parse(resolved.Catalog, caller.Org.Zone, &problems)
	return problems.Err()
}

// ReplaceSettings replaces everything that a level sets.
func (s *Service) ReplaceSettings(ctx context.Context, caller account.Caller, in ValuesInput) (LevelSettings, error) {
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
	return s.LevelSettings(ctx, caller, level)
}

// Pause pauses routing at a level for a duration from now. A duration of zero lifts the level's own pause. The level's other
// settings are kept.
func (s *Service) Pause(ctx context.Context, caller account.Caller, input Level, duration time.Duration) error {
	level, err := ParseLevel(input)
	if err != nil {
		return err
	}
	return s.edit(ctx, caller, level, func(e *editor) error {
		settings := e.Own
		settings.PausedUntil = nil
		if duration > 0 {
			settings.PausedUntil = new(s.now().Add(duration).Truncate(time.Minute))
		}
		return e.saveSettings(ctx, settings)
	})
}

func (e *editor) saveSettings(ctx context.Context, settings Values) error {
	if err := e.tx.SaveSettings(ctx, e.Level, settings); err != nil {
		return err
	}
	return e.audit(ctx, e.String(), e.Own, settings)
}

// KnownLevel is a level that has been seen or set.
type KnownLevel struct {
	Level
	Own    Values `json:"own"`
	Labels int    `json:"labels"` // how many runners it allows or blocks
}

// Levels returns every level that has been seen or set, in order of name.
func (s *Service) Levels(ctx context.Context, caller account.Caller) ([]KnownLevel, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]KnownLevel, error) { return r.Levels(ctx) })
}
