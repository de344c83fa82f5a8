package web

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing/statements"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
	"autopilot/views/ui"
)

const (
	// usualKey is the tag key that is offered first, until a month has been closed by another.
	usualKey = "customer"
	// maxAddressBytes is well within what proxies take. Longer markups are previewed without being put in the address.
	maxAddressBytes = 4000
)

// Statements serves that view of Billing, and each statement's page.
type Statements struct {
	Site
	Service    *statements.Service
	CISettings *settings.Service
}

// Register adds the routes. Closing takes a while and has a lock of its own, so its form holds up no other.
func (h Statements) Register(pages, closings *echo.Group) {
	pages.GET(billingtab.StatementsPath, func(c echo.Context) error { return h.month(c, nil) })
	closings.POST(billingtab.StatementsPath, withForm(h.close), auth.Admin)
	pages.GET(billingtab.StatementPath+":number", h.statement)
}

// month shows a month with the markups of a form that was sent, or else those in the address, or else the last month's.
func (h Statements) month(c echo.Context, sent *ui.Form) error {
	tab, view, err := h.series(c)
	if err != nil {
		return err
	}
	switch {
	case sent != nil:
		view.Markups = *sent
	case c.QueryParams().Has("markup_percent"):
		view.Markups = ui.Form{Values: c.QueryParams()}
	case len(view.Closed) > 0:
		view.Markups = billingtab.MarkupsForm(view.Closed[len(view.Closed)-1].Markups)
	default:
		view.Markups = billingtab.MarkupsForm(statements.Markups{})
	}
	view.Markups.ReadOnly = tab.ReadOnly

	if view.Series.GroupBy != "" {
		err = h.loadSheet(c, tab, &view)
	}
	if obstacle, isShown := errors.AsType[*domain.Error](err); isShown && (obstacle.Code == domain.CodeConflict || obstacle.Fields.For("group_by") != "" || domain.IsPurged(err)) {
		view.Obstacle = obstacle.Message
	} else if err != nil && !view.Markups.Reject(err) {
		return err
	}
	return h.page(c, "Billing", billingtab.Statements(tab, view), view.Markups)
}

// series reads which statements the address asks for. Where it does not say, they are of the kind that was closed last.
func (h Statements) series(c echo.Context) (tab billingtab.Tab, view billingtab.StatementsView, err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	if tab, err = h.billingTab(c, billingtab.StatementsPath); err != nil {
		return tab, view, err
	}
	closings, err := h.Service.Closings(ctx, caller)
	if err != nil {
		return tab, view, err
	}
	if view.TagKeys, err = h.Service.TagKeys(ctx, caller, tab.Month.Period(caller.Org.Zone)); err != nil {
		return tab, view, err
	}

	view.TagKeys = slices.DeleteFunc(view.TagKeys, func(key string) bool {
		return !domain.IsName(key, sandbox.MaxTagKeyBytes) || key != strings.TrimSpace(key)
	})

	var usual []string
	for _, closing := range slices.Backward(closings) {
		if closing.Product != spend.Sandboxes {
			continue
		}
		usual = append(usual, closing.GroupBy)
		if closing.Month == tab.Month {
			view.OtherKeys = append(view.OtherKeys, closing.GroupBy)
		}
	}
	product := c.QueryParam("product")
	if product == "" && len(closings) > 0 && len(usual) == 0 {
		product = string(spend.CI)
	}
	if slices.Contains(view.TagKeys, usualKey) {
		usual = append(usual, usualKey)
	}
	usual = append(usual, view.TagKeys...)
	// A key that no run has may have been closed by mistake.
	slices.SortStableFunc(usual, func(a, b string) int {
		return domain.TrueFirst(slices.Contains(view.TagKeys, a), slices.Contains(view.TagKeys, b))
	})
	view.TagKeys = slices.Compact(slices.Sorted(slices.Values(usual)))

	var problems domain.FieldErrors
	view.Series = statements.ParseSeries(product, cmp.Or(c.QueryParam("group_by"), cmp.Or(usual...)), &problems)
	view.Closed = view.Series.ClosedIn(closings)
	return tab, view, problems.Err()
}

func inputOf(tab billingtab.Tab, series statements.Series, markups *ui.Form) statements.Input {
	return billingtab.ReadMarkups(markups, statements.Input{Month: string(tab.Month), Product: string(series.Product), GroupBy: series.GroupBy})
}

func (h Statements) loadSheet(c echo.Context, tab billingtab.Tab, view *billingtab.StatementsView) error {
	ctx := c.Request().Context()
	closed, err := h.Service.Sheets(ctx, auth.Caller(c), statements.Query{Month: string(tab.Month), Product: string(view.Series.Product), GroupBy: view.Series.GroupBy})
	if len(closed) > 0 {
		view.Sheet = &closed[0]
	}
	if err != nil || len(closed) > 0 {
		return err
	}

	typed := ui.Form{Values: view.Markups.Values}
	input := inputOf(tab, view.Series, &typed)
	if typed.Failed() {
		return typed.Problems.Err()
	}
	preview, err := h.Service.Preview(ctx, auth.Caller(c), input)
	if err == nil {
		view.Sheet = &preview
	}
	return err
}

// close takes both of the form's buttons. The one that closes names the version of the preview.
func (h Statements) close(c echo.Context, form ui.Form) error {
	tab, view, err := h.series(c)
	if err != nil {
		return err
	}
	here := billingtab.SeriesLink(view.Series, tab.Month)
	input := inputOf(tab, view.Series, &form)
	input.Version = form.Get("close")
	preview := here.Set("markup_percent", form.Get("markup_percent")).With("markups", form.Get("markups")).String()
	switch {
	case form.Failed(), input.Version == "" && len(preview) > maxAddressBytes:
		return h.month(c, &form)
	case input.Version == "":
		return redirect(c, preview)
	}

	_, err = h.Service.Close(c.Request().Context(), auth.Caller(c), input)
	switch {
	case form.Reject(err):
		return h.month(c, &form)
	case domain.CodeOf(err) == domain.CodeConflict:
		return h.redirectWithFlash(c, here.String(), "That month, or another, was closed after the preview, so this changed nothing.")
	case err != nil:
		return err
	}
	return h.redirectWithFlash(c, here.String(), tab.Month.Name()+" is closed.")
}

func (h Statements) statement(c echo.Context) error {
	caller := auth.Caller(c)
	statement, closing, err := h.Service.Statement(c.Request().Context(), caller, api.StatementNumber(c))
	if err != nil {
		return err
	}
	names, err := providerNames(c, h.Service.Sandboxes, h.CISettings)
	if err != nil {
		return err
	}
	return h.page(c, billingtab.StatementTitle(closing, statement), billingtab.Statement(caller.Org, names, closing, statement))
}
