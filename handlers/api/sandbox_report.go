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
	From         time.Time         `json:"from"`
	To           time.Time         `json:"to"`
	Basis        sandbox.Basis     `json:"basis"`
	Totals       sandboxTotalsJSON `json:"totals"`
	ByProvider   []providerRowJSON `json:"by_provider"`
	ByTag        []tagRowJSON      `json:"by_tag"`
	Series       []pricing.Point   `json:"series"`
	PurgedBefore time.Time         `json:"purged_before,omitzero"`
	*groupingJSON
}

type usageJSON struct {
	Sandboxes         int64         `json:"sandboxes"`
	Runs              int64         `json:"runs"`
	CarriedIn         int64         `json:"carried_in"`
	Unpriced          int64         `json:"unpriced"`
	CarriedInUnpriced int64         `json:"carried_in_unpriced"`
	RunSeconds        float64       `json:"run_seconds"`
	Cost              pricing.Money `json:"estimated_cost_usd"`
}

type sandboxTotalsJSON struct {
	usageJSON
	Saved          pricing.Money `json:"saved_usd"`
	Routed         int64         `json:"routed"`
	Running        int64         `json:"running"`
	Expired        int64         `json:"expired"`
	Capped         int64         `json:"capped"`
	DefaultSize    int64         `json:"default_size"`
	CostCeilings   int64         `json:"cost_assumes_full_cpu"`
	SavingCeilings int64         `json:"saving_assumes_full_cpu"`
}

type providerRowJSON struct {
	Provider string `json:"provider"`
	usageJSON
}

type tagRowJSON struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	usageJSON
}

type groupingJSON struct {
	Groups     []tagRowJSON `json:"groups"`
	NextOffset *int         `json:"next_offset"`
	Other      usageJSON    `json:"other"`
	Untagged   usageJSON    `json:"untagged"`
}

func toUsageJSON(u sandbox.Usage) usageJSON {
	return usageJSON{
		Sandboxes:         u.Sandboxes,
		Runs:              u.Runs,
		CarriedIn:         u.CarriedIn,
		Unpriced:          u.Unpriced,
		CarriedInUnpriced: u.CarriedInUnpriced,
		RunSeconds:        u.RunSeconds(),
		Cost:              u.Cost,
	}
}

func toSandboxTotalsJSON(t sandbox.Totals) sandboxTotalsJSON {
	return sandboxTotalsJSON{
		usageJSON:      toUsageJSON(t.Usage),
		Saved:          t.Saved,
		Routed:         t.Routed,
		Running:        t.Running,
		Expired:        t.Expired,
		Capped:         t.Capped,
		DefaultSize:    t.DefaultSize,
		CostCeilings:   t.CostCeilings,
		SavingCeilings: t.SavingCeilings,
	}
}

func toProviderRowJSON(row sandbox.ProviderRow) providerRowJSON {
	return providerRowJSON{Provider: row.Provider, usageJSON: toUsageJSON(row.Usage)}
}

func toTagRowJSON(row sandbox.TagRow) tagRowJSON {
	return tagRowJSON{Key: row.Key, Value: row.Value, usageJSON: toUsageJSON(row.Usage)}
}

func toGroupingJSON(g *sandbox.Grouping) *groupingJSON {
	if g == nil {
		return nil
	}
	j := &groupingJSON{Groups: domain.Map(g.Groups, toTagRowJSON), Other: toUsageJSON(g.Other), Untagged: toUsageJSON(g.Untagged)}
	if g.HasMore {
		j.NextOffset = new(g.Offset + len(g.Groups))
	}
	return j
}

func sandboxRequest(c echo.Context) sandbox.ReportRequest {
	return sandbox.ReportRequest{Period: periodQuery(c), Params: c.QueryParams()}
}

func (h Sandboxes) report(c echo.Context) error {
	report, err := h.Service.Report(c.Request().Context(), auth.Caller(c), sandboxRequest(c))
	if err != nil {
		return err
	}
	return ok(c, sandboxReportJSON{
		From:         report.Period.From,
		To:           report.Period.To,
		Basis:        report.Basis,
		Totals:       toSandboxTotalsJSON(report.Totals),
		ByProvider:   domain.Map(report.ByProvider, toProviderRowJSON),
		ByTag:        domain.Map(report.ByTag, toTagRowJSON),
		Series:       report.Series,
		PurgedBefore: report.Purged.Time,
		groupingJSON: toGroupingJSON(report.Grouping),
	})
}
