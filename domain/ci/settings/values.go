package settings

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// FullRollout is the RolloutPercent at which every run may be moved.
const FullRollout = 100

// Values is the settings that one level sets. A nil field inherits, and an empty list allows nothing. It is stored as this
// JSON.
type Values struct {
	Policy           *Policy        `json:"policy"`
	AllowedProviders []string       `json:"allowed_providers"`
	Enabled          *bool          `json:"enabled"`
	PausedUntil      *time.Time     `json:"paused_until"`
	Release          *bool          `json:"release"`
	MaxCores         *int           `json:"max_cores"`
	AllowedOS        []pricing.OS   `json:"allowed_os"`
	AllowedArch      []pricing.Arch `json:"allowed_arch"`
	AllowGPU         *bool          `json:"allow_gpu"`
	RolloutPercent   *int           `json:"rollout_percent,omitzero"`
	Rescue           *bool          `json:"rescue,omitzero"`
}

// IsZero reports whether every field inherits.
func (s Values) IsZero() bool {
	return !s.AffectsRunnerChoice() && s.Enabled == nil && s.PausedUntil == nil && s.Release == nil && s.RolloutPercent == nil && s.Rescue == nil
}

// AffectsRunnerChoice reports whether a policy or a limit on runners is set.
func (s Values) AffectsRunnerChoice() bool {
	return s.Policy != nil || s.LimitsRunners()
}

// LimitsRunners reports whether any limit on runners is set.
func (s Values) LimitsRunners() bool {
	return s.AllowedProviders != nil || s.MaxCores != nil || s.AllowedOS != nil || s.AllowedArch != nil || s.AllowGPU != nil
}

// Effective is what holds once the levels are combined. A nil list allows everything.
type Effective struct {
	Policy           Policy         `json:"policy"`
	AllowedProviders []string       `json:"allowed_providers"`
	Enabled          bool           `json:"enabled"`
	PausedUntil      *time.Time     `json:"paused_until"`
	Release          bool           `json:"release"`
	MaxCores         *int           `json:"max_cores"`
	AllowedOS        []pricing.OS   `json:"allowed_os"`
	AllowedArch      []pricing.Arch `json:"allowed_arch"`
	AllowGPU         bool           `json:"allow_gpu"`
	RolloutPercent   int            `json:"rollout_percent"`
	Rescue           bool           `json:"rescue"`
}

// Origins names the tier that each effective value comes from.
type Origins struct {
	Policy           Tier `json:"policy"`
	AllowedProviders Tier `json:"allowed_providers"`
	Enabled          Tier `json:"enabled"`
	PausedUntil      Tier `json:"paused_until"`
	Release          Tier `json:"release"`
	MaxCores         Tier `json:"max_cores"`
	AllowedOS        Tier `json:"allowed_os"`
	AllowedArch      Tier `json:"allowed_arch"`
	AllowGPU         Tier `json:"allow_gpu"`
	RolloutPercent   Tier `json:"rollout_percent"`
	Rescue           Tier `json:"rescue"`
}

// Merged is the settings in effect, and where they come from.
type Merged struct {
	Effective Effective `json:"effective"`
	From      Origins   `json:"inherited_from"`
}

// Defaults is the settings in effect where no level sets anything.
var Defaults = Merged{
	Effective: Effective{Policy: Balanced, Enabled: true, AllowGPU: true, RolloutPercent: FullRollout},
	From: Origins{
		Policy:           TierDefault,
		AllowedProviders: TierDefault,
		Enabled:          TierDefault,
		PausedUntil:      TierDefault,
		Release:          TierDefault,
		MaxCores:         TierDefault,
		AllowedOS:        TierDefault,
		AllowedArch:      TierDefault,
		AllowGPU:         TierDefault,
		RolloutPercent:   TierDefault,
		Rescue:           TierDefault,
	},
}

// WithNewDefaults completes settings that were stored before some of today's existed.
func (m Merged) WithNewDefaults() Merged {
	if m.From.RolloutPercent == "" {
		m.Effective.RolloutPercent = Defaults.Effective.RolloutPercent
		m.From.RolloutPercent = TierDefault
	}
	m.From.Rescue = cmp.Or(m.From.Rescue, TierDefault)
	return m
}

// Narrow applies a narrower tier's values. It may replace Policy, Release and Rescue, but can only tighten the rest: if any
// tier turns a switch off it stays off, the smallest limit and the latest pause apply, and lists are intersected.
func (m Merged) Narrow(tier Tier, s Values, now time.Time) Merged {
	e := &m.Effective
	from := &m.From
	if s.Policy != nil {
		e.Policy = *s.Policy
		from.Policy = tier
	}
	if s.Release != nil {
		e.Release = *s.Release
		from.Release = tier
	}
	if s.Rescue != nil {
		e.Rescue = *s.Rescue
		from.Rescue = tier
	}
	if s.RolloutPercent != nil && *s.RolloutPercent <= e.RolloutPercent {
		e.RolloutPercent = *s.RolloutPercent
		from.RolloutPercent = tier
	}
	if s.Enabled != nil && e.Enabled {
		e.Enabled = *s.Enabled
		from.Enabled = tier
	}
	if s.AllowGPU != nil && e.AllowGPU {
		e.AllowGPU = *s.AllowGPU
		from.AllowGPU = tier
	}
	if s.PausedUntil != nil && s.PausedUntil.After(now) && (e.PausedUntil == nil || s.PausedUntil.After(*e.PausedUntil)) {
		e.PausedUntil = s.PausedUntil
		from.PausedUntil = tier
	}
	if s.MaxCores != nil && (e.MaxCores == nil || *s.MaxCores < *e.MaxCores) {
		e.MaxCores = s.MaxCores
		from.MaxCores = tier
	}
	if s.AllowedProviders != nil {
		e.AllowedProviders = intersect(e.AllowedProviders, s.AllowedProviders)
		from.AllowedProviders = tier
	}
	if s.AllowedOS != nil {
		e.AllowedOS = intersect(e.AllowedOS, s.AllowedOS)
		from.AllowedOS = tier
	}
	if s.AllowedArch != nil {
		e.AllowedArch = intersect(e.AllowedArch, s.AllowedArch)
		from.AllowedArch = tier
	}
	return m
}

func intersect[T comparable](wider, narrower []T) []T {
	return slices.DeleteFunc(slices.Clone(narrower), func(item T) bool { return !allows(wider, item) })
}

func allows[T comparable](list []T, item T) bool {
	return list == nil || slices.Contains(list, item)
}

// Admits reports whether a machine is within the limits on cores, OS, architecture and GPU.
func (e Effective) Admits(m runners.Machine) bool {
	return (e.MaxCores == nil || m.VCPUs <= *e.MaxCores) && allows(e.AllowedOS, m.OS) && allows(e.AllowedArch, m.Arch) &&
		(e.AllowGPU || !m.GPU)
}
