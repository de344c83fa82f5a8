package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
)

// maxJobsToSort is about as many whole rows as can be read in the time that it takes to scan an index of 500,000.
const maxJobsToSort = 10_000

var flagConditions = map[reports.Flag]string{
	// This is JobReport.RanInAttempt() > 1.
	reports.FlagRerun:      `attempt > 2 OR attempt = 2 AND NOT coalesce(started_at < created_at AND completed_at <= created_at, FALSE)`,
	reports.FlagUnpriced:   `unpriced > 0`,
	reports.FlagEstimated:  `estimated > 0`,
	reports.FlagRouted:     `routed > 0`,
	reports.FlagRoutingJob: `routing_job`,
}

func (o orgTx) ListJobs(ctx context.Context, filter reports.JobFilter, page reports.JobPage) ([]routing.Job, error) {
	index, err := o.indexForJobs(ctx, filter)
	if err != nil {
		return nil, err
	}
	where := o.jobConditions(filter)
	span := db.SpanOf(filter.Period)
	order := `counted_at DESC, repository DESC, run_id DESC, id DESC`
	if page.ByCost {
		order = `cost DESC, ` + order
	}

	switch after := page.After; {
	case after == nil:
	case page.ByCost:
		where.add(`(cost, counted_at, repository, run_id, id) < (?, ?, ?, ?, ?)`, after.Cost, after.AtMS, after.Run.Repository, after.Run.ID, after.ID)
	default:
		where.add(`counted_at < ? OR (repository, run_id, id) < (?, ?, ?)`, after.AtMS, after.Run.Repository, after.Run.ID, after.ID)
		// The index scan starts at this bound, so lowering it skips the earlier pages.
		span.To = min(span.To-1, after.AtMS) + 1
	}
	where.add(`counted_at >= ? AND counted_at < ?`, span.From, span.To)

	// The inner query needs only the index, so whole rows are read just for the page.
	return o.selectJobs(ctx, "list CI jobs", `
		WHERE (org_id, repository, run_id, id) IN (
			SELECT org_id, repository, run_id, id FROM ci_jobs`+o.tx.IndexedBy(index)+`
			WHERE `+where.String()+` ORDER BY `+order+` LIMIT ?
		) ORDER BY `+order, append(where.args, page.Limit)...)
}

// indexForJobs chooses for SQLite, which has no statistics. A run or a small repository is quickest read whole by its key and sorted.
func (o orgTx) indexForJobs(ctx context.Context, filter reports.JobFilter) (string, error) {
	const byTime, byKey = "ci_jobs_listed", "sqlite_autoindex_ci_jobs_1"
	switch {
	case o.tx.Dialect() != db.SQLite || filter.Level.Repository == "":
		return byTime, nil
	case filter.RunID != "":
		return byKey, nil
	}

	_, isLarge, err := db.Find[int](ctx, o.tx, "check whether a repository has many CI jobs",
		`SELECT 1 FROM ci_jobs`+o.tx.IndexedBy(byKey)+whereRepository+`LIMIT 1 OFFSET ?`, o.orgID, filter.Level.Repository, maxJobsToSort)
	if isLarge {
		return byTime, err
	}
	return byKey, err
}

// jobConditions returns all of a filter but its period.
func (o orgTx) jobConditions(filter reports.JobFilter) (where conditions) {
	where.add(`org_id = ? AND jobs > 0`, o.orgID)
	where.addFilter(filter.Filter)
	where.addIfSet(`run_id = ?`, filter.RunID)

	if len(filter.Conclusions) > 0 {
		var values []any
		for _, conclusion := range filter.Conclusions {
			values = append(values, conclusion)
		}
		where.add(`conclusion IN (`+db.Placeholders(len(values))+`)`, values...)
	}
	for _, flag := range reports.Flags {
		if wanted, isSet := filter.Flags[flag]; wanted {
			where.add(flagConditions[flag])
		} else if isSet {
			where.add(`NOT (` + flagConditions[flag] + `)`)
		}
	}
	return where
}
