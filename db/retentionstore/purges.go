package retentionstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/purge"
	"autopilot/db/sandboxstore"
	"autopilot/db/statementstore"
	"autopilot/domain"
	"autopilot/domain/retention"
	"autopilot/domain/spend"
)

// purger is one product's part in a purge.
type purger interface {
	Lock() string
	Survey(ctx context.Context, tx db.Tx, span db.Span) (retention.Survey, error)
	Count(ctx context.Context, q db.Querier, before time.Time) (int64, error)
	Unfinished(ctx context.Context, q db.Querier, before time.Time) (int64, error)
	Walks(before, now time.Time) []purge.Walk
}

func purgerOf(key retention.Key) purger {
	if key.Product == spend.CI {
		return cistore.Purger{OrgID: key.OrgID}
	}
	return sandboxstore.Purger{OrgID: key.OrgID}
}

// position is where an unfinished purge goes on. The zero value is its start.
type position struct {
	Walk  string   `json:"walk"`
	After []string `json:"after"`
}

type purgeRow struct {
	OrgID        string                   `db:"org_id"`
	Product      spend.Product            `db:"product"`
	PurgedBefore db.UnixMillis            `db:"purged_before"`
	FirstAt      db.UnixMillis            `db:"first_at"`
	Position     db.JSON[*position]       `db:"position"`
	Deleted      int64                    `db:"deleted"`
	Hold         db.JSON[*retention.Hold] `db:"hold"`
}

var purgeTable = db.NewTable[purgeRow]("retention_purges", "org_id", "product")

const wherePurge = ` WHERE org_id = ? AND product = ?`

func readPurge(ctx context.Context, q db.Querier, key retention.Key) (purgeRow, error) {
	row, _, err := db.Find[purgeRow](ctx, q, "read a purge", `SELECT `+purgeTable.Columns()+` FROM retention_purges`+wherePurge, key.OrgID, key.Product)
	row.OrgID, row.Product = key.OrgID, key.Product
	return row, err
}

func (s *Store) Purge(ctx context.Context, key retention.Key) (retention.Purge, error) {
	row, err := readPurge(ctx, s.db, key)
	return retention.Purge{
		Product: key.Product,
		Horizon: domain.Horizon{Time: row.PurgedBefore.Time()},
		Running: row.Position.V != nil,
		Deleted: row.Deleted,
		Hold:    row.Hold.V,
	}, err
}

func (s *Store) Count(ctx context.Context, key retention.Key, before time.Time) (int64, error) {
	return purgerOf(key).Count(ctx, s.db, before)
}

func (s *Store) Unfinished(ctx context.Context, key retention.Key, before time.Time) (int64, error) {
	return purgerOf(key).Unfinished(ctx, s.db, before)
}

func (s *Store) Survey(ctx context.Context, key retention.Key, before time.Time) (survey retention.Survey, err error) {
	err = s.db.Read(ctx, func(tx db.Tx) (err error) {
		survey, err = takeSurvey(ctx, tx, key, before)
		return err
	})
	return survey, err
}

func takeSurvey(ctx context.Context, tx db.Tx, key retention.Key, before time.Time) (survey retention.Survey, err error) {
	horizon, err := purge.Horizon(ctx, tx, key.OrgID, key.Product)
	if err != nil {
		return survey, err
	}
	if survey, err = purgerOf(key).Survey(ctx, tx, db.Span{From: max(horizon.UnixMilli(), 0), To: before.UnixMilli()}); err != nil {
		return survey, err
	}
	if survey.Days, err = readDays(ctx, tx, key.OrgID); err != nil {
		return survey, err
	}
	survey.Closings, err = db.Get[int](ctx, tx, "count closed months", `SELECT COUNT(*) FROM billing_closings`+wherePurge, key.OrgID, key.Product)
	return survey, err
}

// Begin excludes the product's events, the closing of a month and a change of the setting, each of which can alter the plan.
func (s *Store) Begin(ctx context.Context, key retention.Key, plan retention.Plan) (held bool, err error) {
	err = s.db.Write(ctx, func(tx db.Tx) error {
		for _, lock := range []string{settingLock(key.OrgID), statementstore.Lock(key.OrgID), purgerOf(key).Lock()} {
			if err := db.Lock(ctx, tx, lock); err != nil {
				return err
			}
		}

		survey, err := takeSurvey(ctx, tx, key, plan.Cutoff)
		if held = survey == plan.Survey; err != nil || !held {
			return err
		}
		row, err := readPurge(ctx, tx, key)
		if err != nil {
			return err
		}

		moves := plan.Horizon.After(row.PurgedBefore.Time())
		if !moves && domain.OrZero(row.Hold.V) == domain.OrZero(plan.Hold) {
			return nil
		}

		row.Hold.V = plan.Hold
		if moves {
			row.PurgedBefore = db.UnixMillis(plan.Horizon.Time)
			row.FirstAt = db.UnixMillis(survey.FirstAt)
			row.Position.V = &position{}
		}
		return purgeTable.Upsert(ctx, tx, row)
	})
	return held, err
}

func (s *Store) Step(ctx context.Context, key retention.Key, now time.Time) (more bool, err error) {
	err = s.db.WriteLocked(ctx, purgerOf(key).Lock(), func(tx db.Tx) error {
		row, err := readPurge(ctx, tx, key)
		if more = row.Position.V != nil; err != nil || !more {
			return err
		}

		next, deleted, err := step(ctx, tx, key.OrgID, purgerOf(key).Walks(row.PurgedBefore.Time(), now), *row.Position.V)
		if err != nil {
			return err
		}
		more = next != nil
		return db.Exec(ctx, tx, "save how far a purge has come", `UPDATE retention_purges SET position = ?, deleted = deleted + ?`+wherePurge,
			db.AsJSON(next), deleted, key.OrgID, key.Product)
	})
	if err != nil {
		return false, err
	}
	return more, s.db.Checkpoint(ctx)
}

// step returns the next position, or nil after the last. It starts over from a position that another release has left.
func step(ctx context.Context, tx db.Tx, orgID string, walks []purge.Walk, at position) (next *position, deleted int64, err error) {
	i := slices.IndexFunc(walks, func(w purge.Walk) bool { return w.Name() == at.Walk })
	if i < 0 {
		i, at = 0, position{}
	}

	last, deleted, err := walks[i].Step(ctx, tx, orgID, at.After)
	switch {
	case last != nil:
		next = &position{Walk: walks[i].Name(), After: last}
	case i+1 < len(walks):
		next = &position{Walk: walks[i+1].Name()}
	}
	return next, deleted, err
}
