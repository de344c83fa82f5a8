// Package monitorstore keeps what the monitors remember, and reads when each source of reports was last heard from.
package monitorstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/domain/account"
	"autopilot/domain/monitor"
	"autopilot/domain/pricing"
)

// Store is a monitor.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

func (s *Store) Orgs(ctx context.Context) ([]account.Organization, error) {
	return accountstore.New(s.db).Organizations(ctx)
}

type episodeRow struct {
	OrgID     string        `db:"org_id"`
	Subject   string        `db:"subject"`
	StartedAt db.UnixMillis `db:"started_at"`
	SeenAt    db.UnixMillis `db:"seen_at"`
	Hourly    pricing.Money `db:"hourly"`
}

var episodesTable = db.NewTable[episodeRow]("monitor_episodes", "org_id", "subject")

func (s *Store) Episode(ctx context.Context, orgID, subject string) (monitor.Episode, error) {
	row, _, err := db.Find[episodeRow](ctx, s.db, "get an episode",
		`SELECT `+episodesTable.Columns()+` FROM monitor_episodes WHERE org_id = ? AND subject = ?`, orgID, subject)
	return monitor.Episode{StartedAt: row.StartedAt.Time(), SeenAt: row.SeenAt.Time(), Hourly: row.Hourly}, err
}

func (s *Store) SaveEpisode(ctx context.Context, orgID, subject string, episode monitor.Episode) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		return episodesTable.Upsert(ctx, tx, episodeRow{
			OrgID:     orgID,
			Subject:   subject,
			StartedAt: db.UnixMillis(episode.StartedAt),
			SeenAt:    db.UnixMillis(episode.SeenAt),
			Hourly:    episode.Hourly,
		})
	})
}

func (s *Store) DeleteBefore(ctx context.Context, before time.Time) error {
	if err := db.Exec(ctx, s.db, "delete old episodes", `DELETE FROM monitor_episodes WHERE seen_at < ?`, db.UnixMillis(before)); err != nil {
		return err
	}
	return db.Exec(ctx, s.db, "delete sources' old activity", `DELETE FROM source_activity WHERE starts_at < ?`, db.UnixMillis(before))
}
