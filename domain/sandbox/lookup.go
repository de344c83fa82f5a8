package sandbox

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Runs returns every run of one sandbox, newest first, whenever it ran and even if it is voided. There is at least one.
func (s *Service) Runs(ctx context.Context, caller account.Caller, key Key) ([]HistoryRow, error) {
	key, err := key.parse()
	if err != nil {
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
		var rows []HistoryRow
		err := history.each(ctx, func(row HistoryRow) error {
			rows = append(rows, row)
			return nil
		})
		if err != nil || len(rows) > 0 {
			return rows, err
		}
	}
	horizon, err := s.store.Horizon(ctx, caller.Org.ID)
	if err != nil {
		return nil, err
	}
	return nil, horizon.Explain(key.errNotFound(), caller.Org.Zone)
}

// parse checks a key that a person has given.
func (k Key) parse() (Key, error) {
	k.Provider = domain.Normalize(k.Provider)
	var problems domain.FieldErrors
	checkProvider(k.Provider, &problems)
	checkSandboxID(k.ID, &problems)
	return k, problems.Err()
}

func (k Key) errNotFound() error {
	return domain.Errorf(domain.CodeNotFound, "There is no sandbox %q on %s.", k.ID, k.Provider)
}
