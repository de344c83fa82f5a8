package web

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

// ownPriceFields are the rate form's fields that together replace a provider's listed entry.
var ownPriceFields = []string{
	"usd_per_vcpu_hour", "usd_per_gib_hour", "billing_increment_ms", "minimum_billed_ms",
	"min_mib_per_vcpu", "max_vcpus", "default_vcpus", "default_memory_mib",
}

// newRateForm returns the form of a provider's saved rate, which may be nil.
func newRateForm(provider string, rate *sandbox.Rate) ui.Form {
	form := ui.NewForm("provider", provider, "reprice", settings.RepriceNone)
	if rate == nil {
		return form.AsSaved()
	}
	set := func(name string, value *float64) {
		if value != nil {
			form.Values.Set(name, format.Number(*value))
		}
	}
	setUnlessZero := func(name string, value float64) {
		if value != 0 {
			set(name, &value)
		}
	}

	set("discount_percent", &rate.DiscountPercent)
	set("cpu_busy_percent", rate.CPUBusyPercent)
	form.Values.Set("gpus", formatPriceList(rate.GPUs))
	form.Values.Set("machine_prices", formatPriceList(rate.MachinePrices))
	if rate.GPUIncludesMachine != nil {
		form.Values.Set("gpu_includes_machine", strconv.FormatBool(*rate.GPUIncludesMachine))
	}

	own := domain.OrZero(rate.SandboxProvider)
	set("usd_per_vcpu_hour", own.USDPerVCPUHour)
	set("usd_per_gib_hour", own.USDPerGiBHour)
	setUnlessZero("billing_increment_ms", float64(own.BillingIncrementMS))
	setUnlessZero("minimum_billed_ms", float64(own.MinimumBilledMS))
	setUnlessZero("min_mib_per_vcpu", own.MinMiBPerVCPU)
	setUnlessZero("max_vcpus", own.MaxVCPUs)
	setUnlessZero("default_vcpus", domain.OrZero(own.DefaultSize).VCPUs)
	setUnlessZero("default_memory_mib", float64(domain.OrZero(own.DefaultSize).MemoryMiB))
	return form.AsSaved()
}

// fillFromLink adds what a link to the form suggests: a discount or prices, the past runs to reprice, and a GPU type that
// needs a price.
func fillFromLink(form ui.Form, query url.Values) {
	for _, name := range append([]string{"discount_percent"}, ownPriceFields...) {
		if value := query.Get(name); value != "" {
			form.Values.Set(name, value)
		}
	}
	if since := query.Get("reprice_since"); since != "" {
		form.Values.Set("reprice", settings.RepriceAll)
		form.Values.Set("reprice_since", since)
	}
	if query.Get("reprice") == string(sandbox.RepriceUnpriced) {
		form.Values.Set("reprice", string(sandbox.RepriceUnpriced))
	}
	if gpuType := pricing.GPUType(query.Get("gpu")); gpuType != "" {
		form.Values.Set("gpus", form.Get("gpus")+gpuType+" = ")
	}
}

// readRateForm lays the posted fields over the saved rate, so that whatever was not posted stays as it is.
func readRateForm(posted ui.Form, provider string, saved *sandbox.Rate, listed pricing.SandboxProvider) (ui.Form, sandbox.RateInput) {
	current := newRateForm(provider, saved)
	form := posted
	form.Values.Set("provider", provider)
	form.Merge(current)

	// Release 0.1's forms have only some of the fields.
	if !posted.Values.Has("reprice") && posted.Get("reprice_since") != "" {
		current.Values.Set("reprice", settings.RepriceAll)
	}
	maps.Copy(current.Values, form.Values)
	form.Values = current.Values

	input := sandbox.RateInput{
		Provider:        provider,
		DiscountPercent: form.Number("discount_percent"),
		CPUBusyPercent:  form.Number("cpu_busy_percent"),
		SandboxProvider: readOwnPrice(&form, domain.OrZero(domain.OrZero(saved).SandboxProvider), listed),
		GPUs:            readPriceList(&form, "gpus", "H100 = 3.95"),
		MachinePrices:   readPriceList(&form, "machine_prices", "xl = 0.72"),
		RepriceInput:    readReprice(&form),
	}
	input.GPUIncludesMachine = form.Bool("gpu_includes_machine")
	return form, input
}

