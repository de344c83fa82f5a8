package statements

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/reports"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// abandonedAfter is far longer than any closing takes. Statements that are still only staged by then never will be used.
const abandonedAfter = 24 * time.Hour

// Preview returns the statements that closing a month would give now, without their numbers and lines. The month need not have ended.
func (s *Service) Preview(ctx context.Context, caller account.Caller, in Input) (Sheet, error) {
	closing, closed, err := s.prepare(ctx, caller, in)
	if err != nil {
		return Sheet{}, err
	}
	return s.draft(ctx, caller, closing, closed, costs.byGroup)
}

// Close makes a month's statements, for good.
func (s *Service) Close(ctx context.Context, caller account.Caller, in Input) (Sheet, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Sheet{}, err
	}
	closing, closed, err := s.prepare(ctx, caller, in)
	if err != nil {
		return Sheet{}, err
	}
	if !closing.HasEnded(s.Now()) {
		return Sheet{}, domain.Invalid("month", "has not ended yet in %s", caller.Org.Zone)
	}
	sheet, err := s.draft(ctx, caller, closing, closed, costs.itemized)
	if err != nil {
		return Sheet{}, err
	}

	if in.Version != "" && in.Version != sheet.Version() {
		return Sheet{}, domain.Errorf(domain.CodeInvalid, "The figures or the markups have changed since the preview, so nothing was closed. Check the new preview.")
	}

	sheet.ID = idAt(s.Now()) + rand.Text()
	sheet.Count = int64(len(sheet.Statements))
	sheet.ClosedAt = s.Now().Truncate(time.Millisecond)
	sheet.ClosedBy = caller.Name()
	if err = s.Store.Stage(ctx, caller.Org.ID, sheet.ID, sheet.Statements); err == nil {
		sheet.FirstNumber, err = s.commit(ctx, caller, sheet, len(closed))
	}
	s.discardUnused(ctx, caller.Org.ID, sheet.ID, err)
	if err != nil {
		return Sheet{}, err
	}

	for i := range sheet.Statements {
		sheet.Statements[i].Number = sheet.FirstNumber + int64(i)
	}
	return sheet, nil
}

// HasEnded reports whether the month can be closed at some time.
func (c Closing) HasEnded(now time.Time) bool {
	return !now.Before(c.Period.To)
}

// idAt returns the start of the id of a closing that begins at some time. Ids sort by it.
func idAt(t time.Time) string {
	return fmt.Sprintf("%015d-", t.UnixMilli())
}

// prepare returns the month that an input names, and the closed months of its series.
func (s *Service) prepare(ctx context.Context, caller account.Caller, in Input) (Closing, []Closing, error) {
	all, err := s.Closings(ctx, caller)
	if err != nil {
		return Closing{}, nil, err
	}
	closing, err := in.parse()
	if err != nil {
		return Closing{}, nil, err
	}
	closed := closing.ClosedIn(all)
	if closing, err = closing.after(closed, caller.Org.Zone); err != nil {
		return Closing{}, nil, err
	}
	if len(closed) == 0 && closing.Product == spend.Sandboxes {
		err = s.checkKey(ctx, caller, closing)
	}
	return closing, closed, err
}

// ClosedIn returns those of some closings that belong to the series.
func (s Series) ClosedIn(closings []Closing) []Closing {
	return slices.DeleteFunc(slices.Clone(closings), func(c Closing) bool { return c.Series != s })
}

// TagKeys returns those that sandboxes can be grouped by, the most used in a period first.
func (s *Service) TagKeys(ctx context.Context, caller account.Caller, period domain.Period) ([]string, error) {
	query := domain.PeriodQuery{From: period.From.Format(time.RFC3339), To: period.To.Format(time.RFC3339)}
	return s.Sandboxes.TagKeys(ctx, caller, sandbox.ReportRequest{Period: query})
}

// checkKey refuses a key that misses one in use by letter case or spaces alone, which would put everything on the untagged statement.
func (s *Service) checkKey(ctx context.Context, caller account.Caller, closing Closing) error {
	keys, err := s.TagKeys(ctx, caller, closing.Period)
	i := slices.IndexFunc(keys, func(key string) bool { return domain.Normalize(key) == domain.Normalize(closing.GroupBy) })
	if i >= 0 && !slices.Contains(keys, closing.GroupBy) {
		return domain.Invalid("group_by", "no sandbox has the tag %q, but some have %q", closing.GroupBy, keys[i])
	}
	return err
}

