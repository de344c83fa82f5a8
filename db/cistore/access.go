package cistore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// maxSeenLabels bounds what each routing call reads. It is far more than the labels that can be routed to.
const maxSeenLabels = 1000

// provenLabelRow holds its times as Unix milliseconds, with 0 for none, so that SQL can compare them.
type provenLabelRow struct {
	OrgID            string `db:"org_id"`
	Owner            string `db:"owner"`
	Label            string `db:"label"`
	StartedAt        int64  `db:"started_at"`
	PassedAt         int64  `db:"passed_at"`
	PassedInPublicAt int64  `db:"passed_in_public_at"`
}

type providerStartRow struct {
	OrgID      string        `db:"org_id"`
	Repository string        `db:"repository"`
	Provider   string        `db:"provider"`
	StartedAt  db.UnixMillis `db:"started_at"`
}

type waitingRow struct {
	Repository      string        `db:"repository"`
	Provider        string        `db:"provider"`
	Since           db.UnixMillis `db:"waiting_since"`
	StartedHere     db.UnixMillis `db:"started_here"`
	StartedAnywhere db.UnixMillis `db:"started_anywhere"`
}

var (
	provenLabelTable   = db.NewTable[provenLabelRow]("ci_proven_labels")
	providerStartTable = db.NewTable[providerStartRow]("ci_provider_starts")

	keepLatestLabelUse = keepLatest("ci_proven_labels", "org_id, label, owner", "started_at", "passed_at", "passed_in_public_at")
	keepLatestStart    = keepLatest("ci_provider_starts", "org_id, repository, provider", "started_at")
)

// keepLatest returns an ON CONFLICT clause that only moves times forward.
func keepLatest(table, key string, columns ...string) string {
	assignments := domain.Map(columns, func(column string) string {
		return fmt.Sprintf(`%[2]s = CASE WHEN excluded.%[2]s > %[1]s.%[2]s THEN excluded.%[2]s ELSE %[1]s.%[2]s END`, table, column)
	})
	return `ON CONFLICT (` + key + `) DO UPDATE SET ` + strings.Join(assignments, ", ")
}

func (row provenLabelRow) toSeenLabel() settings.SeenLabel {
	toTime := func(millis int64) time.Time {
		if millis == 0 {
			return time.Time{}
		}
		return time.UnixMilli(millis).UTC()
	}
	return settings.SeenLabel{
		Label:            row.Label,
		StartedAt:        toTime(row.StartedAt),
		PassedAt:         toTime(row.PassedAt),
		PassedInPublicAt: toTime(row.PassedInPublicAt),
	}
}

// seenLabels returns the labels that jobs have started on. Given a repository, it counts only its owner's successes.
func (o orgTx) seenLabels(ctx context.Context, repository string) ([]settings.SeenLabel, error) {
	owner, _, _ := strings.Cut(repository, "/")
	rows, err := db.Select[provenLabelRow](ctx, o.tx, "list seen labels", `
		SELECT label, max(started_at) AS started_at,
			max(CASE WHEN ? IN ('', owner) THEN passed_at ELSE 0 END) AS passed_at,
			max(CASE WHEN ? IN ('', owner) THEN passed_in_public_at ELSE 0 END) AS passed_in_public_at
		FROM ci_proven_labels WHERE org_id = ? GROUP BY label ORDER BY 2 DESC, label LIMIT ?`, owner, owner, o.orgID, maxSeenLabels)
	return domain.Map(rows, provenLabelRow.toSeenLabel), err
}

func (o orgTx) TouchLabels(ctx context.Context, uses []routing.LabelUse) error {
	// A label may come twice, and PostgreSQL cannot update a row twice in one statement.
	merged := map[[2]string]provenLabelRow{}
	for _, use := range uses {
		key := [2]string{use.Owner, use.Label}
		merged[key] = provenLabelRow{
			OrgID:            o.orgID,
			Owner:            use.Owner,
			Label:            use.Label,
			StartedAt:        max(merged[key].StartedAt, use.StartedAt.UnixMilli()),
			PassedAt:         max(merged[key].PassedAt, use.PassedAt.UnixMilli()),
			PassedInPublicAt: max(merged[key].PassedInPublicAt, use.PassedInPublicAt.UnixMilli()),
		}
	}
	_, err := provenLabelTable.InsertOr(ctx, o.tx, keepLatestLabelUse, slices.Collect(maps.Values(merged))...)
	return err
}

func (o orgTx) TouchProviders(ctx context.Context, starts []routing.ProviderStart) error {
	for _, start := range starts {
		here := providerStartRow{OrgID: o.orgID, Repository: start.Repository, Provider: start.Provider, StartedAt: db.UnixMillis(start.At)}
		anywhere := here
		anywhere.Repository = ""
		if _, err := providerStartTable.InsertOr(ctx, o.tx, keepLatestStart, here, anywhere); err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) WaitingJobs(ctx context.Context, within domain.Period) ([]routing.WaitingJobs, error) {
	rows, err := db.Select[waitingRow](ctx, o.tx, "find waiting CI jobs", `
		SELECT w.repository, w.provider, w.waiting_since, here.started_at AS started_here, anywhere.started_at AS started_anywhere
		FROM (
			SELECT org_id, repository, provider, max(waiting_since) AS waiting_since FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_waiting")+`
			WHERE org_id = ? AND waiting_since >= ? AND waiting_since < ? GROUP BY org_id, repository, provider
		) AS w
		LEFT JOIN ci_provider_starts here ON (here.org_id, here.repository, here.provider) = (w.org_id, w.repository, w.provider)
		LEFT JOIN ci_provider_starts anywhere ON (anywhere.org_id, anywhere.repository, anywhere.provider) = (w.org_id, '', w.provider)`,
		o.orgID, db.UnixMillis(within.From), db.UnixMillis(within.To))

	return domain.Map(rows, func(row waitingRow) routing.WaitingJobs {
		return routing.WaitingJobs{
			Repository:      row.Repository,
			Provider:        row.Provider,
			Since:           row.Since.Time(),
			StartedHere:     row.StartedHere.Time(),
			StartedAnywhere: row.StartedAnywhere.Time(),
		}
	}), err
}
