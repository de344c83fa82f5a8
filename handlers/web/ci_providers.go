package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

func (h CI) providers(c echo.Context, view citab.ProvidersView) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab, err := h.tab(c, citab.ProvidersPath)
	if err != nil {
		return err
	}
	if view.Providers, err = h.Routing.ProviderStatuses(ctx, caller); err != nil {
		return err
	}
	if view.Suggestions, err = h.Settings.Suggestions(ctx, caller); err != nil {
		return err
	}
	if view.Webhook, err = h.Settings.WebhookStatus(ctx, caller); err != nil {
		return err
	}
	view.Suggest.ID = "suggest"
	return h.page(c, "CI providers", citab.Providers(tab, view), view.Rejected, view.Suggest)
}

func (h CI) saveProvider(c echo.Context, form ui.Form) error {
	current, err := h.Settings.Resolve(c.Request().Context(), auth.Caller(c), settings.Level{})
	if err != nil {
		return err
	}
	name := form.Get("provider")
	form.Merge(citab.ProviderForm(name, current.Config.Providers[domain.Normalize(name)]))

	input := settings.ProviderInput{
		Provider:      form.Get("provider"),
		MaxConcurrent: toInt64(form.Int("max_concurrent")),
		MaxPerHour:    toInt64(form.Int("max_per_hour")),
		DailyCap:      form.Number("daily_spend_cap"),
		MonthlyCap:    form.Number("monthly_spend_cap"),
		AllowSecrets:  new(domain.OrZero(form.Bool("allow_secrets"))),
		Connected:     new(domain.OrZero(form.Bool("connected"))),
		Premium:       form.Bool("premium"),
	}
	input.Check(&form.Problems)
	if form.Failed() {
		return h.providers(c, citab.ProvidersView{Rejected: form})
	}
	err = h.Settings.SetProvider(c.Request().Context(), auth.Caller(c), input)
	if form.Reject(err) {
		return h.providers(c, citab.ProvidersView{Rejected: form})
	}
	return h.saved(c, citab.ProvidersPath, "Provider saved.", err)
}

func toInt64(number *int) *int64 {
	if number == nil {
		return nil
	}
	return new(int64(*number))
}

func (h CI) suggest(c echo.Context, form ui.Form) error {
	err := h.Settings.Suggest(c.Request().Context(), auth.Caller(c), form.Get("provider"), form.Get("note"))
	if form.Reject(err) {
		return h.providers(c, citab.ProvidersView{Suggest: form})
	}
	return h.saved(c, citab.ProvidersPath, "Suggestion sent to the admins.", err)
}

func (h CI) dismissSuggestion(c echo.Context, form ui.Form) error {
	suggestions, err := h.Settings.Suggestions(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	if version := citab.SuggestionsVersion(suggestions, form.Get("provider")); version != "" && form.IsStale("suggestions", version) {
		return ui.ErrStale
	}

	return h.saved(c, citab.ProvidersPath, "Suggestion dismissed.",
		h.Settings.DismissSuggestion(c.Request().Context(), auth.Caller(c), form.Get("provider")))
}
