package ci

import (
	"cmp"
	"slices"
	"time"
)

// provenFor is how long a success shows that the organization has a runner.
const provenFor = 90 * 24 * time.Hour

// Source is why a runner is listed.
type Source string

// The sources, of which a runner has the first that holds.
const (
	SourceSet       Source = "set"
	SourceSeen      Source = "seen"
	SourceConnected Source = "connected"
	SourceGitHub    Source = "github"
)

// State is whether a runner may take jobs.
type State string

// The states, of which a runner has the first that holds.
const (
	Blocked       State = "blocked"
	ProviderOff   State = "provider_off"
	OutsideLimits State = "outside_limits"
	Allowed       State = "allowed"
)

// States lists every state.
var States = []State{Allowed, Blocked, ProviderOff, OutsideLimits}

// Standing is a runner as it stands at a level.
type Standing struct {
	Runner
	Source  Source // empty for one that is not listed, and so never routed to
	State   State
	Tier    Tier  // of the setting that decides
	SetHere *bool // the level's own setting
	Proven  bool
}

// Listed returns the runners that the organization is known to have.
func (s Setup) Listed() []Standing {
	return slices.DeleteFunc(s.Roster(), func(r Standing) bool { return r.Source == "" })
}

// Roster returns every runner of the catalog, and any other that was set or seen, a provider at a time.
func (s Setup) Roster() []Standing {
	byKey := map[string]*Standing{}
	var roster []*Standing
	spell := func(r Runner) *Standing {
		key := r.Key()
		if byKey[key] == nil {
			byKey[key] = &Standing{Tier: TierDefault}
			roster = append(roster, byKey[key])
		}
		byKey[key].Runner = r
		return byKey[key]
	}
	for _, r := range s.Catalog.runners {
		spell(s.Catalog.target(r))
	}
	for _, r := range s.proven() {
		spell(r).Proven = true
	}
	for _, setting := range s.Config.Labels {
		if r, known := s.Catalog.Find(setting.Label); known {
			spell(r).apply(setting, s.Level)
		}
	}

	standings := make([]Standing, len(roster))
	for i, r := range roster {
		r.Source, r.State = s.sourceOf(r), cmp.Or(r.State, s.stateOf(r.Machine))
		standings[i] = *r
	}
	providers := s.Catalog.ProviderNames()
	slices.SortStableFunc(standings, func(a, b Standing) int {
		return cmp.Compare(slices.Index(providers, a.Provider), slices.Index(providers, b.Provider))
	})
	return standings
}

// proven returns the spellings on which a job has lately succeeded, the latest last.
func (s Setup) proven() (runners []Runner) {
	for _, seen := range slices.SortedFunc(slices.Values(s.Config.Sightings), func(a, b Sighting) int { return a.PassedAt.Compare(b.PassedAt) }) {
		if r, known := s.Catalog.Find(seen.Label); known && s.now.Sub(seen.PassedAt) < provenFor {
			runners = append(runners, r)
		}
	}
	return runners
}

// apply takes settings from the widest level to the narrowest.
func (r *Standing) apply(setting LabelSetting, here Level) {
	if setting.Level == here {
		r.SetHere = &setting.Enabled
	}
	if r.State == Blocked {
		return
	}
	r.Tier = setting.Level.Tier()
	if !setting.Enabled {
		r.State = Blocked
	}
}

func (s Setup) sourceOf(r *Standing) Source {
	switch {
	case r.Tier != TierDefault:
		return SourceSet
	case r.OptIn:
		return ""
	case r.Proven:
		return SourceSeen
	case r.Retired:
		return ""
	case r.Provider == GitHub:
		return SourceGitHub
	case s.Config.Providers[r.Provider].Connected:
		return SourceConnected
	default:
		return ""
	}
}

// stateOf is the state of a runner that is not blocked.
func (s Setup) stateOf(m Machine) State {
	switch {
	case !allows(s.Effective.AllowedProviders, m.Provider):
		return ProviderOff
	case !s.Effective.admits(m):
		return OutsideLimits
	default:
		return Allowed
	}
}

// ByProvider cuts a roster into each provider's runners.
func ByProvider(roster []Standing) (groups [][]Standing) {
	for i, r := range roster {
		if i == 0 || r.Provider != roster[i-1].Provider {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}
