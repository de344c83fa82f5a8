package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/connection"
)

type trackedRepositoryRow struct {
	OrgID    string                       `db:"org_id"`
	ID       int64                        `db:"id"`
	Name     string                       `db:"name"`
	Host     string                       `db:"host"`
	Private  bool                         `db:"private"`
	Archived bool                         `db:"archived"`
	PushedAt db.UnixMillis                `db:"pushed_at"`
	PollAt   db.UnixMillis                `db:"poll_at"`
	Imported bool                         `db:"imported"`
	Gone     bool                         `db:"gone"`
	Failures int                          `db:"failures"`
	Problem  db.JSON[*connection.Problem] `db:"problem"`
	Position db.JSON[connection.Position] `db:"listing"`

	// These repeat parts of the JSON, for queries.
	Polled   bool          `db:"polled"`
	ScanTo   db.UnixMillis `db:"scan_to"`
	ActiveAt db.UnixMillis `db:"active_at"`
	Blocked  bool          `db:"blocked"`
	Skipped  bool          `db:"skipped"`
}

var trackedRepositoryTable = db.NewTable[trackedRepositoryRow]("ci_github_repositories", "org_id", "id")

func (row trackedRepositoryRow) toRepository() connection.TrackedRepository {
	return connection.TrackedRepository{
		Repository: connection.Repository{
			ID:       row.ID,
			Name:     row.Name,
			Host:     row.Host,
			Private:  row.Private,
			Archived: row.Archived,
			PushedAt: row.PushedAt.Time(),
		},
		Position: row.Position.V,
		PollAt:   row.PollAt.Time(),
		Imported: row.Imported,
		Gone:     row.Gone,
		Problem:  row.Problem.V,
		Failures: row.Failures,
	}
}

func (o orgTx) SaveTrackedRepositories(ctx context.Context, repositories ...connection.TrackedRepository) error {
	return trackedRepositoryTable.Upsert(ctx, o.tx, domain.Map(repositories, func(r connection.TrackedRepository) trackedRepositoryRow {
		return trackedRepositoryRow{
			OrgID:    o.orgID,
			ID:       r.ID,
			Name:     r.Name,
			Host:     r.Host,
			Private:  r.Private,
			Archived: r.Archived,
			PushedAt: db.UnixMillis(r.PushedAt),
			PollAt:   db.UnixMillis(r.PollAt),
			Imported: r.Imported,
			Gone:     r.Gone,
			Failures: r.Failures,
			Problem:  db.AsJSON(r.Problem),
			Position: db.AsJSON(r.Position),
			Polled:   !r.Position.PolledAt.IsZero(),
			ScanTo:   db.UnixMillis(r.Position.Unlisted.End()),
			ActiveAt: db.UnixMillis(r.Position.ActiveAt),
			Blocked:  r.Problem != nil,
			Skipped:  r.IsSkipped(),
		}
	})...)
}

// selectTracked lists the organization's repositories, which rest may refer to as r.
func (o orgTx) selectTracked(ctx context.Context, op, rest string, args ...any) ([]connection.TrackedRepository, error) {
	rows, err := db.Select[trackedRepositoryRow](ctx, o.tx, op,
		`SELECT `+trackedRepositoryTable.Columns()+` FROM ci_github_repositories r WHERE org_id = ? `+rest, append([]any{o.orgID}, args...)...)
	return domain.Map(rows, trackedRepositoryRow.toRepository), err
}

func (o orgTx) TrackedRepositories(ctx context.Context) ([]connection.TrackedRepository, error) {
	return o.selectTracked(ctx, "list tracked repositories", "")
}

func (o orgTx) TrackedRepository(ctx context.Context, id int64) (connection.TrackedRepository, error) {
	row, err := db.Get[trackedRepositoryRow](ctx, o.tx, "get a tracked repository",
		`SELECT `+trackedRepositoryTable.Columns()+` FROM ci_github_repositories WHERE org_id = ? AND id = ?`, o.orgID, id)
	return row.toRepository(), err
}

