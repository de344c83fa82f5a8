package citab

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const (
	// Past this many runners, each provider's are collapsed until asked for.
	maxExpanded = 60
)

// RunnersView holds the forms of the Runners view, and the labels that need a price.
type RunnersView struct {
	Checked  ui.Form
	Typed    ui.Form
	Own      ui.Form
	Unpriced []string
}

// matchingRunners returns the runners that the address asks for, each provider's in order of machine, and how many there are.
func (t Tab) matchingRunners() (groups [][]settings.RunnerStatus, count int) {
	offered := t.offeredProviders()
	statuses := slices.DeleteFunc(t.Resolved.RunnerStatuses(), func(r settings.RunnerStatus) bool {
		isClosed := !r.Listed() && !slices.Contains(offered, r.Provider)
		return isClosed || !matches(r, t.Here.Query)
	})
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
		return r.Listed()
	}
}

func (t Tab) providerOptions() []ui.Option {
	return optionsOf("Any provider", t.offeredProviders(domain.Normalize(t.Here.Query.Get("provider"))), t.names().Of)
}

// OwnChoice returns what the level itself says of a runner, as the checklist's buttons name it.
func OwnChoice(r settings.RunnerStatus) string {
	switch {
	case r.SetHere == nil:
		return "inherit"
	case *r.SetHere:
		return "allow"
	default:
		return "block"
	}
}

// ChoiceField names the field in which the checklist says what it showed of a runner.
func ChoiceField(r settings.RunnerStatus) string {
	return "choice." + r.Key()
}

// countStates sums up a provider's runners: "12 allowed, 1 blocked".
func countStates(group []settings.RunnerStatus) string {
	counts := map[settings.State]int{}
	unlisted := 0
	obstructed := 0
	for _, r := range group {
		switch {
		case !r.Listed():
			unlisted++
		case isObstructed(r):
			obstructed++
		default:
			counts[r.State]++
		}
	}
	var parts []string
	for _, state := range settings.States {
		if counts[state] > 0 {
			parts = append(parts, format.Count(counts[state])+" "+domain.Normalize(stateName(state)))
		}
	}
	if obstructed > 0 {
		parts = append(parts, format.Count(obstructed)+" that jobs are not moved to")
	}
	if unlisted > 0 {
		parts = append(parts, format.Count(unlisted)+" not in use")
	}
	return strings.Join(parts, ", ")
}

// obstacleText is how an obstacle is shown: as a badge, and as a sentence.
type obstacleText struct {
	tone   ui.Tone
	badge  string
	reason string
}

var obstacleTexts = map[runners.Obstacle]obstacleText{
	runners.IsPattern:   {tone: ui.Neutral, badge: "Prices only", reason: "A pattern prices jobs. No job is moved to it."},
	runners.IsGroup:     {tone: ui.Neutral, badge: "Prices only", reason: "A runner group prices jobs. No job is moved to it."},
	runners.IsRetired:   {tone: ui.Warn, badge: "Retired", reason: "It is retired, so no job is moved to it."},
	runners.HasOptions:  {tone: ui.Warn, badge: "Has options", reason: "No job is moved to a label with options."},
	runners.NoPrice:     {tone: ui.Warn, badge: "No price", reason: "No job is moved to it until it has a price."},
	runners.NoImage:     {tone: ui.Warn, badge: "No image", reason: "No job is moved to it or from it until it has an image."},
	runners.UnusedImage: {tone: ui.Warn, badge: "Unused image", reason: "No job asks for its image, so none is moved to it."},
	runners.NoMemory:    {tone: ui.Warn, badge: "No memory", reason: "Its memory is not known, so no job that needs any is moved to it."},

	notHosted: {tone: ui.Warn, reason: "Enterprise Server has no runners of GitHub's. Give it another provider, such as self-hosted."},
}

// isObstructed reports whether a runner is allowed, and yet jobs are not moved to it.
func isObstructed(r settings.RunnerStatus) bool {
	return r.Listed() && r.State == settings.Allowed && r.Obstacle != ""
}

// assumesStandard reports whether a provider is Ubicloud, and nobody has said if its premium machines are on.
func (t Tab) assumesStandard(provider string) bool {
	return provider == runners.Ubicloud && t.Resolved.Config.Providers[provider].Premium == nil
}

// sourceNote says why a runner is listed, what would get it listed, or why jobs are not moved to it.
func (t Tab) sourceNote(r settings.RunnerStatus) string {
	switch {
	case isObstructed(r), r.Obstacle == runners.IsPattern, r.Obstacle == runners.IsGroup:
		return obstacleTexts[r.Obstacle].reason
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
