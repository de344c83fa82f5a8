package web

import (
	"maps"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Sandboxes serves the Sandboxes tab.
type Sandboxes struct {
	Site
	Service *sandbox.Service
	Feeds   *feed.Service
	Audit   *auditlog.Service
}

// Register adds the routes.
func (h Sandboxes) Register(pages *echo.Group) {
	pages.GET(sandboxes.ManagedPath, h.orSetup(h.managed), h.explainPurged)
	pages.GET(sandboxes.HistoryPath, h.orSetup(h.history))
	pages.GET(sandboxes.SandboxPath, func(c echo.Context) error { return h.sandbox(c, ui.Form{}) })
	pages.POST(sandboxes.EndRunPath, h.correction(h.endRun), auth.Admin)
	pages.POST(sandboxes.ReopenPath, h.correction(h.reopenRun), auth.Admin)
	pages.POST(sandboxes.VoidPath, h.correction(h.setVoided(true, "Sandbox voided.")), auth.Admin)
	pages.POST(sandboxes.RestorePath, h.correction(h.setVoided(false, "Sandbox restored.")), auth.Admin)
	pages.GET(sandboxes.WhatIfPath, h.showWhatIf, h.explainPurged)
	pages.GET(sandboxes.ProvidersPath, h.providers)
	pages.GET(sandboxes.SettingsPath, h.showSettings)
	pages.POST(sandboxes.SettingsPath, withForm(h.saveSettings), auth.Admin)
	h.registerSetup(pages)
}

// query builds the request behind every figure of the tab.
func (h Sandboxes) query(c echo.Context) sandbox.ReportRequest {
	params := maps.Clone(c.QueryParams())
	params.Set("basis", string(sandboxes.Basis))
	if params.Get("by_tag") == "" || params.Get("group_by") != "" {
		params.Set("by_tag", "false") // the top tags are the slowest part of a report, so a page asks for them apart
	}
	return sandbox.ReportRequest{Period: h.dateRange(c).Query(), Params: params}
}

// tab gathers what stands above every view.
func (h Sandboxes) tab(c echo.Context) (tab sandboxes.Tab, err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab = sandboxes.Tab{Here: currentLink(c), Range: h.dateRange(c), Now: h.Now().In(caller.Org.Zone), IsAdmin: caller.IsAdmin()}
	if tab.Settings, err = h.Service.Settings(ctx, caller); err != nil {
		return tab, err
	}

	prices, err := h.Service.Prices(ctx, caller)
	if err != nil {
		return tab, err
	}
	tab.Names = sandboxes.NamesOf(prices)
	for _, provider := range prices.Providers() {
		if domain.OrZero(prices.For(provider).ActiveCPU) {
			tab.ActiveCPUProviders = append(tab.ActiveCPUProviders, provider)
		}
	}
	return tab, nil
}

// addTiles gives a tab the figures of its tiles, around totals that are already in hand.
func (h Sandboxes) addTiles(c echo.Context, tab *sandboxes.Tab, totals sandbox.Totals) (err error) {
	tab.Totals = totals
	if tab.Previous, err = h.Service.PreviousTotals(c.Request().Context(), auth.Caller(c), h.query(c)); err != nil {
		return err
	}
	tab.AllTime, err = h.allTimeTotals(c)
	return err
}

// allTimeTotals lets a page point to runs in doubt outside its period.
// It returns zero under a search or a filter by tag, where the sum would read years of runs and not their rollups.
// So it does under a filter that needs runs which have been purged.
func (h Sandboxes) allTimeTotals(c echo.Context) (sandbox.Totals, error) {
	if c.QueryParam("tag_key") != "" || c.QueryParam("search") != "" {
		return sandbox.Totals{}, nil
	}
	caller := auth.Caller(c)
	request := h.query(c)
	request.Period = domain.PeriodQuery{From: sandboxes.AllTimeStart(h.Now().In(caller.Org.Zone))}
	summary, err := h.Service.Summary(c.Request().Context(), caller, request)
	if domain.IsPurged(err) {
		return sandbox.Totals{}, nil
	}
	return summary.Totals, err
}

// summedTab is tab for a view that has no report of its own. It sums the period if the view has tiles.
func (h Sandboxes) summedTab(c echo.Context) (sandboxes.Tab, error) {
	tab, err := h.tab(c)
	if err != nil || !tab.HasTiles() {
		return tab, err
	}
	summary, err := h.Service.Summary(c.Request().Context(), auth.Caller(c), h.query(c))
	if tab.LacksTotals = domain.IsPurged(err); tab.LacksTotals {
		return tab, nil
	}
	if err != nil {
		return tab, err
	}
	err = h.addTiles(c, &tab, summary.Totals)
	return tab, err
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
		return h.setup(c, ui.Form{})
	}
}

func (h Sandboxes) managed(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	report, err := h.Service.Report(ctx, caller, h.query(c))
	if err != nil {
		return err
	}

	// Any link but the pager's changes what is listed, and so goes back to the first page of groups.
	here := currentLink(c).With("offset", "")
	c.Response().Header().Add(echo.HeaderVary, "HX-Target")
	if strings.HasSuffix(c.Request().Header.Get("HX-Target"), "#"+sandboxes.TopTagsID) {
		tab := sandboxes.Tab{Here: here.With("by_tag", ""), IsAdmin: caller.IsAdmin()}
		return render(c, http.StatusOK, sandboxes.TopTags(tab, report))
	}

	tagKeys, err := h.Service.TagKeys(ctx, caller, h.query(c))
	if err != nil {
		return err
	}
	tab, err := h.tab(c)
	if err != nil {
		return err
	}
	if err := h.addTiles(c, &tab, report.Totals); err != nil {
		return err
	}
	tab.Here = here
	tab.Purged = report.Purged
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
	if tab.Purged, err = h.Service.Purged(c.Request().Context(), auth.Caller(c), h.query(c)); err != nil {
		return err
	}
	return h.page(c, "Sandbox history", sandboxes.History(tab, entries, next))
}

func (h Sandboxes) providers(c echo.Context) error {
	measurements, err := h.Service.Measurements(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	tab, err := h.tab(c)
	if err != nil {
		return err
	}
	return h.page(c, "Sandbox providers", sandboxes.Providers(tab, measurements))
}
