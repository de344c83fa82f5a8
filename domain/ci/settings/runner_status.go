package settings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
)

// ProvenLabels returns a provider's labels on which a job has recently succeeded, one for each runner.
func (res Resolved) ProvenLabels(provider string) []string {
	spellings := map[string]string{}
	for _, r := range res.proven() {
		if r.Provider == provider {
			spellings[r.Key()] = r.Label
		}
	}
	return slices.Sorted(maps.Values(spellings))
}

// provenWindow is how long a successful job counts as proof that the organization has a runner.
const provenWindow = 90 * 24 * time.Hour

// Source is why a runner is listed.
type Source string

// The sources, in order of precedence.
const (
	SourceSet       Source = "set"
	SourceSeen      Source = "seen"
	SourceConnected Source = "connected"
	SourceGitHub    Source = "github"
)

// State is whether a runner may take jobs.
type State string

// The states, in order of precedence.
const (
	Blocked       State = "blocked"
	ProviderOff   State = "provider_off"
	OutsideLimits State = "outside_limits"
	Allowed       State = "allowed"
)

// States lists every state.
var States = []State{Allowed, Blocked, ProviderOff, OutsideLimits}

// RunnerStatus is a runner, and whether it may take jobs at a level.
type RunnerStatus struct {
	runners.Runner
	Source  Source // empty for one that is not listed, and so never routed to
	State   State
	Tier    Tier  // of the setting that decides
	SetHere *bool // the level's own setting
	Proven  bool
	// Obstacle is why jobs are not moved to the runner even in the state Allowed. It is empty if they are.
	Obstacle runners.Obstacle
}

// Listed reports whether the organization is known to have the runner.
func (r RunnerStatus) Listed() bool {
	return r.Source != ""
}

// ListedRunners returns the runners that the organization is known to have.
func (res Resolved) ListedRunners() []RunnerStatus {
	return slices.DeleteFunc(res.RunnerStatuses(), func(r RunnerStatus) bool { return !r.Listed() })
}

// RunnerStatuses returns the status of every runner in the catalog, and of any other that was set or seen, ordered by
// provider.
func (res Resolved) RunnerStatuses() []RunnerStatus {
	byKey := map[string]*RunnerStatus{}
	var all []*RunnerStatus
	statusOf := func(r runners.Runner) *RunnerStatus {
		key := r.Key()
		if byKey[key] == nil {
			byKey[key] = &RunnerStatus{Tier: TierDefault}
			all = append(all, byKey[key])
		}
		if r.Pattern {
			r = res.Catalog.Target(r) // it is listed as the pattern, not as a label that fits it
		}
		byKey[key].Runner = r
		return byKey[key]
	}
	for _, r := range res.Catalog.Runners {
		statusOf(res.Catalog.Target(r))
	}
	for _, r := range res.proven() {
		statusOf(r).Proven = true
	}
	for _, setting := range res.Config.Labels {
		if r, known := res.Catalog.Find(setting.Label); known {
			statusOf(r).apply(setting, res.Level)
		}
	}

	groups := res.seenOnlyAsGroups()
	statuses := make([]RunnerStatus, len(all))
	for i, r := range all {
		r.Group = r.Group || r.Own && groups[r.Key()]
		r.Obstacle = res.Catalog.Obstacle(r.Runner)
		r.Source = res.sourceOf(r)
		r.State = cmp.Or(r.State, res.StateOf(r.Machine))
		statuses[i] = *r
	}
	providers := res.Catalog.ProviderNames()
	slices.SortStableFunc(statuses, func(a, b RunnerStatus) int {
		return cmp.Compare(slices.Index(providers, a.Provider), slices.Index(providers, b.Provider))
	})
	return statuses
}

// proven returns the labels on which a job has succeeded within provenWindow, the most recent last. A job that is known
// by its runner group proves no label.
func (res Resolved) proven() (proven []runners.Runner) {
	byLastPass := func(a, b SeenLabel) int { return a.PassedAt.Compare(b.PassedAt) }
	for _, seen := range slices.SortedFunc(slices.Values(res.Config.SeenLabels), byLastPass) {
		passedAt := seen.PassedAt
		if res.Config.Public {
			passedAt = seen.PassedInPublicAt
		}
		if r, known := res.Catalog.Find(seen.Label); known && !r.Group && res.Now.Sub(passedAt) < provenWindow {
			proven = append(proven, r)
		}
	}
	return proven
}

// seenOnlyAsGroups tells, by runner key, whether jobs have reached an own runner by its group and never by a label. A job that
// was sent to such a name would wait for a runner that does not exist.
func (res Resolved) seenOnlyAsGroups() map[string]bool {
	onlyAsGroup := map[string]bool{}
	if len(res.Config.OwnRunners) == 0 {
		return onlyAsGroup
	}

	for _, seen := range res.Config.SeenLabels {
		r, _ := res.Catalog.Find(seen.Label)
		if _, noted := onlyAsGroup[r.Key()]; !noted || !r.Group {
			onlyAsGroup[r.Key()] = r.Group
		}
	}
	return onlyAsGroup
}

// apply applies one label setting. It must be called from the widest level to the narrowest, because a block is final.
func (r *RunnerStatus) apply(setting LabelSetting, here Level) {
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

func (res Resolved) sourceOf(r *RunnerStatus) Source {
	switch {
	case r.Tier != TierDefault:
		return SourceSet
	case r.OptIn:
		return ""
	case r.Proven:
		return SourceSeen
	case r.Retired:
		return ""
	case r.Provider == runners.GitHub:
		return SourceGitHub
	case res.Config.Providers[r.Provider].Connected:
		return SourceConnected
	default:
		return ""
	}
}

// StateOf returns the state of a runner that no label setting blocks.
func (res Resolved) StateOf(m runners.Machine) State {
	switch {
	case !allows(res.Effective.AllowedProviders, m.Provider):
		return ProviderOff
	case !res.Effective.Admits(m):
		return OutsideLimits
	default:
		return Allowed
	}
}

// ByProvider splits statuses that are ordered by provider into one group for each provider.
func ByProvider(all []RunnerStatus) (groups [][]RunnerStatus) {
	for i, r := range all {
		if i == 0 || r.Provider != all[i-1].Provider {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}
