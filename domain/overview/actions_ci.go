package overview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

const (
	// minCIAmount is the least that is worth editing a workflow for.
	minCIAmount     = pricing.Dollar
	workflowsListed = 2
)

// ciOpportunities turns the largest of CI's opportunities into actions.
func (s *Service) ciOpportunities(ctx context.Context, f facts) ([]Action, error) {
	if f.totals.CI.Jobs == 0 {
		return nil, nil
	}
	report, err := s.CI.Opportunities.Find(ctx, f.caller, opportunities.Query{Period: f.period})
	if err != nil {
		return nil, err
	}

	actions := slices.Concat(providerToConnect(report), workflowsToRoute(report), rolloutsToRaise(report), flakiestJob(report), losingWorkflows(report))
	return slices.DeleteFunc(actions, func(a Action) bool { return a.Amount < minCIAmount }), nil
}

// providerToConnect finds the provider that the most saving waits for.
func providerToConnect(report opportunities.Report) []Action {
	byProvider := map[string]*Action{}
	best := &Action{}
	for _, w := range report.WorthRouting() {
		for _, provider := range w.ProvidersToConnect() {
			if byProvider[provider] == nil {
				byProvider[provider] = &Action{Kind: ConnectRunners, Measure: Saving, Provider: provider}
			}
			byProvider[provider].Amount += w.GainFromConnecting(provider)
			byProvider[provider].Count++
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		if byProvider[provider].Amount > best.Amount {
			best = byProvider[provider]
		}
	}
	best.Provider = report.ProviderNames[best.Provider]
	return []Action{*best}
}

func workflowsToRoute(report opportunities.Report) (actions []Action) {
	for _, w := range report.WorthRouting() {
		if level, hasFile := fileOf(w.Group); hasFile && !w.Routed && len(actions) < workflowsListed {
			provider := report.ProviderNames[w.Provider()]
			actions = append(actions, Action{Kind: ConvertWorkflow, Measure: Saving, Amount: w.Saving, Unpriced: w.Totals.Unpriced, Workflow: level, Provider: provider})
		}
	}
	return actions
}

// rolloutsToRaise finds the workflows that would gain most from moving all of their runs.
func rolloutsToRaise(report opportunities.Report) (actions []Action) {
	for _, w := range report.Workflows {
		if level, hasFile := fileOf(w.Group); hasFile && gainsFromFullRollout(w) {
			actions = append(actions, Action{
				Kind: RaiseRollout, Measure: Saving, Amount: w.HeldBack, Unpriced: w.Totals.Unpriced, Workflow: level, Percent: w.RolloutPercent,
			})
		}
	}
	return largestWorkflows(actions)
}

// gainsFromFullRollout reports whether the runs that are held back would save more than routing has lost so far.
func gainsFromFullRollout(w opportunities.Workflow) bool {
	return w.HeldBack > 0 && w.HeldBack+w.Totals.Saved > 0
}

func flakiestJob(report opportunities.Report) []Action {
	for _, job := range report.Flaky.Causes {
		if level, hasFile := fileOf(job.Group); hasFile {
			return []Action{{Kind: FixFlakyJob, Measure: Saving, Amount: job.Cost, Count: job.Count, Workflow: level, Job: job.Job}}
		}
	}
	return nil
}

// fileOf returns a group's workflow, or false if its file is unknown.
func fileOf(g reports.Group) (settings.Level, bool) {
	level, err := settings.ParseLevel(g.Level())
	return level, err == nil && level.Tier() == settings.TierWorkflow
}

// losingWorkflows finds those in which routing costs more than it saves, and not just because runs are held back.
func losingWorkflows(report opportunities.Report) (actions []Action) {
	for _, w := range report.Workflows {
		if -w.Totals.Saved < minCIAmount || gainsFromFullRollout(w) {
			continue
		}
		if level, hasFile := fileOf(w.Group); hasFile {
			actions = append(actions, Action{Kind: ReviewWorkflow, Measure: Saving, Amount: -w.Totals.Saved, Unpriced: w.Totals.Unpriced, Workflow: level})
		}
	}
	return largestWorkflows(actions)
}

func largestWorkflows(actions []Action) []Action {
	slices.SortFunc(actions, func(a, b Action) int {
		return cmp.Or(a.compare(b), cmp.Compare(a.Workflow.String(), b.Workflow.String()))
	})
	return actions[:min(len(actions), workflowsListed)]
}
