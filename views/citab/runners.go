package citab

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const (
	// Past this many runners, each provider's are collapsed until asked for.
	maxExpanded      = 60
	maxUnpricedNamed = 20
)

// RunnersView holds the forms of the Runners view.
type RunnersView struct {
	Checked ui.Form
	Typed   ui.Form
	Own     ui.Form
}

// matchingRunners returns the runners that the address asks for, each provider's in order of machine, and how many there are.
func (t Tab) matchingRunners() (groups [][]settings.RunnerStatus, count int) {
	statuses := slices.DeleteFunc(t.Resolved.RunnerStatuses(), func(r settings.RunnerStatus) bool { return !matches(r, t.Here.Query) })
	groups = settings.ByProvider(statuses)
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b settings.RunnerStatus) int {
			return cmp.Or(cmp.Compare(a.OS, b.OS), cmp.Compare(b.Arch, a.Arch), cmp.Compare(a.VCPUs, b.VCPUs))
		})
	}
	return groups, len(statuses)
}

func matches(r settings.RunnerStatus, query url.Values) bool {
	for name, value := range map[string]string{"provider": r.Provider, "os": string(r.OS), "arch": string(r.Arch), "state": string(r.State)} {
		wanted := domain.Normalize(query.Get(name))
		if wanted != "" && wanted != value {
			return false
		}
	}
	text := domain.Normalize(strings.Join([]string{r.Label, r.Target, r.Provider, r.Image}, " "))
	for word := range strings.FieldsSeq(domain.Normalize(query.Get("q"))) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	switch query.Get("show") {
	case "all":
		return true
	case "here":
		return r.SetHere != nil
	default:
		return r.Source != ""
	}
}

func (t Tab) providerOptions() []ui.Option {
	return optionsOf("Any provider", t.Resolved.Catalog.ProviderNames(), t.names().Of)
}

// countStates sums up a provider's runners: "12 allowed, 1 blocked".
func countStates(group []settings.RunnerStatus) string {
	counts := map[settings.State]int{}
	unlisted := 0
	for _, r := range group {
		if r.Source == "" {
			unlisted++
		} else {
			counts[r.State]++
		}
	}
	var parts []string
	for _, state := range settings.States {
		if counts[state] > 0 {
			parts = append(parts, format.Count(counts[state])+" "+domain.Normalize(stateName(state)))
		}
	}
	if unlisted > 0 {
		parts = append(parts, format.Count(unlisted)+" not in use")
	}
	return strings.Join(parts, ", ")
}

// unpricedLabels returns the labels with no price that most lately took a job.
func (t Tab) unpricedLabels() (labels []string) {
	latestFirst := func(a, b settings.SeenLabel) int { return b.StartedAt.Compare(a.StartedAt) }
	for _, seen := range slices.SortedFunc(slices.Values(t.Resolved.Config.SeenLabels), latestFirst) {
		r, _ := t.Resolved.Catalog.Find(seen.Label)
		if !r.Priced() && len(labels) < maxUnpricedNamed {
			labels = append(labels, seen.Label)
		}
	}
	return labels
}

// sourceNote says why a runner is listed, or what would get it listed.
func (t Tab) sourceNote(r settings.RunnerStatus) string {
	switch {
	case r.State == settings.Blocked && r.SetHere != nil && *r.SetHere:
		return "Allowed here, but the " + string(r.Tier) + " blocks it"
	case r.Source == settings.SourceSet && r.Tier == t.Resolved.Tier():
		return "Set here"
	case r.Source == settings.SourceSet:
		return "Set by the " + string(r.Tier)
	case r.Source == settings.SourceSeen:
		return "A job succeeded on it"
	case r.Source == settings.SourceConnected:
		return "Provider connected"
	case r.Source == settings.SourceGitHub:
		return "GitHub standard"
	case r.Retired:
		return "Retired"
	case r.OptIn:
		return "Allow it to use it"
	default:
		return "Connect its provider, or allow it"
	}
}
