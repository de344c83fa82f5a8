package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
)

// facetsColumns is a reports.Facets in a row.
type facetsColumns struct {
	Provider     string               `db:"provider"`
	Repository   string               `db:"repository"`
	WorkflowPath string               `db:"workflow_path"`
	WorkflowName string               `db:"workflow_name"`
	Job          string               `db:"job_key"`
	Label        string               `db:"label"`
	Default      string               `db:"default_runner"`
	Restricted   bool                 `db:"restricted"`
	Public       bool                 `db:"public"`
	IsRouting    bool                 `db:"routing_job"`
	Circumstance routing.Circumstance `db:"circumstance"`
}

func newFacetsColumns(f reports.Facets) facetsColumns {
	return facetsColumns{
		Provider:     f.Provider,
		Repository:   f.Repository,
		WorkflowPath: f.Workflow.Path,
		WorkflowName: f.Workflow.Name,
		Job:          f.Job,
		Label:        f.Label,
		Default:      f.Default,
		Restricted:   f.Restricted,
		Public:       f.Public,
		IsRouting:    f.IsRouting,
		Circumstance: f.Circumstance,
	}
}

func (c facetsColumns) toFacets() reports.Facets {
	workflow := routing.Workflow{Path: c.WorkflowPath, Name: c.WorkflowName}
	group := reports.Group{Provider: c.Provider, Repository: c.Repository, Workflow: workflow, Job: c.Job}
	return reports.Facets{
		Group:        group,
		Label:        c.Label,
		Default:      c.Default,
		Restricted:   c.Restricted,
		Public:       c.Public,
		IsRouting:    c.IsRouting,
		Circumstance: c.Circumstance,
	}
}

type facetsRow struct {
	OrgID string `db:"org_id"`
	ID    int64  `db:"id"`
	facetsColumns
	UsedUntil int64 `db:"used_until"`
}

var facetsTable = db.NewTable[facetsRow]("ci_facets", "org_id", "id")

// facetsIndex finds and makes the ids of facets, within one transaction.
type facetsIndex struct {
	orgTx
	known map[reports.Facets][]facetsRow
}

func (o orgTx) newFacetsIndex() facetsIndex {
	return facetsIndex{orgTx: o, known: map[reports.Facets][]facetsRow{}}
}

// load reads the rows of many facets at once. A run's jobs mostly differ only in their keys, and so share one statement.
func (x facetsIndex) load(ctx context.Context, all []reports.Facets) error {
	jobsOf := map[reports.Facets][]string{}
	for _, facets := range all {
		if _, found := x.known[facets]; !found {
			x.known[facets] = nil
			job := facets.Job
			facets.Job = ""
			jobsOf[facets] = append(jobsOf[facets], job)
		}
	}

	for facets, jobs := range jobsOf {
		c := newFacetsColumns(facets)
		rows, err := db.SelectIn[facetsRow](ctx, x.tx, "find CI jobs' facets", jobs, `
			SELECT id, job_key, used_until FROM ci_facets`+x.tx.IndexedBy("ci_facets_by_job")+whereLevel+`AND workflow_name = ? AND provider = ?
				AND label = ? AND default_runner = ? AND restricted = ? AND public = ? AND routing_job = ? AND circumstance = ? AND job_key IN`,
			x.orgID, c.Repository, c.WorkflowPath, c.WorkflowName, c.Provider, c.Label, c.Default, c.Restricted, c.Public, c.IsRouting, c.Circumstance)
		if err != nil {
			return err
		}
		for _, row := range rows {
			facets.Job = row.Job
			x.known[facets] = append(x.known[facets], row)
		}
	}
	return nil
}

// rowsOf returns the rows that hold some facets. There are several only after two repositories have been merged.
func (x facetsIndex) rowsOf(ctx context.Context, facets reports.Facets) ([]facetsRow, error) {
	err := x.load(ctx, []reports.Facets{facets})
	return x.known[facets], err
}

// use returns the id under which to store a job that counts at a time.
func (x facetsIndex) use(ctx context.Context, facets reports.Facets, at time.Time) (int64, error) {
	rows, err := x.rowsOf(ctx, facets)
	if err != nil {
		return 0, err
	}
	if len(rows) == 0 {
		id, err := db.Get[int64](ctx, x.tx, "number a CI job's facets", `SELECT coalesce(max(id), 0) + 1 FROM ci_facets WHERE org_id = ?`, x.orgID)
		if err != nil {
			return 0, err
		}
		rows = []facetsRow{{ID: id}}
		x.known[facets] = rows
	} else if at.UnixMilli() < rows[0].UsedUntil {
		return rows[0].ID, nil
	}

	// Rounding up to a day spares most jobs this write.
	rows[0] = facetsRow{OrgID: x.orgID, ID: rows[0].ID, facetsColumns: newFacetsColumns(facets), UsedUntil: at.Truncate(day).Add(day).UnixMilli()}
	return rows[0].ID, facetsTable.Upsert(ctx, x.tx, rows[0])
}

// facetsIn returns the facets that match a filter and that a period's jobs may have, with their ids.
func (o orgTx) facetsIn(ctx context.Context, period domain.Period, filter reports.Filter) (facets []reports.Facets, ids []int64, err error) {
	query := `
		SELECT id, provider, repository, workflow_path, workflow_name, job_key, label, default_runner, restricted, public, routing_job,
			circumstance
		FROM ci_facets`
	if filter.Level.Repository != "" {
		query += o.tx.IndexedBy("ci_facets_by_job")
	}
	var where conditions
	where.add(`org_id = ? AND used_until > ?`, o.orgID, period.From.UnixMilli())
	where.addFilter(filter)

	err = db.Each(withoutRowChecks(ctx), o.tx, "list the facets of CI jobs", func(row facetsRow) error {
		facets = append(facets, row.toFacets())
		ids = append(ids, row.ID)
		return nil
	}, query+` WHERE `+where.String(), where.args...)
	return facets, ids, err
}
