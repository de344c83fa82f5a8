package settings

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/pricing"
)

// maxPause is the longest pause that a person can set. It is a year, with room for a leap day.
const maxPause = 366 * 24 * time.Hour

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

	// These keep their values if they are left out. Otherwise a program that is older than they are would, with its next
	// write, move every run of a workflow that was only being observed.
	RolloutPercent Optional[int]  `json:"rollout_percent"`
	Rescue         Optional[bool] `json:"rescue"`

	// LimitPause refuses a new pause of more than a year. Forms set it, because there such a date is a typing mistake.
	// The API does not, because programs write a distant date to mean "until further notice".
	LimitPause bool `json:"-"`
}

// Parse returns the settings that would replace those of the current level.
func (in ValuesInput) Parse(current Resolved, zone *time.Location, problems *domain.FieldErrors) Values {
	providers := current.withoutGoneProviders(in.AllowedProviders)
	s := Values{
		Enabled:          in.Enabled,
		Release:          in.Release,
		MaxCores:         in.MaxCores,
		AllowGPU:         in.AllowGPU,
		RolloutPercent:   in.RolloutPercent.or(current.Own.RolloutPercent),
		Rescue:           in.Rescue.or(current.Own.Rescue),
		AllowedProviders: ParseList("allowed_providers", providers, current.Catalog.ParseProvider, problems),
		AllowedOS:        ParseList("allowed_os", in.AllowedOS, pricing.ParseOS, problems),
		AllowedArch:      ParseList("allowed_arch", in.AllowedArch, pricing.ParseArch, problems),
	}
	if strings.TrimSpace(in.Policy) != "" {
		s.Policy = new(domain.ParseEnum("policy", in.Policy, Policies, problems))
	}
	if strings.TrimSpace(in.PausedUntil) != "" {
		s.PausedUntil = new(in.parsePause(current, zone, problems))
	}
	if s.MaxCores != nil && *s.MaxCores < 1 {
		problems.Add("max_cores", "must be at least 1, or empty")
	}
	if s.RolloutPercent != nil && (*s.RolloutPercent < 0 || *s.RolloutPercent > FullRollout) {
		problems.Add("rollout_percent", "must be from 0 to 100, or empty")
	}
	return s
}

func (in ValuesInput) parsePause(current Resolved, zone *time.Location, problems *domain.FieldErrors) time.Time {
	until, _, err := domain.ParseTimeIn(in.PausedUntil, zone)
	until = until.UTC()
	stored := current.Own.PausedUntil

	switch {
	case err != nil:
		problems.Add("paused_until", "%v", err)
	case stored != nil && stored.Unix() == until.Unix():
		// Settings that were read can always be written back, even if their pause has since passed. Whole seconds are
		// compared because forms, and many programs, drop the fraction.
	case !until.After(current.Now):
		problems.Add("paused_until", "has already passed; choose a later time, or leave it empty for no pause")
	case in.LimitPause && until.After(current.Now.Add(maxPause)):
		problems.Add("paused_until", "must be within a year; to stop routing for longer, turn it off")
	case until.Year() > 9999:
		problems.Add("paused_until", "must fall before the year 10000 in UTC")
	}
	return until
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
	in.Parse(resolved, caller.Org.Zone, &problems)
	return problems.Err()
}

// ReplaceSettings replaces what a level sets.
func (s *Service) ReplaceSettings(ctx context.Context, caller account.Caller, in ValuesInput) (LevelSettings, error) {
	var problems domain.FieldErrors
	level := in.Clean(&problems)
	err := s.edit(ctx, caller, level, func(e *editor) error {
		problems := slices.Clone(problems)
		settings := in.Parse(e.Resolved, caller.Org.Zone, &problems)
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

// Pause pauses routing at a level for some hours from now. The level's other settings are kept.
func (s *Service) Pause(ctx context.Context, caller account.Caller, input Level, hours int) (LevelSettings, error) {
	// The hours are checked before they become a time.Duration, which could overflow.
	maxHours := int(maxPause.Hours())
	if hours < 1 || hours > maxHours {
		return LevelSettings{}, domain.Invalid("hours", "must be from 1 to %d, which is a year; to stop routing for longer, turn it off", maxHours)
	}

	until := s.now().Add(time.Duration(hours) * time.Hour).Truncate(time.Minute)
	return s.setPause(ctx, caller, input, &until)
}

// Resume lifts a level's own pause. A wider level's pause still holds, and the result shows it.
func (s *Service) Resume(ctx context.Context, caller account.Caller, input Level) (LevelSettings, error) {
	return s.setPause(ctx, caller, input, nil)
}

func (s *Service) setPause(ctx context.Context, caller account.Caller, input Level, until *time.Time) (LevelSettings, error) {
	level, err := ParseLevel(input)
	if err != nil {
		return LevelSettings{}, err
	}

	err = s.edit(ctx, caller, level, func(e *editor) error {
		settings := e.Own
		settings.PausedUntil = until
		return e.saveSettings(ctx, settings)
	})
	if err != nil {
		return LevelSettings{}, err
	}
	return s.LevelSettings(ctx, caller, level)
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
