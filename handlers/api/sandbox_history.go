package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

type machineJSON struct {
	SizeClass *string  `json:"size_class"`
	VCPUs     *float64 `json:"vcpus"`
	MemoryMiB *int64   `json:"memory_mib"`
	GPU       *string  `json:"gpu"`
	GPUCount  int      `json:"gpu_count"`
}

func toMachineJSON(m sandbox.Machine) machineJSON {
	return machineJSON{
		SizeClass: domain.OrNil(m.Size.Class),
		VCPUs:     domain.OrNil(m.Size.VCPUs),
		MemoryMiB: domain.OrNil(m.Size.MemoryMiB),
		GPU:       domain.OrNil(m.GPU.Type),
		GPUCount:  m.GPU.Count,
	}
}

type historyRowJSON struct {
	Provider     string        `json:"provider"`
	SandboxID    string        `json:"sandbox_id"`
	Run          int           `json:"run"`
	StartedAt    time.Time     `json:"started_at"`
	StoppedAt    *time.Time    `json:"stopped_at"`
	ExpiresAt    *time.Time    `json:"expires_at"`
	State        sandbox.State `json:"state"`
	EndedByAdmin bool          `json:"ended_by_admin"`
	machineJSON
	DefaultSize    bool                   `json:"default_size"`
	RunSeconds     float64                `json:"run_seconds"`
	ActiveCPUMS    *int64                 `json:"active_cpu_ms"`
	Capped         bool                   `json:"capped"`
	Cost           *pricing.Money         `json:"estimated_cost_usd"`
	PeriodCost     *pricing.Money         `json:"period_cost_usd"`
	UncappedCost   *pricing.Money         `json:"uncapped_cost_usd"`
	UnpricedReason *sandbox.UnpricedCause `json:"unpriced_reason"`
	RoutedFrom     *string                `json:"routed_from"`
	BaselineCost   *pricing.Money         `json:"baseline_cost_usd"`
	Tags           map[string]string      `json:"tags"`
}

func toHistoryRowJSON(row sandbox.HistoryRow) historyRowJSON {
	j := historyRowJSON{
		Provider:       row.Provider,
		SandboxID:      row.ID,
		Run:            row.Number,
		StartedAt:      row.StartedAt,
		StoppedAt:      domain.OrNil(row.StoppedAt),
		ExpiresAt:      domain.OrNil(row.ExpiresAt),
		State:          row.State,
		EndedByAdmin:   row.EndedByAdmin,
		machineJSON:    toMachineJSON(row.Machine),
		DefaultSize:    row.DefaultSize(),
		RunSeconds:     float64(row.Length.Milliseconds()) / 1000,
		Capped:         row.Capped,
		Cost:           row.Cost,
		UncappedCost:   row.UncappedCost,
		UnpricedReason: domain.OrNil(row.UnpricedReason.Cause),
		RoutedFrom:     domain.OrNil(row.RoutedFrom),
		BaselineCost:   row.BaselineCost,
		Tags:           row.Tags.Map(),
	}
	if row.ActiveCPU != nil {
		j.ActiveCPUMS = new(row.ActiveCPU.Milliseconds())
	}
	if row.Cost != nil {
		j.PeriodCost = &row.InPeriod.Cost
	}
	return j
}

func (h Sandboxes) history(c echo.Context) error {
	rows, next, err := h.Service.History(c.Request().Context(), auth.Caller(c), sandboxRequest(c))
	if err != nil {
		return err
	}
	purged, err := h.Service.Purged(c.Request().Context(), auth.Caller(c), sandboxRequest(c))
	if err != nil {
		return err
	}
	return ok(c, withPurged(map[string]any{"sandboxes": domain.Map(rows, toHistoryRowJSON), "next_cursor": domain.OrNil(next)}, purged))
}

type unpricedJSON struct {
	Provider string `json:"provider"`
	Machine  string `json:"machine"`
	machineJSON
	Runs         int64                 `json:"runs"`
	FirstStarted time.Time             `json:"first_started_at"`
	LastStarted  time.Time             `json:"last_started_at"`
	Reason       sandbox.UnpricedCause `json:"reason"`
	Message      string                `json:"message"`
}

func (h Sandboxes) unpriced(c echo.Context) error {
	machines, err := h.Service.Unpriced(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"machines": domain.Map(machines, func(m sandbox.UnpricedMachine) unpricedJSON {
		return unpricedJSON{
			Provider:     m.Provider,
			Machine:      m.Name(),
			machineJSON:  toMachineJSON(m.Machine),
			Runs:         m.Runs,
			FirstStarted: m.FirstStarted,
			LastStarted:  m.LastStarted,
			Reason:       m.Reason.Cause,
			Message:      m.Reason.Message,
		}
	})})
}
