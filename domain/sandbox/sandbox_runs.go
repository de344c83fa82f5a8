package sandbox

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Runs returns every run of one sandbox, newest first, whenever it ran and even if it is voided. There is at least one.
func (s *Service) Runs(ctx context.Context, caller account.Caller, key Key) ([]HistoryRow, error) {
	key.Provider = domain.Normalize(key.Provider)
	var problems domain.FieldErrors
	checkProvider(key.Provider, &problems)
	checkSandboxID(key.ID, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}

	history, err := s.newHistoryReader(ctx, caller, ReportRequest{})
	if err != nil {
		return nil, err
	}
	history.query.Period = domain.Period{From: earliestEvent, To: history.query.Now.Add(2 * maxClockLead)}

	// A sandbox is voided as a whole, so one of these two filters finds all of its runs.
	for _, state := range []State{"", Voided} {
		history.query.Filter = Filter{Provider: key.Provider, SandboxID: key.ID, State: state}
		rows, err := history.readAll(ctx)
		if err != nil || len(rows) > 0 {
			return rows, err
		}
	}
	return nil, domain.Errorf(domain.CodeNotFound, "There is no sandbox %q on %s.", key.ID, key.Provider)
}

func (h historyReader) readAll(ctx context.Context) (all []HistoryRow, err error) {
	page := HistoryPage{Limit: domain.MaxLimit}
	for {
		rows, after, err := h.read(ctx, page)
		all = append(all, rows...)
		if err != nil || after == nil {
			return all, err
		}
		page.After = after
	}
}

// CanBeEnded reports whether the run's end is in doubt, so that EndRun can settle it.
func (r Run) CanBeEnded() bool {
	return !r.CapAt.IsZero()
}

// CostIsCeiling reports whether the run's cost assumes a CPU that was busy throughout.
func (r Run) CostIsCeiling() bool {
	return r.assumesFullCPU(r.Terms)
}

// BaselineIsCeiling is CostIsCeiling for the provider that the run was routed from.
func (r Run) BaselineIsCeiling() bool {
	return r.assumesFullCPU(r.BaselineTerms)
}
