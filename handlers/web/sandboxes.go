package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Sandboxes serves the Sandboxes tab.
type Sandboxes struct {
	Site
	Service *sandbox.Service
	Audit   *audit.Service
}

// Register adds the routes.
func (h Sandboxes) Register(pages *echo.Group) {
	pages.GET(sandboxes.ManagedPath, h.orSetup(h.managed))
	pages.GET(sandboxes.HistoryPath, h.orSetup(h.history))
	pages.GET(sandboxes.SettingsPath, func(c echo.Context) error { return h.settings(c, ui.Form{}) })
	pages.POST(sandboxes.SettingsPath, withForm(h.saveSettings), auth.Admin)
}

func (h Sandboxes) query(c echo.Context) sandbox.ReportRequest {
	return sandbox.ReportRequest{Period: h.dateRange(c).Query(), Params: c.QueryParams()}
}

// tab gathers what stands above every view, around totals that are already in hand.
func (h Sandboxes) tab(c echo.Context, totals sandbox.Totals) (tab sandboxes.Tab, err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab = sandboxes.Tab{Here: currentLink(c), Range: h.dateRange(c), Now: h.Now().In(caller.Org.Zone), Totals: totals}
	if tab.Previous, err = h.Service.PreviousTotals(ctx, caller, h.query(c)); err != nil {
		return tab, err
	}
	if tab.Settings, err = h.Service.Settings(ctx, caller); err != nil {
		return tab, err
	}
	prices, err := h.Service.Prices(ctx, caller)
	if err == nil {
		tab.Names = sandboxes.NamesOf(prices)
	}
	return tab, err
}

// summedTab is tab for a view that has no report of its own.
func (h Sandboxes) summedTab(c echo.Context) (sandboxes.Tab, error) {
	summary, err := h.Service.Summary(c.Request().Context(), auth.Caller(c), h.query(c))
	if err != nil {
		return sandboxes.Tab{}, err
	}
	return h.tab(c, summary.Totals)
}

// orSetup shows the setup steps in place of a view, until the first sandbox arrives.
func (h Sandboxes) orSetup(view echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started, err := h.Service.HasSandboxes(c.Request().Context(), auth.Caller(c))
		if err != nil {
			return err
		}
		if started {
			return view(c)
		}
		tab, err := h.tab(c, sandbox.Totals{})
		if err != nil {
			return err
		}
		return h.page(c, "Sandboxes", sandboxes.Setup(tab, h.PublicURL.For(c)))
	}
}

func (h Sandboxes) managed(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	report, err := h.Service.Report(ctx, caller, h.query(c))
	if err != nil {
		return err
	}
	tagKeys, err := h.Service.TagKeys(ctx, caller, h.query(c))
	if err != nil {
		return err
	}
	tab, err := h.tab(c, report.Totals)
	if err != nil {
		return err
	}
	return h.page(c, "Sandboxes", sandboxes.Managed(tab, report, tagKeys))
}

func (h Sandboxes) history(c echo.Context) error {
	entries, next, err := h.Service.History(c.Request().Context(), auth.Caller(c), h.query(c))
	if err != nil {
		return err
	}
	tab, err := h.summedTab(c)
	if err != nil {
		return err
	}
	return h.page(c, "Sandbox history", sandboxes.History(tab, entries, next))
}
