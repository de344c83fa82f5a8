package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

// New columns go at the end.
var (
	ciJobColumns = []string{
		"counted_at", "repository", "workflow_path", "workflow", "job", "name", "run_id", "run_attempt", "job_id", "branch", "commit",
		"provider", "runner", "status", "conclusion", "completed_at", "wait_seconds", "run_seconds", "billed_minutes",
		"jobs", "estimated_cost_usd", "saved_usd", "estimated", "unpriced", "routed", "routing_job", "decision_id",
	}
	ciFigureColumns = []string{
		"jobs", "routed", "unpriced", "estimated", "estimated_cost_usd", "saved_usd", "routing_cost_usd", "billed_minutes",
		"failed", "failure_rate", "median_run_seconds", "p95_run_seconds", "median_wait_seconds", "p95_wait_seconds",
	}
	ciGroupColumns = map[reports.Grouping][]string{
		reports.ByProvider:   {"provider"},
		reports.ByRepository: {"repository"},
		reports.ByWorkflow:   {"repository", "workflow_path", "workflow"},
		reports.ByJob:        {"repository", "workflow_path", "workflow", "job"},
	}
)

func (h CI) export(c echo.Context) error {
	if groupBy := c.QueryParam("group_by"); strings.TrimSpace(groupBy) != "" {
		return h.exportGroups(c, groupBy)
	}

	ctx := c.Request().Context()
	filter, err := h.Reports.ResolveJobs(ctx, auth.Caller(c), CIJobQuery(c))
	if err != nil {
		return err
	}
	sheet := &csvResponse{c: c, name: ciFileName(filter.Period, filter.Filter, "jobs"), header: ciJobColumns}
	err = h.Reports.EachJob(ctx, auth.Caller(c), filter, func(job routing.Job) error {
		return sheet.row(ciJobCells(toCIJobJSON(job, filter.Period.From.Location()))...)
	})
	if err != nil {
		return err
	}
	return sheet.flush()
}

func (h CI) exportGroups(c echo.Context, groupBy string) error {
	report, by, err := h.Reports.GroupJobs(c.Request().Context(), auth.Caller(c), CIJobQuery(c), groupBy)
	if err != nil {
		return err
	}
	header := slices.Concat(ciGroupColumns[by], ciFigureColumns)
	sheet := &csvResponse{c: c, name: ciFileName(report.Period, report.Filter, "by "+string(by)), header: header}
	for _, row := range report.Rows(by) {
		if err := sheet.row(append(ciGroupCells(by, row.Group), ciFigureCells(row)...)...); err != nil {
			return err
		}
	}
	return sheet.flush()
}

// ciFileName joins the filter into two parts, since more of them could pass the length that a file's name may have.
func ciFileName(period domain.Period, filter reports.Filter, contents string) string {
	narrower := strings.Join([]string{cmp.Or(filter.Level.File(), filter.WorkflowName), filter.Job, filter.Provider}, " ")
	return csvName(period, "ci", filter.Level.Repository, narrower, contents)
}

func ciJobCells(j ciJobJSON) []string {
	return []string{
		timeCell(j.CountedAt),
		textCell(j.Repository),
		optionalCell(j.Path, textCell),
		optionalCell(j.workflowJSON.Name, textCell),
		textCell(j.Job),
		optionalCell(j.Name, textCell),
		optionalCell(j.RunID, textCell),
		optionalCell(j.Attempt, strconv.Itoa),
		optionalCell(j.JobID, countCell),
		optionalCell(j.Branch, textCell),
		optionalCell(j.Commit, textCell),
		textCell(j.Provider),
		textCell(j.Runner),
		j.Status,
		optionalCell(j.Conclusion, textCell),
		optionalCell(j.CompletedAt, timeCell),
		optionalCell(j.WaitSeconds, numberCell),
		optionalCell(j.RunSeconds, numberCell),
		optionalCell(j.BilledMinutes, numberCell),
		countCell(j.Jobs),
		optionalCell(j.Cost, pricing.Money.String),
		optionalCell(j.Saved, pricing.Money.String),
		strconv.FormatBool(j.Estimated),
		strconv.FormatBool(j.Unpriced),
		strconv.FormatBool(j.Routed),
		strconv.FormatBool(j.RoutingJob),
		optionalCell(j.DecisionID, textCell),
	}
}

func ciGroupCells(by reports.Grouping, g reports.Group) []string {
	values := map[string]string{
		"provider": g.Provider, "repository": g.Repository, "workflow_path": g.Workflow.Path, "workflow": g.Workflow.Name, "job": g.Job,
	}
	return domain.Map(ciGroupColumns[by], func(column string) string { return textCell(values[column]) })
}

func ciFigureCells(row reports.Row) []string {
	stats := toCIStatsJSON(row.Stats)
	priced := []string{row.Cost.String(), row.Saved.String(), row.Overhead.String(), numberCell(stats.BilledMinutes)}
	if row.Unpriced == row.Jobs {
		clear(priced) // a 0 would be billed as if the jobs had been free
	}
	counts := domain.Map([]int64{row.Jobs, row.Routed, row.Unpriced, row.Estimated}, countCell)
	return append(slices.Concat(counts, priced),
		countCell(stats.Failed),
		optionalCell(stats.FailureRate, numberCell),
		optionalCell(stats.MedianRun, numberCell),
		optionalCell(stats.P95Run, numberCell),
		optionalCell(stats.MedianWait, numberCell),
		optionalCell(stats.P95Wait, numberCell),
	)
}
