package budgetstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

type reservationsRow struct {
	OrgID        string                     `db:"org_id"`
	Position     int64                      `db:"log_position"`
	Reservations db.JSON[[]reservationJSON] `db:"reservations"`
}

var (
	reservationLog    = db.Log{Table: "budget_reservations", Retention: sandbox.LogRetention}
	reservationsTable = db.NewTable[reservationsRow](reservationLog.Table)
)

type reservationJSON struct {
	ID        string            `json:"id"`
	Provider  string            `json:"provider"`
	Tags      map[string]string `json:"tags,omitempty"`
	Cost      int64             `json:"cost"`
	ExpiresAt int64             `json:"expires_at"`
}

func newReservationJSON(r budget.Reservation) reservationJSON {
	return reservationJSON{ID: r.ID, Provider: r.Provider, Tags: r.Tags.Map(), Cost: int64(r.Cost), ExpiresAt: r.ExpiresAt.UnixMilli()}
}

func (j reservationJSON) reservation() budget.Reservation {
	return budget.Reservation{
		ID: j.ID, Provider: j.Provider, Tags: sandbox.TagsOf(j.Tags), Cost: pricing.Money(j.Cost), ExpiresAt: time.UnixMilli(j.ExpiresAt),
	}
}

// Reserve writes to a sidecar and has a lock of its own, so that a create never waits behind a commit of events.
func (s *Store) Reserve(ctx context.Context, orgID string, after int64, decide func([]budget.Reservation) []budget.Reservation) (end int64, err error) {
	sidecar, err := s.db.Sidecar(ctx, reservationLog.Table)
	if err != nil {
		return after, err
	}

	end = after
	var appended int64
	err = sidecar.WriteLocked(ctx, "reservations "+orgID, func(tx db.Tx) error {
		rows, err := db.Select[reservationsRow](ctx, tx, "read the new reservations",
			`SELECT log_position, reservations FROM budget_reservations WHERE org_id = ? AND log_position > ? ORDER BY log_position`, orgID, end)
		if err != nil {
			return err
		}
		var others []budget.Reservation
		for _, row := range rows {
			end = row.Position
			others = append(others, domain.Map(row.Reservations.V, reservationJSON.reservation)...)
		}

		made := decide(others)
		if len(made) == 0 {
			return nil
		}
		if appended, err = reservationLog.Advance(ctx, tx, orgID, end); err != nil {
			return err
		}
		return reservationsTable.Insert(ctx, tx, reservationsRow{OrgID: orgID, Position: appended, Reservations: db.AsJSON(domain.Map(made, newReservationJSON))})
	})
	if err != nil {
		return end, err
	}
	return max(end, appended), nil
}
