package api

import (
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

// runColumns keep the order of release 0.1. New ones go at the end.
var runColumns = []string{
	"provider", "sandbox_id", "started_at", "stopped_at", "state", "size_class", "vcpus", "memory_mib", "default_size",
	"run_seconds", "capped", "estimated_cost_usd", "routed_from", "baseline_cost_usd", "tags", "saved_usd",
	"run", "period_cost_usd", "period_saved_usd", "period_run_seconds", "gpu", "gpu_count", "active_cpu_ms",
	"expires_at", "ended_by_admin", "uncapped_cost_usd", "unpriced_reason",
}

var groupColumns = []string{
	"key", "value", "sandboxes", "run_seconds", "estimated_cost_usd", "runs", "carried_in", "unpriced", "carried_in_unpriced",
}

func (h Sandboxes) export(c echo.Context) error {
	query, err := h.Service.ResolveReport(auth.Caller(c), sandboxRequest(c))
	if err != nil {
		return err
	}
	tag := query.Filter.Tag
	subject := []string{"sandboxes", query.Filter.Provider, tag.Key + " " + tag.Value}
	if key := c.QueryParam("group_by"); key != "" {
		return h.exportGroups(c, key, csvName(query.Period, append(subject, "by "+key)...))
	}

	sheet := &csvResponse{c: c, name: csvName(query.Period, subject...), header: runColumns}
	err = h.Service.EachHistoryRow(c.Request().Context(), auth.Caller(c), sandboxRequest(c), func(row sandbox.HistoryRow) error {
		return sheet.row(runCells(row)...)
	})
	if err != nil {
		return err
	}
	return sheet.flush()
}

func runCells(row sandbox.HistoryRow) []string {
	j := toHistoryRowJSON(row)
	var saved, periodSaved string
	if row.BaselineCost != nil {
		saved = (*row.BaselineCost - *row.Cost).String()
		periodSaved = row.InPeriod.Saved.String()
	}
	return []string{
		textCell(j.Provider),
		textCell(j.SandboxID),
		timeCell(j.StartedAt),
		optionalCell(j.StoppedAt, timeCell),
		string(j.State),
		optionalCell(j.SizeClass, textCell),
		optionalCell(j.VCPUs, numberCell),
		optionalCell(j.MemoryMiB, countCell),
		strconv.FormatBool(j.DefaultSize),
		numberCell(j.RunSeconds),
		strconv.FormatBool(j.Capped),
		optionalCell(j.Cost, pricing.Money.String),
		optionalCell(j.RoutedFrom, textCell),
		optionalCell(j.BaselineCost, pricing.Money.String),
		tagsCell(j.Tags),
		saved,
		strconv.Itoa(j.Run),
		optionalCell(j.PeriodCost, pricing.Money.String),
		periodSaved,
		numberCell(row.InPeriod.RunSeconds()),
		optionalCell(j.GPU, textCell),
		strconv.Itoa(j.GPUCount),
		optionalCell(j.ActiveCPUMS, countCell),
		optionalCell(j.ExpiresAt, timeCell),
		strconv.FormatBool(j.EndedByAdmin),
		optionalCell(j.UncappedCost, pricing.Money.String),
		string(row.UnpricedReason.Cause),
	}
}

// exportGroups ends with the untagged row, whose empty key tells it from any tag.
func (h Sandboxes) exportGroups(c echo.Context, key, fileName string) error {
	sheet := &csvResponse{c: c, name: fileName, header: groupColumns}
	return sheet.spool(func(rows *csv.Writer) error {
		untagged, err := h.Service.EachGroup(c.Request().Context(), auth.Caller(c), sandboxRequest(c), func(row sandbox.TagRow) error {
			return rows.Write(groupCells(key, row.Value, row.Usage))
		})
		if err != nil {
			return err
		}
		return rows.Write(groupCells("", "(untagged)", untagged))
	})
}

func groupCells(key, value string, u sandbox.Usage) []string {
	cost := u.Cost.String()
	if u.AllUnpriced() > 0 && u.AllUnpriced() == u.AllRuns() {
		cost = "" // a 0 would be billed as if the runs had been free
	}
	return []string{
		textCell(key),
		textCell(value),
		countCell(u.Sandboxes),
		numberCell(u.RunSeconds()),
		cost,
		countCell(u.Runs),
		countCell(u.CarriedIn),
		countCell(u.Unpriced),
		countCell(u.CarriedInUnpriced),
	}
}

func tagsCell(tags map[string]string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tags) // strings cannot fail
	return strings.TrimSpace(text.String())
}

func timeCell(t time.Time) string { return t.Format(time.RFC3339Nano) }
func numberCell(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
func countCell(n int64) string    { return strconv.FormatInt(n, 10) }
