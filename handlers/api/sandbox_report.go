package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

type sandboxReportJSON struct {
	From       time.Time         `json:"from"`
	To         time.Time         `json:"to"`
	Totals     sandboxTotalsJSON `json:"totals"`
	ByProvider []providerRowJSON `json:"by_provider"`
	ByTag      []tagRowJSON      `json:"by_tag"`
	Series     []pricing.Point   `json:"series"`
	*groupingJSON
}

type sandboxTotalsJSON struct {
	Sandboxes int64         `json:"sandboxes"`
	Cost      pricing.Money `json:"estimated_cost_usd"`
	Saved     pricing.Money `json:"saved_usd"`
	Routed    int64         `json:"routed"`
	Running   int64         `json:"running"`
	Unpriced  int64         `json:"unpriced"`
	Expired   int64         `json:"expired"`
}

type figuresJSON struct {
	Sandboxes  int64         `json:"sandboxes"`
	RunSeconds float64       `json:"run_seconds"`
	Cost       pricing.Money `json:"estimated_cost_usd"`
}

type providerRowJSON struct {
	Provider string `json:"provider"`
	figuresJSON
}

type tagRowJSON struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	figuresJSON
}

type groupingJSON struct {
	Groups   []tagRowJSON `json:"groups"`
	Other    figuresJSON  `json:"other"`
	Untagged figuresJSON  `json:"untagged"`
}

func toFiguresJSON(f sandbox.Usage) figuresJSON {
	return figuresJSON{Sandboxes: f.Sandboxes, RunSeconds: f.RunSeconds(), Cost: f.Cost}
}

func toTagRowJSON(row sandbox.TagRow) tagRowJSON {
	return tagRowJSON{Key: row.Key, Value: row.Value, figuresJSON: toFiguresJSON(row.Usage)}
}

func sandboxQuery(c echo.Context) sandbox.ReportRequest {
	return sandbox.ReportRequest{Period: periodQuery(c), Params: c.QueryParams()}
}

func (h Sandboxes) report(c echo.Context) error {
	report, err := h.Service.Report(c.Request().Context(), auth.Caller(c), sandboxQuery(c))
	if err != nil {
		return err
	}
	t := report.Totals
	answer := sandboxReportJSON{
		From: report.Period.From, To: report.Period.To,
		Totals: sandboxTotalsJSON{
			Sandboxes: t.Sandboxes,
			Cost:      t.Cost,
			Saved:     t.Saved,
			Routed:    t.Routed,
			Running:   t.Running,
			Unpriced:  t.Unpriced,
			Expired:   t.Expired,
		},
		ByProvider: domain.Map(report.ByProvider, func(row sandbox.ProviderRow) providerRowJSON {
			return providerRowJSON{Provider: row.Provider, figuresJSON: toFiguresJSON(row.Usage)}
		}),
		ByTag: domain.Map(report.ByTag, toTagRowJSON), Series: report.Series,
	}
	if g := report.Grouping; g != nil {
		answer.groupingJSON = &groupingJSON{Groups: domain.Map(g.Groups, toTagRowJSON), Other: toFiguresJSON(g.Other), Untagged: toFiguresJSON(g.Untagged)}
	}
	return ok(c, answer)
}

type entryJSON struct {
	Provider     string            `json:"provider"`
	SandboxID    string            `json:"sandbox_id"`
	StartedAt    time.Time         `json:"started_at"`
	StoppedAt    *time.Time        `json:"stopped_at"`
	State        sandbox.State     `json:"state"`
	SizeClass    *string           `json:"size_class"`
	VCPUs        *float64          `json:"vcpus"`
	MemoryMiB    *int64            `json:"memory_mib"`
	DefaultSize  bool              `json:"default_size"`
	RunSeconds   float64           `json:"run_seconds"`
	Capped       bool              `json:"capped"`
	Cost         *pricing.Money    `json:"estimated_cost_usd"`
	RoutedFrom   *string           `json:"routed_from"`
	BaselineCost *pricing.Money    `json:"baseline_cost_usd"`
	Tags         map[string]string `json:"tags"`
}

func toEntryJSON(e sandbox.HistoryRow) entryJSON {
	return entryJSON{
		Provider: e.Provider, SandboxID: e.ID, StartedAt: e.StartedAt, StoppedAt: orNull(e.StoppedAt), State: e.State,
		SizeClass: orNull(e.Size.Class), VCPUs: orNull(e.Size.VCPUs), MemoryMiB: orNull(e.Size.MemoryMiB), DefaultSize: e.DefaultSize(),
		RunSeconds: float64(e.Run.Milliseconds()) / 1000, Capped: e.Capped, Cost: e.Cost,
		RoutedFrom: orNull(e.RoutedFrom), BaselineCost: e.BaselineCost, Tags: e.Tags.Map(),
	}
}

func (h Sandboxes) history(c echo.Context) error {
	entries, next, err := h.Service.History(c.Request().Context(), auth.Caller(c), sandboxQuery(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"sandboxes": domain.Map(entries, toEntryJSON), "next_cursor": orNull(next)})
}
