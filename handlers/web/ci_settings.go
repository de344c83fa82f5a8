package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain/audit"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

// anyRepository is the repository of a preview for the whole organization. No account on GitHub can have this name.
const anyRepository = "-/-"

// settings shows the level's own settings. The view that it is given holds only a form that was rejected, if one was.
func (h CI) settings(c echo.Context, view citab.SettingsView) error {
	tab, err := h.tabForLevel(c, citab.SettingsPath)
	if err != nil {
		return err
	}

	if !view.Form.Failed() {
		view.Form = citab.SettingsForm(tab.Resolved.Own, tab.Now)
	}
	view.Form.ReadOnly = tab.ReadOnly
	if view.Preview, err = h.previewJob(c, tab.Resolved.Level); err != nil {
		return err
	}
	if err := h.loadJobSettings(c, tab.Resolved.Level, &view.Jobs); err != nil {
		return err
	}
	if view.SetLevels, err = h.Settings.SetLevels(c.Request().Context(), auth.Caller(c)); err != nil {
		return err
	}
	if view.Changes, err = recentChanges(c, h.Audit, audit.CI, ""); err != nil {
		return err
	}
	if tab.Resolved.Effective.Rescue {
		if view.RescueLacks, err = h.Rescue.MissingAccess(c.Request().Context(), auth.Caller(c)); err != nil {
			return err
		}
	}

	forms := []ui.Form{view.Form, view.Preview.Form, view.Jobs.PinForm, view.Jobs.AssignForm, tab.LevelForm}
	return h.page(c, "CI settings", citab.Settings(tab, view), forms...)
}

func (h CI) previewJob(c echo.Context, level settings.Level) (citab.Preview, error) {
	preview := citab.Preview{Form: ui.Form{Values: c.QueryParams(), ID: "try"}}
	if !preview.Form.Values.Has("default") {
		return preview, nil
	}
	fields := map[string]any{"repository": cmp.Or(level.Repository, anyRepository), "workflow_path": level.WorkflowPath}
	for _, name := range citab.PreviewFields {
		fields[name] = preview.Form.Get(name)
	}
	if job := strings.TrimSpace(preview.Form.Get("job")); job != "" {
		fields["jobs"] = map[string]string{job: ""}
	}
	body, _ := json.Marshal(fields) // text cannot fail
	request, err := routing.ParseRequest(body)
	if preview.Form.Reject(err) {
		return preview, nil
	}
	decision, err := h.Routing.Preview(c.Request().Context(), auth.Caller(c), request)
	preview.Placement = &decision.JobPlacements()[0]
	preview.AssumedPrivate = decision.AssumedPrivate
	return preview, err
}

func (h CI) saveSettings(c echo.Context, form ui.Form) error {
	current, err := h.currentSettingsForm(c)
	if err != nil {
		return err
	}
	if name := form.Get("inherit"); name != "" {
		form.Values.Set(name, "")
	}
	form.Merge(current)

	input := settings.ValuesInput{
		Level:            api.LevelQuery(c),
		Policy:           form.Get("policy"),
		PausedUntil:      form.Get("paused_until"),
		LimitPause:       true,
		MaxCores:         form.Int("max_cores"),
		Enabled:          form.Bool("enabled"),
		Release:          form.Bool("release"),
		AllowGPU:         form.Bool("allow_gpu"),
		RolloutPercent:   settings.Optional[int]{Given: form.Values.Has("rollout_percent"), Value: form.Int("rollout_percent")},
		Rescue:           settings.Optional[bool]{Given: form.Values.Has("rescue"), Value: form.Bool("rescue")},
		AllowedProviders: checkedList(&form, "allowed_providers"),
		AllowedOS:        checkedList(&form, "allowed_os"),
		AllowedArch:      checkedList(&form, "allowed_arch"),
	}
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	if form.Failed() {
		err = h.Settings.CheckSettings(ctx, caller, input)
	} else {
		_, err = h.Settings.ReplaceSettings(ctx, caller, input)
	}
	if form.Reject(err) || form.Failed() {
		return h.settings(c, citab.SettingsView{Form: form})
	}
	return h.saved(c, citab.SettingsPath, "Settings saved.", err)
}

func (h CI) currentSettingsForm(c echo.Context) (ui.Form, error) {
	caller := auth.Caller(c)
	current, err := h.Settings.LevelSettings(c.Request().Context(), caller, api.LevelQuery(c))
	return citab.SettingsForm(current.Own, h.Now().In(caller.Org.Zone)), err
}

func checkedList(form *ui.Form, name string) []string {
	list := form.Values[name]
	if form.Get(name) == "" {
		return nil
	}
	if !slices.Contains(list, citab.AllowNone) {
		return list
	}
	if len(list) > 1 {
		form.Problems.Add(name, `has "Allow none" checked beside another choice; keep one or the other`)
	}
	return []string{}
}

// pause pauses the level in the address for the hours that the form gives. A form with no hours resumes it.
func (h CI) pause(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	hours := form.Int("hours")
	err := form.Problems.Err()
	if err != nil {
		return err
	}

	current, err := h.currentSettingsForm(c)
	if err != nil {
		return err
	}
	if pausedUntil := current.Get("paused_until"); pausedUntil != "" && form.IsStale("paused_until", pausedUntil) {
		return ui.ErrStale
	}

	var result settings.LevelSettings
	if hours == nil {
		result, err = h.Settings.Resume(ctx, caller, api.LevelQuery(c))
	} else {
		result, err = h.Settings.Pause(ctx, caller, api.LevelQuery(c), *hours)
	}
	return h.saved(c, citab.SettingsPath, citab.PauseConfirmation(result, caller.Org.Zone), err)
}
