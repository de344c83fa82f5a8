package budget

import (
	"context"
	"time"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// reservationLife is how long a reservation waits for its sandbox to start.
const reservationLife = 2 * time.Minute

// Reservation is room that is kept for a create which has been admitted.
type Reservation struct {
	ID        string
	Provider  string
	Tags      sandbox.Tags
	Cost      pricing.Money
	ExpiresAt time.Time
}

// ReservationStore keeps a log of each organization's reservations.
type ReservationStore interface {
	// Reserve passes decide the reservations after a position of the log, and appends those that it returns. It excludes the
	// organization's other calls, on any server, and returns the position that it has reached, even with an error.
	Reserve(ctx context.Context, orgID string, after int64, decide func(others []Reservation) []Reservation) (end int64, err error)
}

// reservations are those that have neither been met nor lapsed.
type reservations struct {
	byID map[string]*Reservation
	// queue is in order of admission, and so of lapsing. It also holds those that have been met since.
	queue []*Reservation
}

func (r *reservations) add(reservation *Reservation) {
	r.byID[reservation.ID] = reservation
	r.queue = append(r.queue, reservation)
}

// take removes a reservation, and returns nil if it is not there.
func (r *reservations) take(id string) *Reservation {
	reservation := r.byID[id]
	delete(r.byID, id)
	return reservation
}

// lapsed returns the ids of the reservations whose time has run out since the last call.
func (r *reservations) lapsed(now time.Time) (ids []string) {
	for len(r.queue) > 0 && !now.Before(r.queue[0].ExpiresAt) {
		ids = append(ids, r.queue[0].ID)
		r.queue = r.queue[1:]
	}
	return ids
}
