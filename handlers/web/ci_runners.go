package web

import (
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// typedLabel finds the labels in lines, or in a pasted YAML or JSON list.
// A comma or semicolon parts two labels, unless what follows it is an option, written name=value.
var typedLabel = regexp.MustCompile(strings.ReplaceAll(`[^ENDS-][^ENDS]*(?:[,;][^ENDS]*=[^ENDS]*)*`, "ENDS", `\s\pZ\x{FEFF},;"'\[\]`))

func (h CI) runners(c echo.Context, view citab.RunnersView) error {
	tab, err := h.tabForLevel(c, citab.RunnersPath)
	if err != nil {
		return err
	}
	view.Unpriced, err = h.Runners.UnpricedLabels(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}

	if !view.Own.Failed() {
		view.Own = tab.OwnRunnerForm()
	}
	view.Own.ID = "own"
	view.Checked.ReadOnly = tab.ReadOnly
	return h.page(c, "CI runners", citab.Runners(tab, view), view.Checked, view.Typed, view.Own, tab.LevelForm)
}

func (h CI) setChecked(c echo.Context, form ui.Form) error {
	current, err := h.Settings.Resolve(c.Request().Context(), auth.Caller(c), api.LevelQuery(c))
	if err != nil {
		return err
	}
	if labels := conflictingLabels(form, current); len(labels) > 0 {
		form.Problems.Add("", "someone else changed %s after you opened this page; press the button again to replace their choice with yours",
			strings.Join(labels, ", "))
		return h.runners(c, citab.RunnersView{Checked: form})
	}

	notice, err := h.setLabels(c, form.Get("choice"), form.Values["labels"])
	if form.Reject(err) {
		return h.runners(c, citab.RunnersView{Checked: form})
	}
	return h.saved(c, citab.RunnersPath, notice, err)
}

// conflictingLabels returns the checked runners that someone else has set to another choice since the page showed them.
func conflictingLabels(form ui.Form, current settings.Resolved) []string {
	checked := domain.Map(form.Values["labels"], current.Catalog.KeyOf)

	var labels []string
	for _, r := range current.RunnerStatuses() {
		choice := citab.OwnChoice(r)
		if slices.Contains(checked, r.Key()) && choice != form.Get("choice") && form.IsStale(citab.ChoiceField(r), choice) {
			labels = append(labels, r.Label)
		}
	}
	return labels
}

func (h CI) setTyped(c echo.Context, form ui.Form) error {
	notice, err := h.setLabels(c, form.Get("choice"), typedLabel.FindAllString(form.Get("labels"), -1))
	if form.Reject(err) {
		return h.runners(c, citab.RunnersView{Typed: form})
	}
	return h.saved(c, citab.RunnersPath, notice, err)
}

func (h CI) setLabels(c echo.Context, choice string, labels []string) (notice string, err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	level := api.LevelQuery(c)
	count := format.Plural(len(labels), "runner", "runners")
	switch {
	case len(labels) == 0:
		return "", domain.Invalid("labels", "choose at least one runner")
	case choice == "inherit":
		return "Cleared the setting of " + count + ".", h.Settings.ClearLabels(ctx, caller, level, labels)
	case choice != "allow" && choice != "block":
		return "", domain.Invalid("choice", "must be allow, block or inherit")
	}
	choices := make([]settings.LabelChoice, len(labels))
	for i, label := range labels {
		choices[i] = settings.LabelChoice{Label: label, Enabled: new(choice == "allow")}
	}
	return count + " " + choice + "ed.", h.Settings.SetLabels(ctx, caller, level, choices)
}

func (h CI) saveOwnRunner(c echo.Context, form ui.Form) error {
	tab, err := h.tab(c, citab.RunnersPath)
	if err != nil {
		return err
	}
	label := form.Get("label")
	if tab.HasOwnRunner(label) && form.IsStale("label", label) {
		// The form was blank or showed another runner, so it would replace values that nobody has seen.
		form.Merge(tab.SavedRunnerForm(""))
		form.Problems.Add("label", "is already an own runner; press Edit beside it to change it")
		return h.runners(c, citab.RunnersView{Own: form})
	}
	form.Merge(tab.SavedRunnerForm(label))

	input := runners.OwnRunnerInput{
		Label:        label,
		Provider:     form.Get("provider"),
		OS:           form.Get("os"),
		Arch:         form.Get("arch"),
		Image:        form.Get("image"),
		VCPUs:        domain.OrZero(form.Int("vcpus")),
		MemoryGiB:    domain.OrZero(form.Number("memory_gib")),
		GPU:          domain.OrZero(form.Bool("gpu")),
		USDPerMinute: form.Number("usd_per_minute"),
		Group:        domain.OrZero(form.Bool("group")),
		RepriceSince: form.Get("reprice_since"),
	}
	apply := h.Runners.SaveOwnRunner
	if form.Failed() {
		apply = h.Runners.CheckOwnRunner
	}
	err = apply(c.Request().Context(), auth.Caller(c), input)
	if form.Reject(err) || form.Failed() {
		return h.runners(c, citab.RunnersView{Own: form})
	}
	return h.savedOwnRunner(c, "Runner saved.", err)
}

func (h CI) removeOwnRunner(c echo.Context, form ui.Form) error {
	tab, err := h.tab(c, citab.RunnersPath)
	if err != nil {
		return err
	}
	if form.IsStale("runner", tab.OwnRunnerVersion(form.Get("label"))) {
		return ui.ErrStale
	}

	return h.savedOwnRunner(c, "Runner removed.", h.Runners.RemoveOwnRunner(c.Request().Context(), auth.Caller(c), form.Get("label")))
}

// savedOwnRunner is saved, and also closes the form that the address had opened.
func (h CI) savedOwnRunner(c echo.Context, notice string, err error) error {
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, currentLink(c).At(citab.RunnersPath).With("add_provider", "", "add_label", "", "add_price", "", "add_since", "").String(), notice)
}
