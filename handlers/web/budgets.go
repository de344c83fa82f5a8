package web

import (
	"slices"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/budget"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/budgets"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Budgets serves the Budgets pages.
type Budgets struct {
	Site
	Service    *budget.Service
	Sandboxes  *sandbox.Service
	CISettings *settings.Service
	Audit      *auditlog.Service
}

// Register adds the routes.
func (h Budgets) Register(pages *echo.Group) {
	pages.GET(budgets.Path, h.list)
	pages.GET(budgets.BudgetPath, h.show)
	pages.GET(budgets.NewPath, h.showNew, auth.Admin)
	pages.POST(budgets.NewPath, withForm(h.add), auth.Admin)
	pages.GET(budgets.EditPath, h.showEdit, auth.Admin)
	pages.POST(budgets.EditPath, withForm(h.edit), auth.Admin)
	pages.POST(budgets.RemovePath, withForm(h.remove), auth.Admin)
}

func (h Budgets) list(c echo.Context) (err error) {
	caller := auth.Caller(c)
	view := budgets.ListView{Here: currentLink(c), Zone: caller.Org.Zone, IsAdmin: caller.IsAdmin()}
	if view.Budgets, err = h.Service.List(c.Request().Context(), caller); err != nil {
		return err
	}
	if view.Names, err = providerNames(c, h.Sandboxes, h.CISettings); err != nil {
		return err
	}
	if view.Changes, err = recentChanges(c, h.Audit, audit.Budgets, ""); err != nil {
		return err
	}
	return h.page(c, "Budgets", budgets.List(view))
}

func (h Budgets) show(c echo.Context) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	view := budgets.BudgetView{IsAdmin: caller.IsAdmin()}
	if view.Status, err = h.Service.Status(ctx, caller, c.QueryParam("name")); err != nil {
		return err
	}
	if view.Names, err = providerNames(c, h.Sandboxes, h.CISettings); err != nil {
		return err
	}

	if view.IsAdmin && view.Action == budget.Stop && view.Exceeded {
		stops, err := h.Service.Stops(ctx, caller)
		// The rest of the page matters most just when the enforcer is too busy to answer.
		view.StopsUnknown = domain.CodeOf(err) == domain.CodeUnavailable
		if err != nil && !view.StopsUnknown {
			return err
		}
		view.Stops = slices.DeleteFunc(stops, func(stop budget.StopRequest) bool { return stop.BudgetName != view.Name })
	}
	return h.page(c, view.Name, budgets.Budget(view))
}

func (h Budgets) remove(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	current, err := h.Service.Find(ctx, caller, form.Get("name"))
	if err != nil {
		return err
	}
	if current != nil && form.IsStale(budgets.ShownField, budgets.Fingerprint(*current)) {
		return ui.ErrStale
	}
	if err := h.Service.Delete(ctx, caller, form.Get("name")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, budgets.Path, "Budget removed.")
}

// providerNames returns the display names of both products' providers.
func providerNames(c echo.Context, sandboxService *sandbox.Service, ciSettings *settings.Service) (ui.Names, error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	prices, err := sandboxService.Prices(ctx, caller)
	if err != nil {
		return nil, err
	}
	resolved, err := ciSettings.Resolve(ctx, caller, settings.Level{})
	if err != nil {
		return nil, err
	}

	names := sandboxes.NamesOf(prices)
	for _, provider := range resolved.Catalog.Providers {
		names[provider.Name] = provider.DisplayName
	}
	return names, nil
}
