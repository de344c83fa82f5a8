package sandboxes

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// changedFieldNames has the audited fields whose API names do not read as words.
var changedFieldNames = map[string]string{
	"billing_increment_ms": "billing step, in ms",
	"cpu_busy_percent":     "CPU busy percent",
	"gpu_includes_machine": "GPU price includes CPU and memory",
	"gpus":                 "GPU prices",
	"max_vcpus":            "maximum vCPUs",
	"min_mib_per_vcpu":     "minimum MiB per vCPU",
	"minimum_billed_ms":    "minimum billed, in ms",
	"repriced_only":        "repriced",
	"usd_per_gib_hour":     "dollars per GiB-hour",
	"usd_per_vcpu_hour":    "dollars per vCPU-hour",
}

// readableChanges puts the audit log's field names and structured values into words.
func readableChanges(changes []audit.Change, zone *time.Location) []audit.Change {
	return domain.Map(changes, func(change audit.Change) audit.Change {
		change.From = readableValue(change.Field, change.From, zone)
		change.To = readableValue(change.Field, change.To, zone)
		change.Field = cmp.Or(changedFieldNames[change.Field], change.Field)
		return change
	})
}

func readableValue(field, value string, zone *time.Location) string {
	switch field {
	case "ended_at", "repriced_since":
		return describeJSON(value, func(at time.Time) string { return format.Time(at, zone) })
	case "voided", "gpu_includes_machine":
		return ui.Names{"true": "yes", "false": "no"}.Of(value)
	case "repriced_only":
		scopes := ui.Names{string(sandbox.RepriceUnpriced): "unpriced runs", string(sandbox.RepriceOwnRate): "runs priced by your rates"}
		return describeJSON(value, scopes.Of)
	case "gpus", "machine_prices":
		return describeJSON(value, describeHourlyPrices)
	case "default_size", "largest_size":
		return describeJSON(value, func(shape pricing.Shape) string { return cmp.Or(sandbox.Size{Shape: shape}.String(), "none") })
	case "plans":
		return describeJSON(value, describePlans)
	default:
		return value
	}
}

// describeJSON leaves a value as it is if it is null, or is not a T.
func describeJSON[T any](value string, describe func(T) string) string {
	var decoded *T
	if err := json.Unmarshal([]byte(value), &decoded); err != nil || decoded == nil {
		return value
	}
	return describe(*decoded)
}

func describeHourlyPrices(prices map[string]float64) string {
	names := slices.Sorted(maps.Keys(prices))
	return strings.Join(domain.Map(names, func(name string) string { return describeHourlyPrice(name, prices[name]) }), "; ")
}

func describePlans(plans []pricing.Plan) string {
	return strings.Join(domain.Map(plans, func(plan pricing.Plan) string {
		return describeHourlyPrice(sandbox.Size{Shape: plan.Shape}.String(), domain.OrZero(plan.USDPerHour))
	}), "; ")
}

func describeHourlyPrice(name string, dollars float64) string {
	return name + " at " + format.Price(dollars) + " an hour"
}
