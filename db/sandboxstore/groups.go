package sandboxstore

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// EachGroup holds the shared values in memory, and merges them into the lone ones as those stream past.
func (s *Store) EachGroup(ctx context.Context, selection sandbox.Selection, key string, visit func(sandbox.TagRow) error) (untagged sandbox.Figures, err error) {
	err = s.report(ctx, selection, func(selected *scope) error {
		held, anyLone, rest, err := selected.heldGroups(ctx, key)
		untagged = rest
		if err != nil {
			return err
		}
		visitHeld := func(until *sandbox.TagRow) (err error) {
			for ; err == nil && len(held) > 0 && (until == nil || held[0].Compare(*until) < 0); held = held[1:] {
				err = visit(held[0])
			}
			return err
		}
		if anyLone {
			err = selected.settled().eachLone(ctx, key, func(row sandbox.TagRow) error {
				if err := visitHeld(&row); err != nil {
					return err
				}
				return visit(row)
			})
		}
		if err != nil {
			return err
		}
		return visitHeld(nil)
	})
	return untagged, err
}

// heldGroups returns, sorted, a key's shared values and the lone ones of growing sandboxes.
func (s *scope) heldGroups(ctx context.Context, key string) (held []sandbox.TagRow, anyLone bool, untagged sandbox.Figures, err error) {
	totals, err := s.finalTotals(ctx, s.whole())
	if err != nil {
		return nil, false, untagged, err
	}
	for _, t := range totals {
		untagged = untagged.Plus(t.Figures)
	}
	sums := tagSums{}
	err = s.eachGrowing(ctx, func(r record) error {
		current := r.TotalsAt(s.Now).Figures
		correction := current.Plus(r.FinalTotals().Figures.Negated())
		sums.add(r.Tags, r.lone, correction)
		untagged = untagged.Plus(correction)
		held = slices.AppendSeq(held, taggedRow{tags: r.Tags, lone: r.lone, figures: current}.loneRows(key))
		return nil
	})
	if err == nil {
		err = s.addFinalTagSums(ctx, sums, func(taggedRow) {})
	}
	for slot, figures := range sums {
		if slot.Key != key {
			continue
		}
		untagged = untagged.Plus(figures.Negated())
		if slot.pooled {
			anyLone = figures.Sandboxes > 0
		} else {
			held = append(held, sandbox.TagRow{Tag: slot.Tag, Figures: figures})
		}
	}
	slices.SortFunc(held, sandbox.TagRow.Compare)
	return held, anyLone, untagged, err
}

// eachLone visits a key's lone tags, dearest first.
func (s *scope) eachLone(ctx context.Context, key string, visit func(sandbox.TagRow) error) error {
	if s.Dialect == db.Postgres {
		// Until its statistics know the organization, the planner would read all the key's tags again for each sandbox.
		// The setting ends with the transaction, of which this is the last query.
		if _, err := s.Find(ctx, new(string), "SELECT set_config('enable_nestloop', 'off', true)"); err != nil {
			return err
		}
	}
	s.and("s.sandbox_id = l.sandbox_id AND s.provider = l.provider AND s.started_at = l.started_at AND l.org_id = ? AND l.tag_key = ?", s.OrgID, key)
	s.from = "sandbox_tags l CROSS JOIN " + s.from
	if s.ordered == "t" {
		s.and("t.sandbox_id = l.sandbox_id AND t.provider = l.provider AND t.started_at = l.started_at")
	}
	clauses, args := s.rows(s.whole())
	row := sandbox.TagRow{Tag: sandbox.Tag{Key: key}, Figures: sandbox.Figures{Sandboxes: 1}}
	return s.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(&row.Value, &row.RunMS, (*int64)(&row.Cost)); err != nil {
			return err
		}
		return visit(row)
	}, "SELECT l.tag_value, s.run_ms, s.cost"+clauses+"ORDER BY s.cost DESC, l.tag_value", args...)
}

func (s *Store) TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) (keys []string, err error) {
	within := db.SpanOf(period)
	// The period's last week says as much as all of it.
	err = s.db.Select(ctx, &keys, `
		SELECT tag_key FROM sandbox_tag_sums WHERE org_id = ? AND width_ms = ? AND starts_at < ? AND starts_at > (
			SELECT MAX(starts_at) - ? FROM sandbox_tag_sums WHERE org_id = ? AND width_ms = ? AND starts_at < ?)
		GROUP BY tag_key ORDER BY SUM(sandboxes) DESC, tag_key LIMIT ?`, orgID, day, within.To, 7*day, orgID, day, within.To, limit)
	return keys, err
}
