package sandboxstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// EachGroup holds the shared values in memory, and merges them into the unique ones as those stream past.
func (s *Store) EachGroup(ctx context.Context, query sandbox.ReportQuery, key string, visit func(sandbox.TagRow) error) (untagged sandbox.Usage, err error) {
	err = s.report(ctx, query, func(selected *scope) error {
		held, anyUnique, rest, err := selected.heldGroups(ctx, key)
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
		if anyUnique {
			err = selected.finalOnly().eachUnique(ctx, key, func(row sandbox.TagRow) error {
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

// heldGroups returns, sorted, a key's shared values and the unique ones of growing sandboxes.
func (s *scope) heldGroups(ctx context.Context, key string) (held []sandbox.TagRow, anyUnique bool, untagged sandbox.Usage, err error) {
	totals, err := s.finalTotals(ctx, s.whole())
	if err != nil {
		return nil, false, untagged, err
	}
	for _, t := range totals {
		untagged = untagged.Add(t.Usage)
	}
	sums := tagSums{}
	err = s.eachGrowing(ctx, func(r record) error {
		current := r.TotalsAt(s.Now).Usage
		correction := current.Add(r.FinalTotals().Usage.Neg())
		sums.add(r.Tags, r.unique, correction)
		untagged = untagged.Add(correction)
		held = slices.AppendSeq(held, taggedRow{tags: r.Tags, unique: r.unique, usage: current}.uniqueRows(key))
		return nil
	})
	if err == nil {
		err = s.addFinalTagSums(ctx, sums, func(taggedRow) {})
	}
	for slot, usage := range sums {
		if slot.Key != key {
			continue
		}
		untagged = untagged.Add(usage.Neg())
		if slot.pooled {
			anyUnique = usage.Sandboxes > 0
		} else {
			held = append(held, sandbox.TagRow{Tag: slot.Tag, Usage: usage})
		}
	}
	slices.SortFunc(held, sandbox.TagRow.Compare)
	return held, anyUnique, untagged, err
}

// eachUnique visits a key's unique tags, most expensive first.
func (s *scope) eachUnique(ctx context.Context, key string, visit func(sandbox.TagRow) error) error {
	if s.Dialect() == db.Postgres {
		// Until its statistics know the organization, the planner would read all the key's tags again for each sandbox.
		// The setting ends with the transaction, of which this is the last query.
		if _, err := db.Get[string](ctx, s, "turn off nested loops", "SELECT set_config('enable_nestloop', 'off', true)"); err != nil {
			return err
		}
	}
	s.and("s.sandbox_id = l.sandbox_id AND s.provider = l.provider AND s.started_at = l.started_at AND l.org_id = ? AND l.tag_key = ?", s.OrgID, key)
	s.from = "sandbox_tags l CROSS JOIN " + s.from
	if s.ordered == "t" {
		s.and("t.sandbox_id = l.sandbox_id AND t.provider = l.provider AND t.started_at = l.started_at")
	}
	clauses, args := s.rows(s.whole())
	return db.Each(ctx, s, "list unique tags", func(row tagRollupRow) error {
		return visit(sandbox.TagRow{Tag: sandbox.Tag{Key: key, Value: row.Value}, Usage: sandbox.Usage(row.usageRow)})
	}, "SELECT l.tag_value, 1 AS sandboxes, s.run_ms, s.cost"+clauses+"ORDER BY s.cost DESC, l.tag_value", args...)
}

func (s *Store) TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) ([]string, error) {
	within := db.SpanOf(period)
	// The period's last week says as much as all of it.
	return db.Select[string](ctx, s.db, "list tag keys", `
		SELECT tag_key FROM sandbox_tag_sums WHERE org_id = ? AND width_ms = ? AND starts_at < ? AND starts_at > (
			SELECT MAX(starts_at) - ? FROM sandbox_tag_sums WHERE org_id = ? AND width_ms = ? AND starts_at < ?)
		GROUP BY tag_key ORDER BY SUM(sandboxes) DESC, tag_key LIMIT ?`, orgID, day, within.To, 7*day, orgID, day, within.To, limit)
}
