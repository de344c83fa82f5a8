package citab

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// AllowNone is the checkbox that makes a list allow nothing. It is needed because a list with nothing checked inherits.
const AllowNone = "(none)"

var settingLabels = map[string]string{
	"enabled":           "Enabled",
	"rollout_percent":   "Rollout",
	"rescue":            "Rescue stalled runs",
	"policy":            "Policy",
	"paused_until":      "Paused until",
	"release":           "Release",
	"allowed_providers": "Allowed providers",
	"allowed_os":        "Allowed operating systems",
	"allowed_arch":      "Allowed architectures",
	"max_cores":         "Maximum vCPUs",
	"allow_gpu":         "Allow GPUs",
}

// setting is one CI setting, ready to display.
type setting struct {
	ui.Field
	choices    []ui.Option // of a drop-down, or with a Type of checkbox, of a list
	value      string      // in effect
	from       settings.Tier
	setHere    bool
	overridden bool // a wider level takes away some of what this one says
}

// describe returns every setting in effect, given the values that the narrowest level sets itself.
func describe(m settings.Merged, own settings.Values, names ui.Names, zone *time.Location) []setting {
	e := m.Effective
	from := m.From
	pause := "Not paused"
	cores := noLimit
	if e.PausedUntil != nil {
		pause = format.Time(*e.PausedUntil, zone)
	}
	if e.MaxCores != nil {
		cores = format.Count(*e.MaxCores)
	}
	return []setting{
		{
			Field: ui.Field{
				Name:  "enabled",
				Label: settingLabels["enabled"],
				Hint:  "Off, every job keeps its own runner. No narrower level can turn it back on.",
			},
			value:      ui.OnOff(e.Enabled),
			from:       from.Enabled,
			setHere:    own.Enabled != nil,
			overridden: differs(own.Enabled, &e.Enabled),
		},
		{
			Field: ui.Field{
				Name:  "rollout_percent",
				Label: settingLabels["rollout_percent"],
				Hint:  "The percentage of runs that are moved. At 0, History shows what would have happened. The smallest at any level holds.",
				Attrs: map[string]any{"inputmode": "numeric"},
			},
			value:      rolloutName(e.RolloutPercent),
			from:       from.RolloutPercent,
			setHere:    own.RolloutPercent != nil,
			overridden: differs(own.RolloutPercent, &e.RolloutPercent),
		},
		{
			Field: ui.Field{
				Name:  "policy",
				Label: settingLabels["policy"],
				Hint:  "Cheapest ignores time. Balanced never costs more or takes over 10% longer. Fastest pays up to double to be 10% quicker.",
			},
			value:   policyName(e.Policy),
			from:    from.Policy,
			setHere: own.Policy != nil,
		},
		{
			Field: ui.Field{
				Name:  "paused_until",
				Label: settingLabels["paused_until"],
				Type:  "datetime-local",
				Hint:  "Jobs keep their own runners until then, for up to a year. The latest pause at any level holds.",
				Attrs: map[string]any{"step": "any"},
			},
			value:      pause,
			from:       from.PausedUntil,
			setHere:    own.PausedUntil != nil && e.PausedUntil != nil,
			overridden: own.PausedUntil != nil && e.PausedUntil != nil && e.PausedUntil.After(*own.PausedUntil),
		},
		{
			Field: ui.Field{
				Name:  "release",
				Label: settingLabels["release"],
				Hint:  "On, a job always takes the best runner, and is not spread among near equals. Its run is never rescued.",
			},
			value:   ui.OnOff(e.Release),
			from:    from.Release,
			setHere: own.Release != nil,
		},
		{
			Field: ui.Field{
				Name:  "rescue",
				Label: settingLabels["rescue"],
				Hint:  "On, a run that has waited 10 minutes on a stalled provider is cancelled and re-run on its defaults, if none of its work has begun. It needs write access to Actions.",
			},
			value:   ui.OnOff(e.Rescue),
			from:    from.Rescue,
			setHere: own.Rescue != nil,
		},
		{
			Field: ui.Field{
				Name:  "allowed_providers",
				Label: settingLabels["allowed_providers"],
				Type:  "checkbox",
				Hint:  "A provider must be allowed at every level.",
			},
			value:      listed(e.AllowedProviders, names.Of),
			from:       from.AllowedProviders,
			setHere:    own.AllowedProviders != nil,
			overridden: len(own.AllowedProviders) > len(e.AllowedProviders),
		},
		{
			Field: ui.Field{
				Name:  "allowed_os",
				Label: settingLabels["allowed_os"],
				Type:  "checkbox",
				Hint:  "A job whose default has another keeps its default.",
			},
			value:      listed(e.AllowedOS, osName),
			from:       from.AllowedOS,
			setHere:    own.AllowedOS != nil,
			overridden: len(own.AllowedOS) > len(e.AllowedOS),
		},
		{
			Field: ui.Field{
				Name:  "allowed_arch",
				Label: settingLabels["allowed_arch"],
				Type:  "checkbox",
				Hint:  "A job whose default has another keeps its default.",
			},
			value:      listed(e.AllowedArch, archName),
			from:       from.AllowedArch,
			setHere:    own.AllowedArch != nil,
			overridden: len(own.AllowedArch) > len(e.AllowedArch),
		},
		{
			Field: ui.Field{
				Name:  "max_cores",
				Label: settingLabels["max_cores"],
				Hint:  "The smallest at any level holds. A job whose default is larger keeps it.",
				Attrs: map[string]any{"inputmode": "numeric"},
			},
			value:      cores,
			from:       from.MaxCores,
			setHere:    own.MaxCores != nil,
			overridden: differs(own.MaxCores, e.MaxCores),
		},
		{
			Field: ui.Field{
				Name:  "allow_gpu",
				Label: settingLabels["allow_gpu"],
				Hint:  "Off at any level keeps jobs from being moved to a runner with a GPU.",
			},
			value:      ui.OnOff(e.AllowGPU),
			from:       from.AllowGPU,
			setHere:    own.AllowGPU != nil,
			overridden: differs(own.AllowGPU, &e.AllowGPU),
		},
	}
}

