package web

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/overview"
	"autopilot/handlers/auth"
	overviewviews "autopilot/views/overview"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Overview serves the page that a person lands on.
type Overview struct {
	Site
	Service *overview.Service
}

// Register adds the route.
func (h Overview) Register(pages *echo.Group) {
	pages.GET(overviewviews.Path, h.show)
}

func (h Overview) show(c echo.Context) error {
	c.Response().Header().Add(echo.HeaderVary, "HX-Target")
	_, target, _ := strings.Cut(c.Request().Header.Get("HX-Target"), "#")
	switch target {
	case overviewviews.ActionsID:
		return h.actions(c)
	case overviewviews.AlertsID:
		return h.alerts(c)
	case overviewviews.BudgetsID:
		return h.budgets(c)
	default:
		return h.whole(c)
	}
}

func (h Overview) whole(c echo.Context) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	view := overviewviews.View{IsAdmin: caller.IsAdmin()}
	if view.Summary, err = h.Service.Summary(ctx, caller); err != nil {
		return err
	}
	if view.GitHub, err = h.Service.CI.Connection.Status(ctx, caller); err != nil {
		return err
	}
	if view.Names, err = h.names(c); err != nil {
		return err
	}

	if domain.Normalize(c.QueryParam(overviewviews.WholeParam)) == "true" {
		view.Slow = &overviewviews.SlowParts{}
		if view.Slow.Actions, err = h.Service.Actions(ctx, caller); err != nil {
			return err
		}
		if view.Slow.Alerts, err = h.Service.Alerts.Open(ctx, caller); err != nil {
			return err
		}
		if view.Slow.Budgets, err = h.Service.FullestBudgets(ctx, caller, overviewviews.BudgetsShown); err != nil {
			return err
		}
	}
	return h.page(c, "Overview", overviewviews.Page(view))
}

func (h Overview) actions(c echo.Context) error {
	caller := auth.Caller(c)
	actions, err := h.Service.Actions(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, overviewviews.Actions(actions, caller.IsAdmin()))
}

func (h Overview) alerts(c echo.Context) error {
	caller := auth.Caller(c)
	open, err := h.Service.Alerts.Open(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, overviewviews.Alerts(open, caller.Org.Zone))
}

func (h Overview) budgets(c echo.Context) error {
	caller := auth.Caller(c)
	budgets, err := h.Service.FullestBudgets(c.Request().Context(), caller, overviewviews.BudgetsShown)
	if err != nil {
		return err
	}
	names, err := h.names(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, overviewviews.Budgets(budgets, names, caller.IsAdmin()))
}

// names returns the display names of both products' providers.
func (h Overview) names(c echo.Context) (ui.Names, error) {
	ctx := c.Request().Context()
	prices, err := h.Service.Sandboxes.Prices(ctx, auth.Caller(c))
	if err != nil {
		return nil, err
	}
	resolved, err := h.Service.CI.Settings.Resolve(ctx, auth.Caller(c), settings.Level{})
	if err != nil {
		return nil, err
	}

	names := sandboxes.NamesOf(prices)
	names[runners.UnknownProvider] = "Unknown runners"
	for _, provider := range resolved.Catalog.Providers {
		names[provider.Name] = provider.DisplayName
	}
	return names, nil
}
