package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// sandboxKey reads the address that sandboxes.SandboxLink made. Forms keep the key in their action too,
// since a browser would change any line break in a field.
func sandboxKey(c echo.Context) sandbox.Key {
	return sandbox.Key{Provider: c.QueryParam("provider"), ID: c.QueryParam("id")}
}

// sandbox shows one sandbox's runs, with the form that ends one. That is a refused form again, or else a new one.
func (h Sandboxes) sandbox(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	runs, err := h.Service.Runs(ctx, caller, sandboxKey(c))
	if err != nil {
		return err
	}
	prices, err := h.Service.Prices(ctx, caller)
	if err != nil {
		return err
	}

	if !form.Failed() {
		form = ui.NewForm("run", c.QueryParam("run"))
	}
	form.ReadOnly = !caller.IsAdmin()
	view := sandboxes.SandboxView{Runs: runs, Names: sandboxes.NamesOf(prices), Now: h.Now().In(caller.Org.Zone), EndForm: form}
	return h.page(c, "Sandbox", sandboxes.Sandbox(view), form)
}

// correction adapts the handler of a form on a sandbox's page. If another admin has corrected the sandbox since the page was
// opened, it shows the sandbox as it is now, with what was typed, and changes nothing.
func (h Sandboxes) correction(handle func(echo.Context, ui.Form) error) echo.HandlerFunc {
	return withForm(func(c echo.Context, form ui.Form) error {
		runs, err := h.Service.Runs(c.Request().Context(), auth.Caller(c), sandboxKey(c))
		if err != nil {
			return err
		}
		form.RequireUnchanged(sandboxes.CorrectionsField, sandboxes.Corrections(runs), "this sandbox")
		if form.Failed() {
			return h.sandbox(c, form)
		}
		return handle(c, form)
	})
}

func (h Sandboxes) endRun(c echo.Context, form ui.Form) error {
	key := sandboxKey(c)
	input := sandbox.EndRunInput{Provider: key.Provider, SandboxID: key.ID, At: form.Get("at"), Run: domain.OrZero(form.Int("run"))}
	if form.Failed() {
		return h.sandbox(c, form)
	}

	err := h.Service.EndRun(c.Request().Context(), auth.Caller(c), input)
	if form.Reject(err) {
		return h.sandbox(c, form)
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.SandboxLink(key).String(), "Run ended.")
}

func (h Sandboxes) reopenRun(c echo.Context, form ui.Form) error {
	key := sandboxKey(c)
	if err := h.Service.ReopenRun(c.Request().Context(), auth.Caller(c), key, domain.OrZero(form.Int("run"))); err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.SandboxLink(key).String(), "The run's end was undone.")
}

func (h Sandboxes) setVoided(voided bool, message string) func(echo.Context, ui.Form) error {
	return func(c echo.Context, _ ui.Form) error {
		key := sandboxKey(c)
		if err := h.Service.SetVoided(c.Request().Context(), auth.Caller(c), key, voided); err != nil {
			return err
		}
		return h.redirectWithFlash(c, sandboxes.SandboxLink(key).String(), message)
	}
}
