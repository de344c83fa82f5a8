package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/budgets"
	"autopilot/views/ui"
)

// showNew opens the form on the scope in the address, with a name and a limit that suit it.
func (h Budgets) showNew(c echo.Context) error {
	view := budgets.FormView{Form: budgets.NewForm(c.QueryParams())}
	past, err := h.preview(c, &view.Form)
	if err != nil {
		return err
	}
	if past == nil {
		return h.formPage(c, view)
	}

	if limit := past.SuggestedLimit(); limit > 0 && past.Limit == 0 {
		view.Form.Values.Set("limit_usd", budgets.LimitValue(limit))
		view.IsSuggested = true
	}
	if err := h.suggestName(c, &view, past.Budget); err != nil {
		return err
	}
	return h.formPage(c, view)
}

// suggestName numbers a name that is taken, and points to the budget that has it.
func (h Budgets) suggestName(c echo.Context, view *budgets.FormView, b budget.Budget) error {
	names, err := providerNames(c, h.Sandboxes, h.CISettings)
	if err != nil {
		return err
	}
	plain := budgets.SuggestName(b, names)
	for number, name := 2, plain; ; number++ {
		existing, err := h.Service.Find(c.Request().Context(), auth.Caller(c), name)
		if err != nil || existing == nil {
			view.Form.Values.Set("name", name)
			return err
		}
		view.Existing = existing.Name
		name = plain + " " + strconv.Itoa(number)
	}
}

func (h Budgets) add(c echo.Context, form ui.Form) error {
	view := budgets.FormView{Form: form}
	existing, err := h.Service.Find(c.Request().Context(), auth.Caller(c), form.Get("name"))
	if err != nil {
		return err
	}
	if existing != nil {
		view.Existing = existing.Name
		view.Form.Problems.Add("name", "is taken by another budget; choose another name, or edit that one")
	}
	return h.saveOrPreview(c, view, form.Get("name"))
}

func (h Budgets) showEdit(c echo.Context) error {
	current, err := h.Service.Find(c.Request().Context(), auth.Caller(c), c.QueryParam("name"))
	if err != nil {
		return err
	}
	if current == nil {
		return domain.Errorf(domain.CodeNotFound, "There is no budget named %q.", c.QueryParam("name"))
	}
	return h.formPage(c, budgets.FormView{Form: budgets.EditForm(*current), Editing: current.Name})
}

func (h Budgets) edit(c echo.Context, form ui.Form) error {
	name := c.QueryParam("name")
	current, err := h.Service.Find(c.Request().Context(), auth.Caller(c), name)
	if err != nil {
		return err
	}
	if current == nil {
		// What was typed moves to the form for a new budget.
		form.Values.Set("name", name)
		form.Problems.Add("", "someone removed this budget after you opened the page; save again to add it back")
		return h.formPage(c, budgets.FormView{Form: form})
	}

	form.Merge(budgets.EditForm(*current))
	return h.saveOrPreview(c, budgets.FormView{Form: form, Editing: current.Name}, current.Name)
}

func (h Budgets) saveOrPreview(c echo.Context, view budgets.FormView, name string) error {
	form := &view.Form
	if form.On(budgets.PreviewField) {
		return h.formPage(c, view)
	}

	input := budgetInput(form)
	input.Name = name
	if _, err := input.Parse(); form.Reject(err) || form.Failed() {
		return h.formPage(c, view)
	}
	saved, err := h.Service.Put(c.Request().Context(), auth.Caller(c), input)
	switch {
	case form.Reject(err):
		return h.formPage(c, view)
	case err != nil:
		return err
	default:
		return h.redirectWithFlash(c, budgets.Link(saved.Name).String(), "Budget saved.")
	}
}

// formPage shows the form, beside what its budget would have done.
func (h Budgets) formPage(c echo.Context, view budgets.FormView) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	if view.Preview, err = h.preview(c, &view.Form); err != nil {
		return err
	}
	if view.Names, err = providerNames(c, h.Sandboxes, h.CISettings); err != nil {
		return err
	}
	if view.TagKeys, err = h.Sandboxes.TagKeys(ctx, caller, sandbox.ReportRequest{}); err != nil {
		return err
	}

	levels, err := h.CISettings.Levels(ctx, caller)
	if err != nil {
		return err
	}
	repositories := domain.Map(levels, func(level settings.KnownLevel) string { return level.Repository })
	view.Repositories = slices.Compact(slices.Sorted(slices.Values(repositories)))
	return h.page(c, view.Title(), budgets.Form(view), view.Form)
}

// preview returns nil, and marks the form, if a field that the preview needs is bad.
func (h Budgets) preview(c echo.Context, form *ui.Form) (*budget.Preview, error) {
	// A fresh form reads the numbers, so that a problem which is already marked neither hides one nor is listed twice.
	typed := ui.Form{Values: form.Values}
	preview, err := h.Service.Preview(c.Request().Context(), auth.Caller(c), budgetInput(&typed))
	if typed.Reject(err) || typed.Failed() {
		form.Reject(typed.Problems.Err())
		return nil, nil
	}
	return &preview, err
}

func budgetInput(form *ui.Form) budget.Input {
	return budget.Input{
		Product:    form.Get("product"),
		Provider:   form.Get("provider"),
		Repository: form.Get("repository"),
		TagKey:     form.Get("tag_key"),
		TagValue:   budget.TagValue(strings.ReplaceAll(form.Get("tag_value"), "\r\n", "\n")), // a browser sends every line end as CRLF
		Period:     form.Get("period"),
		LimitUSD:   form.Number("limit_usd"),
		MaxRunning: form.Int("max_running"),
		Action:     form.Get("action"),
	}
}
