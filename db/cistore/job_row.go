package cistore

import (
	"time"

	"autopilot/db"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

type jobRow struct {
	OrgID        string                      `db:"org_id"`
	Repository   string                      `db:"repository"`
	RunID        string                      `db:"run_id"`
	ID           string                      `db:"id"`
	GitHubID     int64                       `db:"github_id"`
	Attempt      int                         `db:"attempt"`
	Name         string                      `db:"name"`
	Label        string                      `db:"label"`
	AllLabels    string                      `db:"all_labels"`
	RunnerName   string                      `db:"runner_name"`
	Commit       string                      `db:"commit_sha"`
	Branch       string                      `db:"branch"`
	Stage        routing.Stage               `db:"stage"`
	Gated        bool                        `db:"gated"`
	Deploys      bool                        `db:"deploys"`
	SeenQueued   bool                        `db:"seen_queued"`
	HadRunner    bool                        `db:"had_runner"`
	Public       bool                        `db:"public"`
	Historic     bool                        `db:"historic"`
	Conclusion   string                      `db:"conclusion"`
	CreatedAt    db.UnixMillis               `db:"created_at"`
	StartedAt    db.UnixMillis               `db:"started_at"`
	CompletedAt  db.UnixMillis               `db:"completed_at"`
	WorkflowPath string                      `db:"workflow_path"`
	WorkflowName string                      `db:"workflow_name"`
	Group        string                      `db:"job_key"`
	Provider     string                      `db:"provider"`
	Runner       string                      `db:"runner"`
	CountedAt    db.UnixMillis               `db:"counted_at"`
	Duplicate    bool                        `db:"is_repeat"`
	DecisionID   string                      `db:"decision_id"`
	Default      string                      `db:"default_runner"`
	Restricted   bool                        `db:"restricted"`
	Circumstance routing.Circumstance        `db:"circumstance"`
	RoutedAt     db.UnixMillis               `db:"routed_at"`
	Moved        int64                       `db:"moved"`
	Concurrent   int64                       `db:"holds"`
	WaitingSince db.UnixMillis               `db:"waiting_since"`
	Legacy       bool                        `db:"legacy"`
	IsRouting    bool                        `db:"routing_job"`
	Baselines    db.JSON[[]routing.Baseline] `db:"baselines"`
	Reserved     pricing.Money               `db:"reserved"`
	IncrementMS  int64                       `db:"increment_ms"`
	Provisional  bool                        `db:"provisional"` // no longer used, but dropping it would rewrite the table
	WaitMS       *int64                      `db:"wait_ms"`     // Job.Wait, stored so that it can be indexed
	totalsColumns
}

// totalsColumns is a routing.Totals in a row. The two convert to each other.
type totalsColumns struct {
	Jobs      int64         `db:"jobs"`
	Routed    int64         `db:"routed"`
	Unpriced  int64         `db:"unpriced"`
	Estimated int64         `db:"estimated"`
	RunMS     int64         `db:"run_ms"`
	Cost      pricing.Money `db:"cost"`
	Saved     pricing.Money `db:"saved"`
	Overhead  pricing.Money `db:"overhead"`
}

func newJobRow(orgID string, job routing.Job) jobRow {
	row := jobRow{
		OrgID:         orgID,
		Repository:    job.Run.Repository,
		RunID:         job.Run.ID,
		ID:            job.ID,
		GitHubID:      job.Report.ID,
		Attempt:       job.Report.Attempt,
		Name:          job.Report.Name,
		Label:         job.Report.Label,
		Stage:         job.Report.Stage,
		Gated:         job.Report.Gated,
		Deploys:       job.Report.Deploys,
		SeenQueued:    job.Report.SeenQueued,
		HadRunner:     job.Report.HadRunner,
		Public:        job.Report.Public,
		Historic:      job.Report.Historic,
		Conclusion:    job.Report.Conclusion,
		CreatedAt:     db.UnixMillis(job.Report.Created),
		StartedAt:     db.UnixMillis(job.Report.Started),
		CompletedAt:   db.UnixMillis(job.Report.Completed),
		WorkflowPath:  job.Workflow.Path,
		WorkflowName:  job.Workflow.Name,
		Group:         job.Group,
		RunnerName:    job.Report.RunnerName,
		AllLabels:     job.Report.AllLabels,
		Commit:        job.Report.Commit,
		Branch:        job.Report.Branch,
		Provider:      job.Provider,
		Runner:        job.Runner,
		CountedAt:     db.UnixMillis(job.At),
		Duplicate:     job.Duplicate,
		DecisionID:    job.DecisionID,
		Default:       job.Default,
		Restricted:    job.Restricted,
		Circumstance:  job.Circumstance,
		RoutedAt:      db.UnixMillis(job.RoutedAt),
		Moved:         job.Moved,
		Concurrent:    job.Concurrent,
		WaitingSince:  db.UnixMillis(job.WaitingSince),
		Legacy:        job.Legacy,
		IsRouting:     job.IsRouting,
		Baselines:     db.AsJSON(job.Baselines),
		Reserved:      job.Reserved,
		IncrementMS:   job.Increment.Milliseconds(),
		totalsColumns: totalsColumns(job.Totals),
	}
	if wait, known := job.Wait(); known {
		row.WaitMS = new(wait.Milliseconds())
	}
	return row
}

func (row jobRow) toJob() routing.Job {
	return routing.Job{
		Run:      routing.RunKey{Repository: row.Repository, ID: row.RunID},
		Workflow: routing.Workflow{Path: row.WorkflowPath, Name: row.WorkflowName},
		Report: routing.JobReport{
			ID:         row.GitHubID,
			Attempt:    row.Attempt,
			Name:       row.Name,
			Label:      row.Label,
			RunnerName: row.RunnerName,
			AllLabels:  row.AllLabels,
			Commit:     row.Commit,
			Branch:     row.Branch,
			Stage:      row.Stage,
			Gated:      row.Gated,
			Deploys:    row.Deploys,
			SeenQueued: row.SeenQueued,
			HadRunner:  row.HadRunner,
			Public:     row.Public,
			Historic:   row.Historic,
			Conclusion: row.Conclusion,
			Created:    row.CreatedAt.Time(),
			Started:    row.StartedAt.Time(),
			Completed:  row.CompletedAt.Time(),
		},
		ID:           row.ID,
		Group:        row.Group,
		Provider:     row.Provider,
		Runner:       row.Runner,
		At:           row.CountedAt.Time(),
		Duplicate:    row.Duplicate,
		DecisionID:   row.DecisionID,
		Default:      row.Default,
		Restricted:   row.Restricted,
		Circumstance: row.Circumstance,
		RoutedAt:     row.RoutedAt.Time(),
		Moved:        row.Moved,
		Concurrent:   row.Concurrent,
		WaitingSince: row.WaitingSince.Time(),
		Legacy:       row.Legacy,
		IsRouting:    row.IsRouting,
		Baselines:    row.Baselines.V,
		Reserved:     row.Reserved,
		Increment:    time.Duration(row.IncrementMS) * time.Millisecond,
		Totals:       routing.Totals(row.totalsColumns),
	}
}
