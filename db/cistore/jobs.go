package cistore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain/ci"
)

const (
	figureColumns = `jobs, routed, unpriced, run_ms, cost, saved, overhead`
	jobKeyColumns = `repository, run_id, id`
	jobColumns    = `github_id, attempt, name, label, stage, gated, had_runner, public, conclusion, created_at, started_at, completed_at,
		workflow_path, workflow_name, job_key, provider, runner, counted_at, is_repeat,
		decision_id, default_runner, routed_at, moved, holds, waiting_since, provisional, ` + figureColumns
	selectJobs = `SELECT ` + jobKeyColumns + `, ` + jobColumns + ` FROM ci_jobs `
	inRun      = ` WHERE org_id = ? AND repository = ? AND run_id = ? `
)

var replaceJob = `ON CONFLICT (org_id, ` + jobKeyColumns + `) DO UPDATE SET ` + db.Replacing(jobColumns+", wait_ms")

// figureFields and jobFields point at what the columns hold, for reading and for writing.

func figureFields(f *ci.Figures) []any {
	return []any{&f.Jobs, &f.Routed, &f.Unpriced, &f.RunMS, (*int64)(&f.Cost), (*int64)(&f.Saved), (*int64)(&f.Overhead)}
}

func jobFields(j *ci.Job) []any {
	r := &j.Report
	return append([]any{
		&j.Run.Repository, &j.Run.ID, &j.ID,
		&r.ID, &r.Attempt, &r.Name, &r.Label, (*int)(&r.Stage), &r.Gated, &r.HadRunner, &r.Public, &r.Conclusion,
		(*moment)(&r.Created), (*moment)(&r.Started), (*moment)(&r.Completed),
		&j.Workflow.Path, &j.Workflow.Name, &j.Key, &j.Provider, &j.Runner, (*moment)(&j.At), &j.Repeat,
		&j.DecisionID, &j.Default, (*moment)(&j.RoutedAt), &j.Moved, &j.Holds, (*moment)(&j.WaitingSince), &j.Provisional,
	}, figureFields(&j.Figures)...)
}

func (r reader) Run(ctx context.Context, key ci.RunKey) (run ci.Run, err error) {
	args := []any{r.orgID, key.Repository, key.ID}
	told, err := collect(ctx, r.Conn, func(run *ci.Run) []any { return []any{&run.WorkflowPath, &run.EndedAttempt} },
		`SELECT workflow_path, ended_attempt FROM ci_runs`+inRun, args...)
	if err != nil {
		return run, err
	}
	if len(told) > 0 {
		run = told[0]
	}
	run.RunKey = key
	run.Decisions, err = db.SelectJSON[ci.Decision](ctx, r.Conn, `SELECT decision FROM ci_decisions`+r.IndexedBy("ci_decisions_by_run")+inRun+`ORDER BY decided_at, id`, args...)
	if err != nil {
		return run, err
	}
	run.Jobs, err = collect(ctx, r.Conn, jobFields, selectJobs+inRun+`ORDER BY id`, args...)
	return run, err
}

func (l ledger) SaveRun(ctx context.Context, run ci.Run) error {
	return l.exec(ctx, `
		INSERT INTO ci_runs (org_id, repository, run_id, workflow_path, ended_attempt) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (org_id, repository, run_id) DO UPDATE SET `+db.Replacing("workflow_path, ended_attempt"), run.Repository, run.ID, run.WorkflowPath, run.EndedAttempt)
}

func (l ledger) Apply(ctx context.Context, changes []ci.Change) error {
	var rows [][]any
	sums := newTally()
	for _, change := range changes {
		before := change.Before
		after := change.After
		sums.add(before, -1)
		sums.add(after, 1)
		if after.ID != "" {
			wait, known := after.Wait()
			rows = append(rows, slices.Concat([]any{l.orgID, sql.NullInt64{Int64: wait.Milliseconds(), Valid: known}}, jobFields(&after)))
		} else if err := l.exec(ctx, `DELETE FROM ci_jobs`+inRun+`AND id = ?`, before.Run.Repository, before.Run.ID, before.ID); err != nil {
			return err
		}
	}
	if err := l.InsertRows(ctx, `INSERT INTO ci_jobs (org_id, wait_ms, `+jobKeyColumns+`, `+jobColumns+`)`, replaceJob, rows); err != nil {
		return err
	}
	return l.addSums(ctx, sums)
}

func (r reader) Provisional(ctx context.Context, of ci.History, defaults []string, since time.Time) ([]ci.Job, error) {
	if len(defaults) == 0 {
		return nil, nil
	}
	args := []any{r.orgID, of.Repository, of.Job, of.Workflow.Path, of.Workflow.Name, moment(since)}
	for _, runner := range defaults {
		args = append(args, runner)
	}
	return collect(ctx, r.Conn, jobFields, selectJobs+r.IndexedBy("ci_jobs_provisional")+`
		WHERE provisional AND org_id = ? AND repository = ? AND job_key = ? AND workflow_path = ? AND (workflow_path <> '' OR workflow_name = ?)
		AND counted_at >= ? AND default_runner IN (`+db.Placeholders(len(defaults))+`)`, args...)
}

func (r reader) HasJobs(ctx context.Context) (bool, error) {
	return r.Find(ctx, new(int), `SELECT 1 FROM ci_jobs WHERE org_id = ? LIMIT 1`, r.orgID)
}
