package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

// anyRepository stands in where a job is tried for the whole organization. No account on GitHub can have its name.
const anyRepository = "-/-"

// settings shows a refused form again, or else the level's own settings.
func (h CI) settings(c echo.Context, refused ui.Form) error {
	tab, err := h.levelledTab(c, citab.SettingsPath)
	if err != nil {
		return err
	}
	view := citab.SettingsView{Form: refused}
	if !refused.Failed() {
		view.Form = citab.SettingsForm(tab.Setup.Own, tab.Now)
	}
	view.Form.ReadOnly = tab.ReadOnly
	if view.Trial, err = h.tryJob(c, tab.Setup.Level); err != nil {
		return err
	}
	if view.Changes, err = h.Audit.Latest(c.Request().Context(), auth.Caller(c), audit.CI, changesShown); err != nil {
		return err
	}
	return h.page(c, "CI settings", citab.Settings(tab, view), view.Form, view.Trial.Form, tab.LevelForm)
}

func (h CI) tryJob(c echo.Context, level ci.Level) (citab.Trial, error) {
	trial := citab.Trial{Form: ui.Form{Values: c.QueryParams(), ID: "try"}}
	if !trial.Form.Values.Has("default") {
		return trial, nil
	}
	fields := map[string]any{"repository": cmp.Or(level.Repository, anyRepository), "workflow_path": level.WorkflowPath}
	for _, name := range citab.TrialFields {
		fields[name] = trial.Form.Get(name)
	}
	if job := strings.TrimSpace(trial.Form.Get("job")); job != "" {
		fields["jobs"] = map[string]string{job: ""}
	}
	body, _ := json.Marshal(fields) // text cannot fail
	request, err := ci.ParseRequest(body)
	if trial.Form.Reject(err) {
		return trial, nil
	}
	decision, err := h.Service.Preview(c.Request().Context(), auth.Caller(c), request)
	trial.Answer = &decision.Placed()[0]
	return trial, err
}

func (h CI) saveSettings(c echo.Context, form ui.Form) error {
	form.Values.Del(form.Get("inherit"))
	input := ci.SettingsInput{
		Level: api.LevelQuery(c), Policy: form.Get("policy"), PausedUntil: form.Get("paused_until"), MaxCores: form.Int("max_cores"),
		Enabled: threeWay(form, "enabled"), Release: threeWay(form, "release"), AllowGPU: threeWay(form, "allow_gpu"),
		AllowedProviders: ticked(&form, "allowed_providers"), AllowedOS: ticked(&form, "allowed_os"), AllowedArch: ticked(&form, "allowed_arch"),
	}
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	var err error
	if form.Failed() {
		err = h.Service.CheckSettings(ctx, caller, input)
	} else {
		_, err = h.Service.ReplaceSettings(ctx, caller, input)
	}
	if form.Reject(err) || form.Failed() {
		return h.settings(c, form)
	}
	return h.saved(c, citab.SettingsPath, "Settings saved.", err)
}

// threeWay reads a choice of on, off or inherit.
func threeWay(form ui.Form, name string) *bool {
	if form.Get(name) == "" {
		return nil
	}
	return new(form.On(name))
}

func ticked(form *ui.Form, name string) []string {
	list := form.Values[name]
	if !slices.Contains(list, citab.AllowNone) {
		return list
	}
	if len(list) > 1 {
		form.Problems.Add(name, `has "Allow none" ticked beside another choice; keep one or the other`)
	}
	return []string{}
}

func (h CI) pause(c echo.Context, form ui.Form) error {
	hours := domain.OrZero(form.Int("hours"))
	notice := "Routing paused."
	if err := form.Problems.Err(); err != nil {
		return err
	}
	if hours <= 0 {
		notice = "Pause lifted."
	}
	err := h.Service.Pause(c.Request().Context(), auth.Caller(c), api.LevelQuery(c), time.Duration(hours)*time.Hour)
	return h.saved(c, citab.SettingsPath, notice, err)
}
