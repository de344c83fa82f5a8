// Package citab draws the CI tab.
package citab

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/views/ui"
)

// The tab's addresses.
const (
	OverviewPath      = "/autopilot/ci"
	OpportunitiesPath = OverviewPath + "/opportunities"
	JobsPath          = OverviewPath + "/jobs"
	RunPath           = JobsPath + "/run"
	SettingsPath      = OverviewPath + "/settings"
	RunnersPath       = OverviewPath + "/runners"
	ProvidersPath     = OverviewPath + "/providers"
	HistoryPath       = OverviewPath + "/history"
	SetupPath         = OverviewPath + "/setup"
)

var (
	views = []ui.Tab{
		{Label: "Overview", Path: OverviewPath, Dated: true},
		{Label: "Opportunities", Path: OpportunitiesPath, Dated: true},
		{Label: "Jobs", Path: JobsPath, Dated: true},
		{Label: "History", Path: HistoryPath, Dated: true},
		{Label: "Runners", Path: RunnersPath},
		{Label: "Providers", Path: ProvidersPath},
		{Label: "Settings", Path: SettingsPath},
		{Label: "Setup", Path: SetupPath},
	}
	levelParams = []string{"repository", "workflow_path"}
)

// ownRunnersPath is where a runner is given a price.
const ownRunnersPath = RunnersPath + "#own-runners"

// Tab is what every view of the tab knows.
type Tab struct {
	Here      ui.Link
	Range     ui.Range
	Now       time.Time
	Resolved  settings.Resolved // of the level in the address, or of the organization on a view that has none
	LevelForm ui.Form           // a level that was typed and rejected
	Choices   settings.LevelChoices
	ReadOnly  bool
	GitHub    connection.Status
	Purged    domain.Horizon // set for the list of decisions, if its period begins in purged time

	showsImport bool // the view itself does, so the frame does not
}

func (t Tab) area() ui.Area {
	area := ui.Area{Title: "CI", Summary: "Runners and their cost.", Views: views, Here: t.Here, Shared: t.shared(), Range: t.Range}
	if !t.LevelForm.Failed() {
		area.Status = ui.Badge(t.routingStatus())
	}
	return area
}

// routingStatus says how routing stands at the level in view.
func (t Tab) routingStatus() (ui.Tone, string) {
	switch effective := t.Resolved.Effective; {
	case !effective.Enabled:
		return ui.Neutral, "Routing is off"
	case effective.PausedUntil != nil:
		return ui.Warn, "Routing is paused"
	case effective.RolloutPercent == 0:
		return ui.Info, "Routing only observes"
	case effective.RolloutPercent < settings.FullRollout:
		return ui.Good, "Routing: " + string(effective.Policy) + ", " + rolloutName(effective.RolloutPercent) + " of runs"
	default:
		return ui.Good, "Routing: " + string(effective.Policy)
	}
}

// isTopLevel reports whether the level in view is the organization, which has defaults and nothing to inherit.
func (t Tab) isTopLevel() bool {
	return t.Resolved.Tier() == settings.TierOrganization
}

// clearLabel names the button that removes a setting from the level in view.
func (t Tab) clearLabel() string {
	if t.isTopLevel() {
		return "Reset"
	}
	return "Inherit"
}

// offeredProviders returns the providers that can take a job, and any others that are already chosen. Such a choice must
// stay on its form, or the next save would drop it.
func (t Tab) offeredProviders(chosen ...string) []string {
	catalog := t.Resolved.Catalog
	providers := slices.DeleteFunc(catalog.ProviderNames(), func(name string) bool { return !catalog.HasActiveRunner(name) })
	for _, name := range chosen {
		if name != "" && !slices.Contains(providers, name) {
			providers = append(providers, name)
		}
	}
	return providers
}

func (t Tab) zone() *time.Location {
	return t.Range.Zone()
}

func (t Tab) names() ui.Names {
	names := ui.Names{runners.UnknownProvider: "Unknown runners"}
	for _, provider := range t.Resolved.Catalog.Providers {
		names[provider.Name] = provider.DisplayName
	}
	return names
}

// shared is the address with only what carries from one view to another.
func (t Tab) shared() ui.Link {
	return t.Here.Only(slices.Concat(ui.RangeParams, levelParams)...)
}

// withoutLevel is the address of this view for the whole organization, without what belongs to a narrower level.
func (t Tab) withoutLevel() ui.Link {
	return t.Here.With("repository", "", "workflow_path", "", "workflow", "", "job", "", "run_id", "", RepositorySearchParam, "").WithoutListings()
}

// at returns the address of a view at a level.
func (t Tab) at(path string, level settings.Level) string {
	return t.shared().At(path).With("repository", level.Repository, "workflow_path", level.WorkflowPath).String()
}

// formAction returns the address that a form posts to, such that the response is this view again.
func (t Tab) formAction(suffix string) string {
	return t.Here.At(t.Here.Path + suffix).String()
}

// distinct sorts names, and drops repeats and the empty one.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func optionsOf[T ~string](none string, values []T, label func(T) string) []ui.Option {
	options := []ui.Option{{Label: none}}
	for _, value := range values {
		options = append(options, ui.Option{Value: string(value), Label: label(value)})
	}
	return options
}
