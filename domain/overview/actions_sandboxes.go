package overview

import (
	"context"
	"net/url"

	"autopilot/domain/sandbox"
)

// maxSimulatedRuns is the most runs that are read to put a figure on routing, which happens at every visit.
const maxSimulatedRuns = 50_000

// sandboxRouting suggests turning routing on, unless the what-if shows that it would save nothing.
func (s *Service) sandboxRouting(ctx context.Context, f facts) ([]Action, error) {
	runs := f.totals.Sandboxes.AllRuns()
	settings, err := s.Sandboxes.Settings(ctx, f.caller)
	if err != nil || settings.Enabled || runs == 0 {
		return nil, err
	}
	providers, err := s.Sandboxes.LastProviders(ctx, f.caller)
	if err != nil || len(providers) < 2 || runs > maxSimulatedRuns {
		return []Action{{Kind: RouteSandboxes}}, err
	}

	request := sandbox.ReportRequest{Period: f.period, Params: url.Values{"basis": {string(sandbox.BasisAccrued)}}}
	whatIf, err := s.Sandboxes.Simulate(ctx, f.caller, request, providers)
	if err != nil {
		return nil, err
	}

	// What the order of the list would have saved by itself is not routing's to claim.
	unrouted := whatIf.Actual
	if whatIf.Baseline.Cost < unrouted.Cost {
		unrouted = whatIf.Baseline
	}
	for _, routed := range whatIf.Policies {
		if saving := unrouted.Cost - routed.Cost; routed.Policy == settings.Policy && saving > 0 {
			assumes := unrouted.AssumesFullCPU || routed.AssumesFullCPU
			return []Action{{Kind: RouteSandboxes, Measure: Saving, Amount: saving, AssumesFullCPU: assumes}}, nil
		}
	}
	return nil, nil
}

func (s *Service) forgottenSandboxes(ctx context.Context, f facts) ([]Action, error) {
	runs, err := s.Forgotten.List(ctx, f.caller)
	if err != nil || len(runs) == 0 {
		return nil, err
	}

	action := Action{Kind: EndForgotten, Count: int64(len(runs)), Sandbox: runs[0].Key}
	for _, run := range runs {
		if run.Terms == nil {
			action.Unpriced++
			continue
		}
		action.Measure = Hourly
		action.Amount += run.Hourly
		action.AssumesFullCPU = action.AssumesFullCPU || run.CostIsCeiling()
	}
	return []Action{action}, nil
}

// cappedRuns have no figure, since nobody knows whether they are still running.
func (*Service) cappedRuns(_ context.Context, f facts) ([]Action, error) {
	if f.totals.Sandboxes.Capped == 0 {
		return nil, nil
	}
	return []Action{{Kind: EndCapped, Count: f.totals.Sandboxes.Capped}}, nil
}