func (o orgTx) GoneRepositories(ctx context.Context, activeAfter time.Time) ([]connection.TrackedRepository, error) {
	return o.selectTracked(ctx, "list repositories that are gone", `AND gone AND active_at > ? ORDER BY name`, db.UnixMillis(activeAfter))
}

func (o orgTx) RepositoriesToPoll(ctx context.Context, now time.Time, limit int) ([]connection.TrackedRepository, error) {
	return o.selectTracked(ctx, "list repositories to poll",
		`AND NOT gone AND poll_at <= ? ORDER BY poll_at, pushed_at DESC NULLS LAST, id LIMIT ?`, db.UnixMillis(now), limit)
}

func (o orgTx) RepositoryToScan(ctx context.Context, after time.Time) (connection.TrackedRepository, bool, error) {
	found, err := o.selectTracked(ctx, "find a repository to scan",
		`AND scan_to > ? AND NOT blocked AND NOT gone ORDER BY scan_to DESC LIMIT 1`, db.UnixMillis(after))
	if len(found) == 0 {
		return connection.TrackedRepository{}, false, err
	}
	return found[0], true, nil
}

func (o orgTx) HasUnpolledRepository(ctx context.Context) (bool, error) {
	return db.Get[bool](ctx, o.tx, "look for an unpolled repository",
		`SELECT EXISTS (SELECT 1 FROM ci_github_repositories WHERE org_id = ? AND NOT polled AND NOT blocked AND NOT gone)`, o.orgID)
}

// hasUnfetchedRun returns the condition that the repository r has a run whose jobs are yet to be read, and that meets another.
func (o orgTx) hasUnfetchedRun(condition string) string {
	return ` EXISTS (SELECT 1 FROM ci_github_runs u` + o.tx.IndexedBy("ci_github_runs_unfetched") +
		`WHERE u.org_id = r.org_id AND u.repository_id = r.id AND NOT u.fetched AND ` + condition + `) `
}

func (o orgTx) MarkImported(ctx context.Context) error {
	return db.Exec(ctx, o.tx, "mark repositories as imported", `
		UPDATE ci_github_repositories AS r SET imported = TRUE
		WHERE org_id = ? AND NOT imported AND polled AND scan_to IS NULL AND NOT`+o.hasUnfetchedRun("NOT u.skipped"), o.orgID)
}

func (o orgTx) HasImportSince(ctx context.Context, since time.Time) (bool, error) {
	return db.Get[bool](ctx, o.tx, "look for jobs that are yet to be imported", `
		SELECT EXISTS (
			SELECT 1 FROM ci_github_repositories r WHERE org_id = ? AND NOT imported AND NOT skipped AND NOT gone
			AND (NOT polled OR scan_to >= ? OR`+o.hasUnfetchedRun("NOT u.skipped AND u.created_at >= ?")+`)
		)`, o.orgID, db.UnixMillis(since), db.UnixMillis(since))
}

type tallyRow struct {
	Repositories int `db:"repositories"`
	Done         int `db:"done"`
	Unreadable   int `db:"unreadable"`
	Incomplete   int `db:"incomplete"`
}

func (o orgTx) Tally(ctx context.Context) (connection.Tally, error) {
	row, err := db.Get[tallyRow](ctx, o.tx, "count tracked repositories", `
		SELECT count(*) AS repositories,
			count(*) FILTER (WHERE imported OR skipped) AS done,
			count(*) FILTER (WHERE skipped) AS unreadable,
			count(*) FILTER (WHERE skipped OR`+o.hasUnfetchedRun("u.skipped")+`) AS incomplete
		FROM ci_github_repositories r WHERE org_id = ? AND NOT gone`, o.orgID)
	return connection.Tally(row), err
}

func (o orgTx) IncompleteRepositories(ctx context.Context, limit int) ([]connection.TrackedRepository, error) {
	return o.selectTracked(ctx, "list repositories that cannot be read",
		`AND NOT gone AND (skipped OR`+o.hasUnfetchedRun("u.skipped")+`) ORDER BY name LIMIT ?`, limit)
}
