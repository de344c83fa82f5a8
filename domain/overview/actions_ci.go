package overview

import (
	"cmp"
	"context"
	"slices"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

const (
	// minCIAmount is the least that is worth editing a workflow for.
	minCIAmount     = pricing.Dollar
	workflowsListed = 2
	// workflowsChecked bounds the look-ups of workflows that may turn out to be routed already.
	workflowsChecked = 10
)

// runnerProviders suggests connecting one, if jobs have nowhere to go but GitHub.
func (s *Service) runnerProviders(ctx context.Context, f facts) ([]Action, error) {
	action := Action{Kind: ConnectRunners, Measure: Spent}
	for _, row := range f.jobs {
		if row.Provider == runners.GitHub {
			action.Amount += row.Cost
			action.Unpriced += row.Unpriced
		}
	}
	if action.Amount < minCIAmount {
		return nil, nil
	}

	providers, err := s.CI.Routing.ProviderStatuses(ctx, f.caller)
	takesJobs := func(p routing.ProviderStatus) bool {
		return p.Name != runners.GitHub && (p.Connected || len(p.ProvenLabels) > 0)
	}
	if err != nil || slices.ContainsFunc(providers, takesJobs) {
		return nil, err
	}
	return []Action{action}, nil
}

// unroutedWorkflows finds the most expensive workflows on GitHub's runners that have not asked where to run.
func (s *Service) unroutedWorkflows(ctx context.Context, f facts) (actions []Action, err error) {
	onGitHub := slices.DeleteFunc(slices.Clone(f.jobs), func(row reports.Row) bool { return row.Provider != runners.GitHub })
	workflows := slices.DeleteFunc(byWorkflow(onGitHub), func(w workflowTotals) bool { return w.Cost < minCIAmount || w.Overhead > 0 })

	for _, w := range workflows[:min(len(workflows), workflowsChecked)] {
		decisions, _, err := s.CI.Reports.Decisions(ctx, f.caller, reports.DecisionQuery{Period: f.period, Level: w.level, Limit: "1", OmitCandidates: true})
		if err != nil {
			return nil, err
		}
		if len(decisions) == 0 {
			actions = append(actions, Action{Kind: ConvertWorkflow, Measure: Spent, Amount: w.Cost, Unpriced: w.Unpriced, Workflow: w.level})
		}
		if len(actions) == workflowsListed {
			break
		}
	}
	return actions, nil
}

// losingWorkflows finds those in which routing costs more than it saves.
func (*Service) losingWorkflows(_ context.Context, f facts) (actions []Action, _ error) {
	for _, w := range byWorkflow(f.jobs) {
		if -w.Saved >= minCIAmount {
			actions = append(actions, Action{Kind: ReviewWorkflow, Measure: Saving, Amount: -w.Saved, Unpriced: w.Unpriced, Workflow: w.level})
		}
	}
	slices.SortStableFunc(actions, Action.compare)
	return actions[:min(len(actions), workflowsListed)], nil
}

type workflowTotals struct {
	level settings.Level
	routing.Totals
}

// byWorkflow sums rows, the most expensive first. It leaves out workflows that have no file to edit, or whose file is unknown.
func byWorkflow(rows []reports.Row) (workflows []workflowTotals) {
	sums := map[settings.Level]routing.Totals{}
	for _, row := range rows {
		level := settings.Level{Repository: row.Repository, WorkflowPath: row.Workflow.Path}
		sums[level] = sums[level].Plus(row.Totals, 1)
	}
	for reported, totals := range sums {
		if level, err := settings.ParseLevel(reported); err == nil && level.Tier() == settings.TierWorkflow {
			workflows = append(workflows, workflowTotals{level: level, Totals: totals})
		}
	}
	slices.SortFunc(workflows, func(a, b workflowTotals) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.level.String(), b.level.String()))
	})
	return workflows
}
