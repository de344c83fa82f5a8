package citab

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const (
	savingsPerPage = 10
	causesPerPage  = 5
	movesPerPage   = 20
)

// lossKind is one of a report's losses, as the page puts it.
type lossKind struct {
	opportunities.Loss
	id, title string
	counted   string // what its Count counts
	nextStep  string
	jobParams []string // select the jobs behind it
}

func lossKinds(r opportunities.Report) []lossKind {
	return []lossKind{
		{
			Loss: r.Waste.Failed, id: "failed", title: "Failures", counted: "failed",
			nextStep:  "Run the quick checks first and make the long jobs need them, so that a bad commit fails cheaply.",
			jobParams: []string{"conclusion", reports.ConclusionFailed},
		},
		{
			Loss: r.Flaky, id: "flaky", title: "Flaky jobs", counted: "failed, then passed on the same commit",
			nextStep:  "Open a job's failures on GitHub, and fix or quarantine the test that differs. A retry inside the job costs less than a re-run.",
			jobParams: []string{"conclusion", reports.ConclusionFailed},
		},
		{
			Loss: r.Waste.Rerun, id: "reruns", title: "Re-runs", counted: "passed in a later attempt",
			nextStep:  "Where the job is flaky, fix that. Where it had passed already, choose “Re-run failed jobs” over “Re-run all jobs”.",
			jobParams: []string{"conclusion", "success", string(reports.FlagRerun), "true"},
		},
		{
			Loss: r.Waste.Cancelled, id: "canceled", title: "Canceled", counted: "canceled or stopped at a time limit",
			nextStep:  "Give a job that hangs a timeout-minutes near its usual time. If newer pushes cancel it, skip it on draft pull requests.",
			jobParams: []string{"conclusion", "cancelled"},
		},
		{
			Loss: r.Waste.Rounding, id: "rounding", title: "Rounding", counted: "billed for longer than they ran",
			nextStep: "Merge short jobs into one, move them to ubuntu-slim, or use a provider that bills by the second. A routing job is already as cheap as it can be.",
		},
	}
}

func largestFirst(kinds []lossKind) []lossKind {
	slices.SortStableFunc(kinds, func(a, b lossKind) int { return cmp.Compare(b.Cost, a.Cost) })
	return kinds
}

func isWhollyUnpriced(r opportunities.Report) bool {
	return r.Totals.Unpriced == r.Totals.Jobs
}

var stayReasons = map[opportunities.Reason]string{
	opportunities.Pinned:       "An admin has pinned it",
	opportunities.Restricted:   "Its workflow file limits where it may go",
	opportunities.Unpriced:     "Its runner has no price",
	opportunities.Free:         "It is free",
	opportunities.FixedRunner:  "A runner group, or a label with options, is always kept",
	opportunities.UnknownImage: "Its runner's image is not known",
	opportunities.NoCheaper:    "No cheaper runner fits and is allowed",
}

func opportunityTiles(r opportunities.Report) []ui.Tile {
	tile := func(label string, amount pricing.Money, href string) ui.Tile {
		if isWhollyUnpriced(r) {
			return ui.Tile{Label: label, Value: format.None, Hint: "No job has a price", Href: href}
		}
		return ui.MoneyTile(label, amount, 0, format.Percent(ui.Share(amount, r.Totals.Cost))+" of the cost", href)
	}
	tiles := []ui.Tile{tile("Routing could save", r.Saving, "#savings")}
	if r.Saving > 0 {
		tiles[0].Tone = ui.Good
	}
	for _, kind := range lossKinds(r) {
		tiles = append(tiles, tile(kind.title, kind.Cost, "#"+kind.id))
	}
	return tiles
}

// nextStep sums up what stands between a workflow and its saving.
func (t Tab) nextStep(w opportunities.Workflow) string {
	var steps []string
	for _, provider := range w.ProvidersToConnect() {
		steps = append(steps, "connect "+t.names().Of(provider))
	}
	if !w.Routed {
		steps = append(steps, "add the routing job")
	}
	if w.RoutingOff {
		steps = append(steps, "turn routing on")
	}
	if w.HeldBack > 0 {
		steps = append(steps, "raise the rollout")
	}
	if len(steps) == 0 {
		steps = append(steps, "route its other jobs")
	}
	return format.Capital(strings.Join(steps, ", then "))
}

func slowdownAllowed(w opportunities.Workflow) string {
	percent, found := w.BreakEvenSlowdown()
	if !found {
		return "at any speed"
	}
	return "up to " + format.Count(percent) + "% slower"
}

func workflowTitle(g reports.Group) string {
	return g.Repository + " › " + workflowName(g.Workflow)
}

// planLink leads to a workflow's moves and steps. One whose file is not known has no level, so its repository stands in.
func (t Tab) planLink(w opportunities.Workflow) string {
	level, err := settings.ParseLevel(w.Level())
	if err != nil {
		level = settings.Level{Repository: w.Repository}
	}
	return t.at(OpportunitiesPath, level)
}

// hasPlan reports whether the level in view is narrow enough to show a workflow's jobs and steps.
func hasPlan(r opportunities.Report, w opportunities.Workflow) bool {
	return r.Level.Tier() == settings.TierWorkflow || r.Level.Tier() == settings.TierRepository && w.Workflow.Path == ""
}

// causeLink is empty where no filter selects just that job.
func (t Tab) causeLink(kind lossKind, cause opportunities.Cause) string {
	filter, exact := reports.Filter{}.Narrow(reports.ByJob, cause.Group)
	if !exact {
		return ""
	}
	return t.jobsLink(filter, kind.jobParams...).String()
}

// workflowLink is empty where no filter selects just that workflow.
func (t Tab) workflowLink(w opportunities.Workflow) string {
	filter, exact := reports.Filter{}.Narrow(reports.ByWorkflow, w.Group)
	if !exact {
		return ""
	}
	return t.reportLink(filter).String()
}

// providersUsed returns the listings of the providers that the savings rest on.
func (t Tab) providersUsed(r opportunities.Report) (used []pricing.Listing) {
	isUsed := map[string]bool{}
	for _, w := range r.WorthRouting() {
		for _, move := range w.Moves {
			isUsed[move.Provider] = true
		}
	}
	for _, provider := range t.Resolved.Catalog.Providers {
		if isUsed[provider.Name] {
			used = append(used, provider)
		}
	}
	return used
}
