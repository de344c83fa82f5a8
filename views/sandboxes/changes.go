package sandboxes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/ui"
)

var (
	routingFields = []ui.ChangeField{
		{Name: "enabled", Label: "Enabled"},
		{Name: "policy", Label: "Routing policy", Format: ui.FormatAs(format.Capital)},
		{Name: "own_measurements", Label: "Own measurements"},
	}
	feedFields       = []ui.ChangeField{{Name: "secret", Label: "Secret", Format: ui.FormatAs(format.Capital)}}
	correctionFields = []ui.ChangeField{
		{Name: "ended_at", Label: "Ended by an admin"},
		{Name: "voided", Label: "Voided", Format: ui.FormatAs(ui.YesNo)},
	}
	repriceScopes = ui.Names{string(sandbox.RepriceUnpriced): "Unpriced runs", string(sandbox.RepriceOwnRate): "Runs priced by your rates"}
)

// ChangeSubjects returns the wording of what the audit log holds about sandboxes' settings and prices.
func ChangeSubjects(names ui.Names) func(subject string) ui.ChangeSubject {
	return func(subject string) ui.ChangeSubject {
		if provider, ok := strings.CutPrefix(subject, sandbox.RateSubjectPrefix); ok {
			name := names.Of(provider)
			return ui.ChangeSubject{Title: "Rate for " + name, Fields: rateFields(name), Required: "discount_percent", Action: repricing}
		}
		if provider, ok := strings.CutPrefix(subject, "Feed from "); ok {
			return ui.ChangeSubject{Title: "Feed from " + names.Of(provider), Fields: feedFields}
		}
		if subject == "Routing" {
			return ui.ChangeSubject{Title: subject, Fields: routingFields}
		}
		return ui.ChangeSubject{Title: subject}
	}
}

// repricing names a save that applied a provider's prices to earlier runs, and changed no rate.
func repricing(entry auditlog.Entry) string {
	if slices.ContainsFunc(entry.Changes, func(c audit.Change) bool { return !strings.HasPrefix(c.Field, "repriced_") }) {
		return ""
	}
	return "Repriced"
}

// CorrectionSubject returns the wording of an admin's correction to a sandbox.
func CorrectionSubject(subject string, names ui.Names) ui.ChangeSubject {
	const on = " on "
	if i := strings.LastIndex(subject, on); i >= 0 {
		subject = subject[:i] + on + names.Of(subject[i+len(on):])
	}
	return ui.ChangeSubject{Title: subject, Fields: correctionFields, Required: "ended_at", Added: "Ended", Removed: "Reopened", Action: voiding}
}

func voiding(entry auditlog.Entry) string {
	switch change, found := entry.Change("voided"); {
	case !found:
		return ""
	case change.To == "true":
		return "Voided"
	default:
		return "Restored"
	}
}

func rateFields(providerName string) []ui.ChangeField {
	price := ui.FormatAs(format.Price)
	return []ui.ChangeField{
		{Name: "discount_percent", Label: "Discount", Empty: "None", Format: unless(0, percentage)},
		{Name: "cpu_busy_percent", Label: "CPU busy", Format: ui.FormatAs(percentage)},
		{Name: "usd_per_vcpu_hour", Label: "Price per vCPU-hour", Format: price},
		{Name: "usd_per_gib_hour", Label: "Price per GiB-hour", Format: price},
		{Name: "plans", Label: "Fixed plans", Format: ui.FormatAs(describePlans)},
		{Name: "billing_increment_ms", Label: "Billing step", Format: ui.FormatAs(milliseconds)},
		{Name: "minimum_billed_ms", Label: "Minimum billed", Empty: "None", Format: unless(0, milliseconds)},
		{Name: "min_mib_per_vcpu", Label: "Minimum MiB per vCPU", Empty: "None"},
		{Name: "max_vcpus", Label: "Maximum vCPUs", Empty: "None"},
		{Name: "default_size", Label: "Default size", Format: ui.FormatAs(describeShape)},
		{Name: "largest_size", Label: "Largest size", Format: ui.FormatAs(describeShape)},
		{Name: "active_cpu", Label: "CPU is billed only while busy", Format: ui.FormatAs(ui.YesNo)},
		{Name: "gpus", Label: "GPU prices", Format: ui.FormatAs(describeHourlyPrices)},
		{Name: "gpu_includes_machine", Label: "GPU price includes CPU and memory", Format: ui.FormatAs(ui.YesNo)},
		{Name: "gpu_source", Label: "Source of the GPU prices"},
		{Name: "machine_prices", Label: "Machine prices", Format: ui.FormatAs(describeHourlyPrices)},
		{Name: "start_time_ms", Label: "Start time", Format: ui.FormatAs(milliseconds)},
		{Name: "success_rate", Label: "Starts that succeed", Format: ui.FormatAs(format.Percent)},
		{Name: "benchmark_as_of", Label: "Date of the benchmark", Format: ui.FormatAs(format.Day)},
		// Saving an own price fills these two in by itself.
		{Name: "display_name", Label: "Name", Format: ui.Verbatim, Implied: providerName},
		{Name: "source", Label: "Source", Format: ui.Verbatim, Implied: "your own rate"},
		{Name: "note", Label: "Note", Format: ui.Verbatim},
		{Name: "repriced_only", Label: "Repriced", Format: ui.FormatAs(repriceScopes.Of)},
		{Name: "repriced_since", Label: "Repriced since"},
	}
}

// unless returns a format for which the usual value counts as no value.
func unless[T comparable](usual T, write func(T) string) ui.ValueFormat {
	return ui.FormatAs(func(value T) string {
		if value == usual {
			return ""
		}
		return write(value)
	})
}

// percentage and milliseconds never round, or a small change would read as none.
func percentage(percent float64) string { return format.Number(percent) + "%" }
func milliseconds(ms float64) string    { return format.Number(ms) + " ms" }

func describeShape(shape pricing.Shape) string {
	return cmp.Or(sandbox.Size{Shape: shape}.String(), "None")
}

func describeHourlyPrices(prices map[string]float64) string {
	names := slices.Sorted(maps.Keys(prices))
	return strings.Join(domain.Map(names, func(name string) string { return describeHourlyPrice(name, prices[name]) }), "; ")
}

func describePlans(plans []pricing.Plan) string {
	return strings.Join(domain.Map(plans, func(plan pricing.Plan) string {
		return describeHourlyPrice(describeShape(plan.Shape), domain.OrZero(plan.USDPerHour))
	}), "; ")
}

func describeHourlyPrice(name string, dollars float64) string {
	return name + " at " + format.Price(dollars) + " an hour"
}
