package statements

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/billing"
	"autopilot/domain/ci/reports"
	"autopilot/domain/spend"
)

// Unsettled is a month that statements still need the single runs or jobs of.
type Unsettled struct {
	Series
	Month billing.Month
	From  time.Time
	// Closed means that the month has been closed. Adjusted means that it has changed since, and no statement has billed that yet.
	Closed, Adjusted bool
}

// FirstUnsettled returns the earliest month that begins before some time and cannot be purged up to it, or nil if there is none.
// A closed month is purged whole or not at all, because a purged one brings no further adjustment.
//
// It checks no caller, since it serves a background task.
func (s *Service) FirstUnsettled(ctx context.Context, orgID string, product spend.Product, before time.Time) (first *Unsettled, err error) {
	all, err := s.Store.Closings(ctx, orgID)
	if err != nil {
		return nil, err
	}

	var seen []Series
	for _, c := range all {
		if c.Product != product || slices.Contains(seen, c.Series) {
			continue
		}
		seen = append(seen, c.Series)

		month, err := s.firstUnsettledOf(ctx, orgID, c.ClosedIn(all), before)
		if err != nil {
			return nil, err
		}
		if month.From.Before(before) && (first == nil || month.From.Before(first.From)) {
			first = &month
		}
	}
	return first, nil
}

// firstUnsettledOf takes a series' closed months. If all of them are settled, it returns the one that is to be closed next.
func (s *Service) firstUnsettledOf(ctx context.Context, orgID string, closed []Closing, before time.Time) (Unsettled, error) {
	last := closed[len(closed)-1]
	first := Unsettled{Series: last.Series, Month: last.Month.Add(1), From: last.Period.To}

	sheets, err := s.sheetsOf(ctx, orgID, closed, false)
	if err != nil {
		return first, err
	}
	search := func(c costs) error {
		h, err := newHistory(ctx, c, sheets)
		if err != nil {
			return err
		}
		for _, month := range h.months {
			unsettled := Unsettled{Series: month.Series, Month: month.Month, From: month.Period.From, Closed: true}
			if month.Period.To.After(before) {
				first = unsettled
				return nil
			}

			now, err := c.byGroup(ctx, month.Period)
			if err != nil {
				return err
			}
			if unsettled.Adjusted = len(month.adjustments(now)) > 0; unsettled.Adjusted {
				first = unsettled
				return nil
			}
		}
		return nil
	}

	err = s.Spend.Read(ctx, orgID, func(r *spend.Reader) error {
		if last.Product == spend.Sandboxes {
			return search(sandboxCosts{reader: r, key: last.GroupBy})
		}
		return r.CI(ctx, func(ci reports.Reader) error { return search(ciCosts{reader: ci, renamed: map[repositoryName]Group{}}) })
	})
	return first, err
}
