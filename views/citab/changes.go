package citab

import (
	"strconv"
	"strings"

	"autopilot/domain/audit"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rollout"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

var (
	webhookFields    = []ui.ChangeField{{Name: "secret", Label: "Secret", Format: ui.FormatAs(format.Capital)}}
	connectionFields = []ui.ChangeField{
		{Name: "owner", Label: "Account"},
		{Name: "method", Label: "Method", Format: ui.FormatAs(format.Capital)},
		{Name: "app", Label: "App"},
		{Name: "access", Label: "Access", Format: ui.FormatAs(format.Capital)},
		{Name: "token", Label: "Token", Format: ui.FormatAs(format.Capital)},
		{Name: "api_url", Label: "API"},
	}
	providerFields = []ui.ChangeField{
		{Name: "connected", Label: "Connected"},
		{Name: "max_concurrent", Label: "Maximum jobs at once", Empty: noLimit},
		{Name: "max_per_hour", Label: "Maximum jobs an hour", Empty: noLimit},
		{Name: "daily_spend_cap", Label: "Daily cap", Empty: noLimit, Format: ui.FormatAs(format.Limit)},
		{Name: "monthly_spend_cap", Label: "Monthly cap", Empty: noLimit, Format: ui.FormatAs(format.Limit)},
		{Name: "premium", Label: "Premium machines", Empty: "Not sure"},
		{Name: "allow_secrets", Label: "Allow secrets"},
	}
)

func (t Tab) changeSubject(subject string) ui.ChangeSubject {
	return ChangeSubject(subject, t.names())
}

// ChangeSubject returns the wording of what the audit log holds about CI.
func ChangeSubject(subject string, names ui.Names) ui.ChangeSubject {
	if provider, ok := strings.CutPrefix(subject, "Provider "); ok {
		return ui.ChangeSubject{Title: "Provider " + names.Of(provider), Fields: providerFields}
	}
	if label, ok := strings.CutPrefix(subject, "Runner "); ok {
		return ui.ChangeSubject{Title: subject, Fields: ownRunnerFields(label, names), Required: "label"}
	}

	switch {
	case subject == connection.AuditSubject:
		return ui.ChangeSubject{Title: subject, Fields: connectionFields, Required: "owner", Added: "Connected", Removed: "Disconnected"}
	case subject == connection.AppAuditSubject:
		return ui.ChangeSubject{Title: subject, Fields: connectionFields, Required: "owner", Added: "Created", Removed: "Discarded"}
	case strings.HasPrefix(subject, rollout.AuditSubject):
		return ui.ChangeSubject{Title: subject, Fields: []ui.ChangeField{{Name: "url", Label: "Address"}}, Required: "url", Added: "Opened"}
	case subject == "GitHub webhook":
		return ui.ChangeSubject{Title: subject, Fields: webhookFields}
	case subject == settings.Level{}.String():
		return levelSubject("Organization's CI settings", "Default", names)
	case strings.Contains(subject, "/"):
		return levelSubject(subject, "Inherited", names)
	default:
		return ui.ChangeSubject{Title: subject}
	}
}

// SuggestionSubject returns the wording of a member's request for a provider.
func SuggestionSubject(subject string, names ui.Names) ui.ChangeSubject {
	title := "Provider " + names.Of(strings.TrimPrefix(subject, "Suggestion of "))
	return ui.ChangeSubject{Title: title, Required: "suggested_by", Added: "Suggested", Removed: "Dismissed", Fields: []ui.ChangeField{
		{Name: "suggested_by", Label: "Suggested by"},
		{Name: "note", Label: "Note", Format: ui.Verbatim},
	}}
}

func ownRunnerFields(label string, names ui.Names) []ui.ChangeField {
	return []ui.ChangeField{
		{Name: "label", Label: "Label", Format: ui.Verbatim, Implied: label},
		{Name: "usd_per_minute", Label: "Price a minute", Format: ui.FormatAs(format.Price)},
		{Name: "provider", Label: "Provider", Format: ui.FormatAs(names.Of)},
		{Name: "image", Label: "Image", Empty: "None"},
		{Name: "os", Label: "Operating system", Format: ui.FormatAs(osName)},
		{Name: "arch", Label: "Architecture", Format: ui.FormatAs(archName)},
		{Name: "vcpus", Label: "vCPUs"},
		{Name: "memory_gib", Label: "Memory", Empty: "Unknown", Format: ui.FormatAs(memorySize)},
		{Name: "gpu", Label: "Has a GPU", Empty: "No", Format: ui.FormatAs(ui.YesNo)},
		{Name: "group", Label: "Is a runner group", Empty: "No", Format: ui.FormatAs(ui.YesNo)},
		{Name: "from_github", Label: "Read from GitHub", Empty: "No", Format: ui.FormatAs(ui.YesNo)},
		{Name: "reprice_since", Label: "Repriced since"},
	}
}

// levelSubject words a level's changes. unset is what a setting is called when the level has none of its own.
func levelSubject(title, unset string, names ui.Names) ui.ChangeSubject {
	setting := func(name string, format ui.ValueFormat) ui.ChangeField {
		return ui.ChangeField{Name: name, Label: settingLabels[name], Empty: unset, Format: format}
	}
	fields := []ui.ChangeField{
		setting("enabled", nil),
		setting("rollout_percent", ui.FormatAs(rolloutName)),
		setting("policy", ui.FormatAs(policyName)),
		{Name: "paused_until", Label: settingLabels["paused_until"], Empty: "Not paused"},
		setting("release", nil),
		setting("rescue", nil),
		setting("allowed_providers", ui.FormatAs(func(list []string) string { return listed(list, names.Of) })),
		setting("allowed_os", ui.FormatAs(func(list []pricing.OS) string { return listed(list, osName) })),
		setting("allowed_arch", nil),
		setting("max_cores", nil),
		setting("allow_gpu", nil),
		{Name: "name", Label: "Repository name"},
	}
	match := func(change audit.Change) (ui.ChangeField, bool) { return jobOrRunnerField(change, unset) }
	return ui.ChangeSubject{Title: title, Fields: fields, Match: match}
}

// jobOrRunnerField describes a pin, an assignment, or a runner that was allowed or blocked. The last is known by its values,
// because its field is the runner's label, which may be any word.
func jobOrRunnerField(change audit.Change, unset string) (ui.ChangeField, bool) {
	holds := func(state settings.State) bool {
		value := strconv.Quote(string(state))
		return change.From == value || change.To == value
	}

	switch {
	case strings.HasPrefix(change.Field, "Key of "):
		return ui.ChangeField{Label: change.Field, Empty: "Not assigned"}, true
	case holds(settings.Allowed) || holds(settings.Blocked):
		return ui.ChangeField{Label: "Runner " + change.Field, Empty: unset, Format: ui.FormatAs(stateName)}, true
	case strings.HasPrefix(change.Field, "Job "):
		return ui.ChangeField{Label: change.Field, Empty: "Not pinned", Format: ui.FormatAs(format.Capital)}, true
	default:
		return ui.ChangeField{}, false
	}
}
