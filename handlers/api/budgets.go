package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

// Budgets serves the routes of budgets.
type Budgets struct {
	Service *budget.Service
}

// Register adds the routes.
func (h Budgets) Register(tenant *echo.Group) {
	tenant.GET("/budgets", h.list)
	tenant.PUT("/budgets", h.put, auth.Admin)
	tenant.DELETE("/budgets", h.remove, auth.Admin)
	tenant.POST("/budgets/preview", h.preview, auth.Scope(account.ScopeRead))
	tenant.GET("/sandboxes/stops", h.stops)
}

type usageOfBudgetJSON struct {
	Spent    pricing.Money `json:"spent_usd"`
	Forecast pricing.Money `json:"forecast_usd"`
	Running  int64         `json:"running"`
	Unpriced int64         `json:"unpriced"`
	Exceeded bool          `json:"exceeded"`
}

func toUsageOfBudgetJSON(u budget.Usage) usageOfBudgetJSON {
	return usageOfBudgetJSON{Spent: u.Cost, Forecast: u.Forecast, Running: u.Running, Unpriced: u.Unpriced, Exceeded: u.Exceeded}
}

type budgetValueJSON struct {
	TagValue string `json:"tag_value"`
	usageOfBudgetJSON
}

type budgetJSON struct {
	budget.Budget
	usageOfBudgetJSON
	PeriodStart    time.Time         `json:"period_start"`
	PeriodEnd      time.Time         `json:"period_end"`
	Refused        int64             `json:"refused"`
	Values         []budgetValueJSON `json:"values"`
	ValueCount     int               `json:"value_count"`
	ExceededValues int               `json:"exceeded_values"`
}

func toBudgetJSON(s budget.Status) budgetJSON {
	return budgetJSON{
		Budget:            s.Budget,
		usageOfBudgetJSON: toUsageOfBudgetJSON(s.Usage),
		PeriodStart:       s.Span.From,
		PeriodEnd:         s.Span.To,
		Refused:           s.Refused,
		Values: domain.Map(s.Values, func(v budget.ValueUsage) budgetValueJSON {
			return budgetValueJSON{TagValue: v.Value, usageOfBudgetJSON: toUsageOfBudgetJSON(v.Usage)}
		}),
		ValueCount:     s.ValueCount,
		ExceededValues: s.ExceededValues,
	}
}

func (h Budgets) list(c echo.Context) error {
	if name := c.QueryParam("name"); name != "" {
		return h.one(c, name)
	}
	statuses, err := h.Service.List(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"budgets": domain.Map(statuses, toBudgetJSON)})
}

func (h Budgets) one(c echo.Context, name string) error {
	status, err := h.Service.Status(c.Request().Context(), auth.Caller(c), name)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"budgets": []budgetJSON{toBudgetJSON(status)}})
}

// put answers with the one budget as it was saved. A script may be saving thousands, so it works out no figures.
func (h Budgets) put(c echo.Context) error {
	var input budget.Input
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	saved, err := h.Service.Put(c.Request().Context(), auth.Caller(c), input)
	if err != nil {
		return err
	}
	return ok(c, saved)
}

func (h Budgets) remove(c echo.Context) error {
	if err := h.Service.Delete(c.Request().Context(), auth.Caller(c), c.QueryParam("name")); err != nil {
		return err
	}
	return ok(c, map[string]bool{"deleted": true})
}

type allowanceJSON struct {
	PeriodStart time.Time     `json:"period_start"`
	TagValue    *string       `json:"tag_value"`
	Spent       pricing.Money `json:"spent_usd"`
}

func (h Budgets) preview(c echo.Context) error {
	var input budget.Input
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	preview, err := h.Service.Preview(c.Request().Context(), auth.Caller(c), input)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"from":      preview.Span.From,
		"to":        preview.Span.To,
		"spent_usd": preview.Total.Cost,
		"unpriced":  preview.Total.Unpriced,
		"used":      preview.Used,
		"warned":    preview.Near,
		"exceeded":  preview.Exceeded,
		"over_usd":  preview.Over,
		"highest": domain.Map(preview.Highest, func(a budget.Allowance) allowanceJSON {
			return allowanceJSON{PeriodStart: a.Span.From, TagValue: domain.OrNil(a.Value), Spent: a.Spent}
		}),
	})
}

type stopJSON struct {
	Provider   string `json:"provider"`
	SandboxID  string `json:"sandbox_id"`
	BudgetName string `json:"budget_name"`
}

func (h Budgets) stops(c echo.Context) error {
	stops, err := h.Service.Stops(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"sandboxes": domain.Map(stops, func(s budget.StopRequest) stopJSON {
		return stopJSON{Provider: s.Provider, SandboxID: s.ID, BudgetName: s.BudgetName}
	})})
}