// draft reads the month and all of those before it from one snapshot, so that the statements add up to a report of that moment.
func (s *Service) draft(
	ctx context.Context, caller account.Caller, closing Closing, closed []Closing,
	readUsage func(costs, context.Context, domain.Period) (map[Group]Statement, error),
) (sheet Sheet, err error) {
	earlier, err := s.sheetsOf(ctx, caller.Org.ID, closed, false)
	if err != nil {
		return sheet, err
	}
	read := func(c costs) error {
		horizon, err := c.horizon(ctx)
		if err != nil {
			return err
		}
		if err := horizon.Require(closing.Period, "The costs by "+closing.GroupBy+" that statements need"); err != nil {
			return err
		}

		usage, err := readUsage(c, ctx, closing.Period)
		if err == nil {
			sheet, err = draft(ctx, c, closing, usage, earlier)
		}
		return err
	}

	if closing.Product == spend.CI {
		importing, err := s.GitHub.IsImportingSince(ctx, caller.Org.ID, append(closed, closing)[0].Period.From)
		if err != nil {
			return sheet, err
		}
		err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
			return r.CI(ctx, func(ci reports.Reader) error {
				return read(ciCosts{reader: ci, importing: importing, renamed: map[repositoryName]Group{}})
			})
		})
		return sheet, err
	}

	repricings, err := s.Sandboxes.Repricings(ctx, caller)
	if err != nil {
		return sheet, err
	}
	err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		return read(sandboxCosts{reader: r, key: closing.GroupBy, repricings: repricings})
	})
	return sheet, err
}

// commit makes staged statements those of their month, unless the series no longer has the months that they were worked out from.
func (s *Service) commit(ctx context.Context, caller account.Caller, sheet Sheet, earlierMonths int) (firstNumber int64, err error) {
	err = s.Store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		all, err := tx.Closings(ctx)
		if err != nil {
			return err
		}
		if closed := sheet.ClosedIn(all); len(closed) != earlierMonths {
			_, err := sheet.after(closed, caller.Org.Zone)
			return cmp.Or(err, domain.Errorf(domain.CodeConflict, "Another month was closed meanwhile, so this one was not. Close it again."))
		}

		// A purge may have passed a series' first month while it was drafted. The months after it could then never be closed.
		horizon, err := tx.Horizon(ctx, sheet.Product)
		if err != nil {
			return err
		}
		if horizon.Hides(sheet.Period.From) {
			return domain.Errorf(domain.CodeConflict, "Retention purged %s meanwhile, so it was not closed.", sheet.Month.Name())
		}

		sheet.FirstNumber = 1
		for _, c := range all {
			sheet.FirstNumber = max(sheet.FirstNumber, c.FirstNumber+c.Count)
		}
		if err := tx.AddClosing(ctx, sheet.Closing); err != nil {
			return err
		}

		edit := audit.Edit{Caller: caller, Area: audit.Billing, At: sheet.ClosedAt, Subject: "Closing of " + sheet.Month.Name() + " by " + sheet.GroupBy}
		changes, err := edit.Diff(nil, map[string]any{
			"statements": sheet.Count, "total_usd": sheet.Sum().Total,
			"markup_percent": sheet.Markups.Default.Number(), "own_markups": len(sheet.Markups.ByValue),
		})
		if err != nil {
			return err
		}
		return tx.Audit(ctx, changes)
	})
	return sheet.FirstNumber, err
}

// discardUnused removes what a closing staged if it was refused, and what any that was cut off left long ago. After any other
// failure the commit may yet take effect, so its statements stay.
func (s *Service) discardUnused(ctx context.Context, orgID, id string, failure error) {
	first, last := "", idAt(s.Now().Add(-abandonedAfter))
	if domain.CodeOf(failure) == domain.CodeConflict {
		first, last = id, id
	}
	if err := s.Store.DiscardStaged(ctx, orgID, first, last); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "could not remove unused statements", "org", orgID, "error", err)
	}
}
