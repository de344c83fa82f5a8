package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/settings"
)

type pinRow struct {
	OrgID string `db:"org_id"`
	levelColumns
	Key string `db:"job_key"`
}

type assignmentRow struct {
	OrgID string `db:"org_id"`
	levelColumns
	Job string `db:"job"`
	Key string `db:"job_key"`
}

var (
	pinTable        = db.NewTable[pinRow]("ci_pins")
	assignmentTable = db.NewTable[assignmentRow]("ci_assignments")
)

func (o orgTx) JobSettings(ctx context.Context, workflow settings.Level) (settings.JobSettings, error) {
	found, err := o.jobSettingsWhere(ctx, whereLevel, o.orgID, workflow.Repository, workflow.WorkflowPath)
	if len(found) == 0 {
		return settings.JobSettings{Level: workflow, Assignments: jobname.Assignments{}}, err
	}
	return found[0], err
}

func (o orgTx) JobSettingsUnder(ctx context.Context, level settings.Level) ([]settings.JobSettings, error) {
	return o.jobSettingsWhere(ctx, whereLevelOrNarrower, o.orgID, level.Repository, level.WorkflowPath)
}

func (o orgTx) jobSettingsWhere(ctx context.Context, where string, args ...any) (found []settings.JobSettings, err error) {
	// A pin is read as a row with no job.
	rows, err := db.Select[assignmentRow](ctx, o.tx, "list CI job settings", `
		SELECT repository, workflow_path, '' AS job, job_key FROM ci_pins`+where+`
		UNION ALL SELECT repository, workflow_path, job, job_key FROM ci_assignments`+where+`
		ORDER BY repository, workflow_path, job_key`, append(args, args...)...)

	for _, row := range rows {
		level := settings.Level(row.levelColumns)
		if len(found) == 0 || found[len(found)-1].Level != level {
			found = append(found, settings.JobSettings{Level: level, Assignments: jobname.Assignments{}})
		}

		last := &found[len(found)-1]
		if row.Job == "" {
			last.Pins = append(last.Pins, row.Key)
		} else {
			last.Assignments[row.Job] = row.Key
		}
	}
	return found, err
}

func (o orgTx) SaveJobSettings(ctx context.Context, s settings.JobSettings) error {
	for _, table := range []string{"ci_pins", "ci_assignments"} {
		if err := db.Exec(ctx, o.tx, "clear "+table, `DELETE FROM `+table+whereLevel, o.orgID, s.Repository, s.WorkflowPath); err != nil {
			return err
		}
	}

	var pins []pinRow
	for _, key := range s.Pins {
		pins = append(pins, pinRow{OrgID: o.orgID, levelColumns: levelColumns(s.Level), Key: key})
	}
	if err := pinTable.Insert(ctx, o.tx, pins...); err != nil {
		return err
	}

	var assignments []assignmentRow
	for job, key := range s.Assignments {
		assignments = append(assignments, assignmentRow{OrgID: o.orgID, levelColumns: levelColumns(s.Level), Job: job, Key: key})
	}
	return assignmentTable.Insert(ctx, o.tx, assignments...)
}
