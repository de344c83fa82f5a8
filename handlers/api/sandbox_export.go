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

func (h Sandboxes) export(c echo.Context) error {
	if key := c.QueryParam("group_by"); key != "" {
		return h.exportGroups(c, key)
	}
	sheet := &csvResponse{c: c, name: "sandboxes.csv", header: []string{
		"provider", "sandbox_id", "started_at", "stopped_at", "state", "size_class", "vcpus", "memory_mib", "default_size",
		"run_seconds", "capped", "estimated_cost_usd", "routed_from", "baseline_cost_usd", "tags", "saved_usd",
	}}
	var tags strings.Builder
	encoder := json.NewEncoder(&tags)
	encoder.SetEscapeHTML(false)
	err := h.Service.EachHistoryRow(c.Request().Context(), auth.Caller(c), sandboxQuery(c), func(entry sandbox.HistoryRow) error {
		e := toEntryJSON(entry)
		tags.Reset()
		if err := encoder.Encode(e.Tags); err != nil {
			return err
		}
		saved := optionalCell(e.BaselineCost, func(baseline pricing.Money) string { return (baseline - *e.Cost).String() })
		return sheet.row(
			textCell(e.Provider), textCell(e.SandboxID), timeCell(e.StartedAt), optionalCell(e.StoppedAt, timeCell), string(e.State),
			optionalCell(e.SizeClass, textCell), optionalCell(e.VCPUs, numberCell), optionalCell(e.MemoryMiB, countCell), strconv.FormatBool(e.DefaultSize),
			numberCell(e.RunSeconds), strconv.FormatBool(e.Capped), optionalCell(e.Cost, pricing.Money.String),
			optionalCell(e.RoutedFrom, textCell), optionalCell(e.BaselineCost, pricing.Money.String), strings.TrimSpace(tags.String()), saved,
		)
	})
	if err != nil {
		return err
	}
	return sheet.flush()
}

// exportGroups ends with the untagged row, whose empty key tells it from any tag.
func (h Sandboxes) exportGroups(c echo.Context, key string) error {
	sheet := &csvResponse{c: c, name: "sandboxes-grouped.csv", header: []string{"key", "value", "sandboxes", "run_seconds", "estimated_cost_usd"}}
	return sheet.spool(func(rows *csv.Writer) error {
		write := func(key, value string, f sandbox.Usage) error {
			return rows.Write([]string{textCell(key), textCell(value), countCell(f.Sandboxes), numberCell(f.RunSeconds()), f.Cost.String()})
		}
		untagged, err := h.Service.EachGroup(c.Request().Context(), auth.Caller(c), sandboxQuery(c), func(row sandbox.TagRow) error {
			return write(key, row.Value, row.Usage)
		})
		if err != nil {
			return err
		}
		return write("", "(untagged)", untagged)
	})
}

func timeCell(t time.Time) string { return t.Format(time.RFC3339Nano) }
func numberCell(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
func countCell(n int64) string    { return strconv.FormatInt(n, 10) }