func differs[T comparable](own, effective *T) bool {
	return own != nil && *own != *effective
}

// editable returns the level's settings with the choices of each, and with what leaving it unset means.
func (t Tab) editable() []setting {
	names := t.names()
	toggle := []ui.Option{{Value: "true", Label: "On"}, {Value: "false", Label: "Off"}}
	choices := map[string][]ui.Option{
		"enabled":           toggle,
		"release":           toggle,
		"rescue":            toggle,
		"allow_gpu":         toggle,
		"policy":            optionsOf("", settings.Policies, policyName)[1:],
		"allowed_providers": checkboxOptions(t.offeredProviders(t.Resolved.Own.AllowedProviders...), names.Of),
		"allowed_os":        checkboxOptions(pricing.Systems, osName),
		"allowed_arch":      checkboxOptions(pricing.Arches, archName),
	}

	current := describe(t.Resolved.Merged, withoutPassedPause(t.Resolved.Own, t.Now), names, t.zone())
	inherited := describe(t.Resolved.Inherited, settings.Values{}, names, t.zone())
	for i := range current {
		s := &current[i]
		s.choices = choices[s.Name]
		s.Empty = t.unsetLabel(inherited[i].value)
		switch {
		case s.Type == "checkbox":
			s.Hint = uncheckedHint(inherited[i]) + " " + s.Hint
		case s.choices != nil:
			s.choices = slices.Concat([]ui.Option{{Label: s.Empty}}, s.choices)
		case s.Type == "":
			s.Attrs["placeholder"] = s.Empty
		}
	}
	return current
}

// unsetLabel names the choice of setting nothing at the level in view, given the value that then holds.
func (t Tab) unsetLabel(value string) string {
	if t.isTopLevel() {
		return "Default (" + value + ")"
	}
	return "Inherit (" + value + ")"
}

func uncheckedHint(inherited setting) string {
	if inherited.from == settings.TierDefault {
		return "With none checked, all are allowed."
	}
	return "With none checked, the " + string(inherited.from) + "'s list holds: " + inherited.value + "."
}

func checkboxOptions[T ~string](values []T, label func(T) string) []ui.Option {
	return append(optionsOf("", values, label)[1:], ui.Option{Value: AllowNone, Label: "Allow none"})
}

// overrides returns the settings that a level sets, even if a wider level overrides them.
func (t Tab) overrides(own settings.Values) []setting {
	all := describe(settings.Defaults.Narrow(settings.TierOrganization, own, t.Now), own, t.names(), t.zone())
	return slices.DeleteFunc(all, func(s setting) bool { return !s.setHere })
}

// SettingsForm returns the form that holds a level's own settings. A pause that has passed is left out.
func SettingsForm(own settings.Values, now time.Time) ui.Form {
	form := ui.NewForm(
		"enabled", formatOptional(own.Enabled, strconv.FormatBool), "release", formatOptional(own.Release, strconv.FormatBool),
		"allow_gpu", formatOptional(own.AllowGPU, strconv.FormatBool), "max_cores", formatOptional(own.MaxCores, strconv.Itoa),
		"rollout_percent", formatOptional(own.RolloutPercent, strconv.Itoa), "rescue", formatOptional(own.Rescue, strconv.FormatBool),
		"policy", formatOptional(own.Policy, func(p settings.Policy) string { return string(p) }))
	if until := withoutPassedPause(own, now).PausedUntil; until != nil {
		// A browser sends a whole minute back without its seconds, which must not look like an edit.
		form.Values.Set("paused_until", strings.TrimSuffix(until.In(now.Location()).Format("2006-01-02T15:04:05"), ":00"))
	}
	form.Values["allowed_providers"] = checkboxValues(own.AllowedProviders)
	form.Values["allowed_os"] = checkboxValues(own.AllowedOS)
	form.Values["allowed_arch"] = checkboxValues(own.AllowedArch)
	return form.AsSaved()
}

// savedSettings returns the form of the level's settings as they are stored.
func (t Tab) savedSettings() ui.Form {
	return SettingsForm(t.Resolved.Own, t.Now)
}

func withoutPassedPause(own settings.Values, now time.Time) settings.Values {
	if own.PausedUntil != nil && !own.PausedUntil.After(now) {
		own.PausedUntil = nil
	}
	return own
}

func formatOptional[T any](value *T, write func(T) string) string {
	if value == nil {
		return ""
	}
	return write(*value)
}

func checkboxValues[T ~string](list []T) (values []string) {
	if list != nil && len(list) == 0 {
		return []string{AllowNone}
	}
	for _, item := range list {
		values = append(values, string(item))
	}
	return values
}
