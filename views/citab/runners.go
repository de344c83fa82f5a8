package citab

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const (
	// Past this many runners, each provider's are folded away until asked for.
	maxUnfolded      = 60
	maxUnpricedNamed = 20
)

// RunnersView holds the forms of the Runners view.
type RunnersView struct {
	Ticked ui.Form
	Typed  ui.Form
	Own    ui.Form
}

// matchingRunners returns the runners that the address asks for, each provider's in order of machine, and how many there are.
func (t Tab) matchingRunners() (groups [][]ci.Standing, count int) {
	roster := slices.DeleteFunc(t.Setup.Roster(), func(r ci.Standing) bool { return !matches(r, t.Here.Query) })
	groups = ci.ByProvider(roster)
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b ci.Standing) int {
			return cmp.Or(cmp.Compare(a.OS, b.OS), cmp.Compare(b.Arch, a.Arch), cmp.Compare(a.VCPUs, b.VCPUs))
		})
	}
	return groups, len(roster)
}

func matches(r ci.Standing, query url.Values) bool {
	for name, value := range map[string]string{"provider": r.Provider, "os": string(r.OS), "arch": string(r.Arch), "state": string(r.State)} {
		if wanted := domain.Normalize(query.Get(name)); wanted != "" && wanted != value {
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
	return optionsOf("Any provider", t.Setup.Catalog.ProviderNames(), t.names().Of)
}

// countStates sums up a provider's runners: "12 allowed, 1 blocked".
func countStates(group []ci.Standing) string {
	counts := map[ci.State]int{}
	unlisted := 0
	for _, r := range group {
		if r.Source == "" {
			unlisted++
		} else {
			counts[r.State]++
		}
	}
	var parts []string
	for _, state := range ci.States {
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
	latestFirst := func(a, b ci.Sighting) int { return b.StartedAt.Compare(a.StartedAt) }
	for _, seen := range slices.SortedFunc(slices.Values(t.Setup.Config.Sightings), latestFirst) {
		if r, _ := t.Setup.Catalog.Find(seen.Label); !r.Priced() && len(labels) < maxUnpricedNamed {
			labels = append(labels, seen.Label)
		}
	}
	return labels
}

// why says what lists a runner, or what it would take.
func (t Tab) why(r ci.Standing) string {
	switch {
	case r.State == ci.Blocked && r.SetHere != nil && *r.SetHere:
		return "Allowed here, but the " + string(r.Tier) + " blocks it"
	case r.Source == ci.SourceSet && r.Tier == t.Setup.Tier():
		return "Set here"
	case r.Source == ci.SourceSet:
		return "Set by the " + string(r.Tier)
	case r.Source == ci.SourceSeen:
		return "A job succeeded on it"
	case r.Source == ci.SourceConnected:
		return "Provider connected"
	case r.Source == ci.SourceGitHub:
		return "GitHub standard"
	case r.Retired:
		return "Retired"
	case r.OptIn:
		return "Allow it to use it"
	default:
		return "Connect its provider, or allow it"
	}
}
