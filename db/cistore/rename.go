package cistore

import (
	"context"
	"slices"
	"strings"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

const whereRepository = ` WHERE org_id = ? AND repository = ? `

// repositoryKeyed is a table whose rows belong to a repository by its name.
type repositoryKeyed struct {
	table string
	// key is the rest of the primary key, after the organization and the repository.
	// It is empty if two repositories' rows can never have the same key.
	key []string
	// oldWins is the condition under which the row of the old name, o, replaces the row of the new name, n, that has the same key.
	// If it is empty, the new name's row stays.
	oldWins string
	// copied lists the other columns of a table that admins write, which CopyRepositorySettings copies with the key.
	// It is nil for any other table.
	copied []string
	// merge, if set, runs first, for rows that must be combined instead of chosen between.
	merge func(o orgTx, ctx context.Context, from, to string) error
}

// repositoryKeyedTables must list every table that has a repository column.
var repositoryKeyedTables = []repositoryKeyed{
	{table: "ci_settings", key: []string{"workflow_path"}, copied: []string{"settings"}, merge: orgTx.mergeSettings},
	{table: "ci_labels", key: []string{"workflow_path", "label"}, copied: []string{"enabled"}, oldWins: "NOT o.enabled"},
	{table: "ci_pins", key: []string{"workflow_path", "job_key"}, copied: []string{}},
	{table: "ci_assignments", key: []string{"workflow_path", "job"}, copied: []string{"job_key"}},
	{table: "ci_seen_levels", key: []string{"workflow_path"}},
	{table: "ci_workflow_files", key: []string{"workflow_path"}},
	{table: "ci_decisions"},
	{table: "ci_runs", key: []string{"run_id"}, merge: orgTx.mergeRuns},
	// The earlier of two rescues is the one that may have cancelled the run.
	{table: "ci_rescues", key: []string{"run_id", "attempt"}, oldWins: "o.found_at <= n.found_at"},
	// Jobs come before their facets, since a duplicate job's charge is found under the name that it has now.
	{table: "ci_jobs", merge: orgTx.dropDuplicateJobs},
	{table: "ci_facets"},
	{table: "ci_purged_successes", key: []string{"job_id"}},
	// A history is only a sample of recent results, so the larger of two is enough.
	{table: "ci_job_histories", key: []string{"workflow", "name", "runner"}, oldWins: "length(o.results) > length(n.results)"},
	{table: "ci_provider_starts", key: []string{"provider"}, oldWins: "o.started_at > n.started_at"},
	{table: "ci_trials", key: []string{"workflow_path", "job_key", "provider"}, oldWins: "o.tried_at > n.tried_at"},
}

func (o orgTx) MoveRepositoryData(ctx context.Context, from, to string) error {
	for _, t := range repositoryKeyedTables {
		if err := o.makeRoom(ctx, t, from, to); err != nil {
			return err
		}
		if len(t.key) > 0 {
			err := db.Exec(ctx, o.tx, "drop the old name's duplicates in "+t.table,
				`DELETE FROM `+t.table+` AS o`+whereRepository+`AND EXISTS (`+t.selectTwin("n")+`)`, o.orgID, from, to)
			if err != nil {
				return err
			}
		}

		err := db.Exec(ctx, o.tx, "rename a repository in "+t.table, `UPDATE `+t.table+` SET repository = ?`+whereRepository, to, o.orgID, from)
		if err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) CopyRepositorySettings(ctx context.Context, from, to string) error {
	for _, t := range repositoryKeyedTables {
		if t.copied == nil {
			continue
		}
		if err := o.makeRoom(ctx, t, from, to); err != nil {
			return err
		}

		columns := strings.Join(slices.Concat(t.key, t.copied), ", ")
		err := db.Exec(ctx, o.tx, "copy a repository's rows in "+t.table, `
			INSERT INTO `+t.table+` (org_id, repository, `+columns+`)
			SELECT org_id, CAST(? AS TEXT), `+columns+` FROM `+t.table+whereRepository+`ON CONFLICT DO NOTHING`, to, o.orgID, from)
		if err != nil {
			return err
		}
	}
	return nil
}

// makeRoom resolves the keys that both names have. Afterwards, any row that the new name still has is the one to keep.
func (o orgTx) makeRoom(ctx context.Context, t repositoryKeyed, from, to string) error {
	if t.merge != nil {
		return t.merge(o, ctx, from, to)
	}
	if t.oldWins == "" {
		return nil
	}
	return db.Exec(ctx, o.tx, "drop the new name's duplicates in "+t.table,
		`DELETE FROM `+t.table+` AS n`+whereRepository+`AND EXISTS (`+t.selectTwin("o")+` AND (`+t.oldWins+`))`, o.orgID, to, from)
}

// selectTwin returns a subquery for the row that has the same key under another name. Of o and n, alias is the subquery's.
func (t repositoryKeyed) selectTwin(alias string) string {
	conditions := []string{alias + ".repository = ?", "o.org_id = n.org_id"}
	for _, column := range t.key {
		conditions = append(conditions, "o."+column+" = n."+column)
	}
	return `SELECT 1 FROM ` + t.table + ` AS ` + alias + ` WHERE ` + strings.Join(conditions, " AND ")
}

func (o orgTx) mergeSettings(ctx context.Context, from, to string) error {
	rows, err := db.Select[settingsRow](ctx, o.tx, "list a repository's settings",
		`SELECT workflow_path, settings FROM ci_settings`+whereRepository, o.orgID, from)
	if err != nil {
		return err
	}

	for _, row := range rows {
		level := settings.Level{Repository: to, WorkflowPath: row.WorkflowPath}
		existing, err := o.SettingsAbove(ctx, level)
		if err != nil {
			return err
		}
		if err := o.SaveSettings(ctx, level, row.Values.V.Combine(existing[level])); err != nil {
			return err
		}
	}
	return nil
}

// mergeRuns completes the new name's row of each run that both names have. Neither row's evidence covers the whole run,
// so it is cleared, which makes the run's next update derive all of its jobs again.
func (o orgTx) mergeRuns(ctx context.Context, from, to string) error {
	return db.Exec(ctx, o.tx, "merge CI runs", `
		UPDATE ci_runs AS n SET
			workflow_path = CASE WHEN n.workflow_path = '' THEN o.workflow_path ELSE n.workflow_path END,
			last_attempt = CASE WHEN o.last_attempt > n.last_attempt THEN o.last_attempt ELSE n.last_attempt END,
			ended_attempt = CASE WHEN o.ended_attempt > n.ended_attempt THEN o.ended_attempt ELSE n.ended_attempt END,
			rescued_attempt = CASE WHEN n.rescued_attempt = 0 THEN o.rescued_attempt ELSE n.rescued_attempt END,
			expired_up_to = coalesce(n.expired_up_to, o.expired_up_to),
			evidence = 'null'
		FROM ci_runs AS o
		WHERE n.org_id = ? AND n.repository = ? AND o.repository = ? AND o.org_id = n.org_id AND o.run_id = n.run_id`, o.orgID, to, from)
}

// dropDuplicateJobs deletes one of each job that is stored under both names. It keeps the one that got further.
func (o orgTx) dropDuplicateJobs(ctx context.Context, from, to string) error {
	// The new name has few jobs, if any, so the search starts from those.
	rows, err := db.Select[jobRow](ctx, o.tx, "list CI jobs that two names share", selectJobs+`
		WHERE (org_id, repository, run_id, id) IN (
			SELECT n.org_id, CASE WHEN o.stage >= n.stage THEN n.repository ELSE o.repository END, n.run_id, n.id
			FROM ci_jobs n CROSS JOIN ci_jobs o
			WHERE n.org_id = ? AND n.repository = ? AND o.repository = ? AND o.org_id = n.org_id AND o.run_id = n.run_id AND o.id = n.id
		)`, o.orgID, to, from)
	if err != nil {
		return err
	}
	return o.ApplyJobChanges(ctx, domain.Map(rows, func(row jobRow) routing.JobChange { return routing.JobChange{Before: row.toJob()} }))
}