// readOwnPrice returns the saved entry with the form's fields in it, or the zero entry if the form leaves the listed price alone.
// An empty field means what a missing one means to the API. The exception is the billing step, which the API requires.
func readOwnPrice(form *ui.Form, saved, listed pricing.SandboxProvider) pricing.SandboxProvider {
	own := saved
	if form.On("remove_plans") {
		own.Plans = nil
	}
	isFilled := func(name string) bool { return strings.TrimSpace(form.Get(name)) != "" }
	if len(own.Plans) == 0 && !slices.ContainsFunc(ownPriceFields, isFilled) {
		return pricing.SandboxProvider{}
	}

	own.USDPerVCPUHour = form.Number("usd_per_vcpu_hour")
	own.USDPerGiBHour = form.Number("usd_per_gib_hour")
	checkUnitPrice(form, "usd_per_vcpu_hour", own.USDPerVCPUHour, saved.USDPerVCPUHour, own.Plans)
	checkUnitPrice(form, "usd_per_gib_hour", own.USDPerGiBHour, saved.USDPerGiBHour, own.Plans)

	own.BillingIncrementMS = settings.DefaultBillingStep(listed)
	if step := form.Int("billing_increment_ms"); step != nil {
		own.BillingIncrementMS = int64(*step)
	}
	own.MinimumBilledMS = int64(domain.OrZero(form.Int("minimum_billed_ms")))
	own.MinMiBPerVCPU = domain.OrZero(form.Number("min_mib_per_vcpu"))
	own.MaxVCPUs = domain.OrZero(form.Number("max_vcpus"))
	own.DefaultSize = nil
	if isFilled("default_vcpus") || isFilled("default_memory_mib") {
		own.DefaultSize = &pricing.Shape{
			VCPUs:     domain.OrZero(form.Number("default_vcpus")),
			MemoryMiB: int64(domain.OrZero(form.Int("default_memory_mib"))),
		}
	}

	if !reflect.DeepEqual(own, saved) {
		own.AsOf = "" // a changed price is as of today
		own.Source = cmp.Or(own.Source, "your own rate")
	}
	if form.On(settings.ConfirmPriceField) {
		own.AsOf = ""
	}
	return own
}

// checkUnitPrice refuses a price that plans would override, and explains why a missing one is needed.
func checkUnitPrice(form *ui.Form, name string, typed, saved *float64, plans []pricing.Plan) {
	switch {
	case form.Problems.For(name) != "":
	case len(plans) == 0 && typed == nil:
		form.Problems.Add(name, "is required once any field of your own price is filled in; write 0 if it is free")
	case len(plans) > 0 && typed != nil && !reflect.DeepEqual(typed, saved):
		form.Problems.Add(name, "would change nothing, since this rate has fixed plans; remove the plans to use it")
	}
}

func formatPriceList(prices map[string]float64) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		text.WriteString(name + " = " + format.Number(prices[name]) + "\n")
	}
	return text.String()
}

// readPriceList reads a field that has a name and a price on each line. It notes the first bad line as the field's problem.
func readPriceList(form *ui.Form, field, example string) map[string]float64 {
	prices := map[string]float64{}
	for line := range strings.Lines(form.Get(field)) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		name, price := splitPriceLine(line)
		cell := ui.NewForm("price", price)
		dollars := cell.Number("price")
		_, repeated := prices[name]

		quoted := strconv.Quote(domain.Truncate(line, 2*pricing.MaxNameBytes))
		switch {
		case cell.Failed():
			form.Problems.Add(field, "the price in %s %s", quoted, cell.Problems.For("price"))
		case name == "" || dollars == nil:
			form.Problems.Add(field, "the line %s needs a name and a price, as in %s", quoted, example)
		case repeated:
			form.Problems.Add(field, "%q is listed twice", name)
		default:
			prices[name] = *dollars
			continue
		}
		return nil
	}
	return prices
}

// splitPriceLine also takes two cells pasted from a spreadsheet. A space alone does not separate, since names such as
// "RTX 4090" end in a number.
func splitPriceLine(line string) (name, price string) {
	for _, separator := range []string{"=", "\t", ": "} {
		if i := strings.LastIndex(line, separator); i >= 0 {
			return strings.TrimSpace(line[:i]), line[i+len(separator):]
		}
	}
	return line, ""
}

// onFormFields moves a rate's problems to the form's fields, where those are not the API's.
func onFormFields(err error) error {
	var moved domain.FieldErrors
	for _, problem := range domain.FieldErrorsOf(err) {
		gpuType, isGPUPrice := strings.CutPrefix(problem.Field, "gpus.")
		switch {
		case isGPUPrice:
			moved.Add("gpus", "the price of %s %s", gpuType, problem.Message)
		case problem.Field == "default_size":
			moved.Add("default_vcpus", "%s", problem.Message)
			moved.Add("default_memory_mib", "%s", problem.Message)
		default:
			moved = append(moved, problem)
		}
	}
	return cmp.Or(moved.Err(), err)
}
