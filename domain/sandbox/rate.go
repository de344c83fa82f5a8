package sandbox

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	maxMachinePrices    = 200
	maxMachineNameBytes = 3 * pricing.MaxNameBytes
)

// Rate is what an organization pays a provider, where that is not the list price. It is stored as JSON.
type Rate struct {
	Provider        string  `json:"provider"`
	DiscountPercent float64 `json:"discount_percent"`
	// CPUBusyPercent is how busy the CPU usually is, for a provider that bills it only while busy.
	CPUBusyPercent *float64 `json:"cpu_busy_percent,omitempty"`
	// GPUs are added to the listed ones, or replace those of the same type.
	GPUs               pricing.GPUPrices `json:"gpus,omitempty"`
	GPUIncludesMachine *bool             `json:"gpu_includes_machine,omitempty"`
	// MachinePrices gives dollars an hour, by Machine.Name, for machines that would otherwise be unpriced.
	// Routing does not use them: that a machine once ran somewhere does not show that a create can ask for it.
	MachinePrices map[string]float64 `json:"machine_prices,omitempty"`

	// SandboxProvider is the organization's own price for CPU and memory, or nil if it pays the listed one.
	*pricing.SandboxProvider
}

// over lays the rate over the listed tariff.
func (r Rate) over(tariff pricing.Tariff) pricing.Tariff {
	if r.SandboxProvider != nil {
		// Paying a different price changes nothing else about a provider.
		listed := tariff.SandboxProvider
		own := r.Inheriting(listed)
		own.DefaultSize = cmp.Or(own.DefaultSize, listed.DefaultSize)
		own.StartTimeMS = cmp.Or(own.StartTimeMS, listed.StartTimeMS)
		own.SuccessRate = cmp.Or(own.SuccessRate, listed.SuccessRate)
		own.BenchmarkAsOf = cmp.Or(own.BenchmarkAsOf, listed.BenchmarkAsOf)
		tariff.SandboxProvider = own
	}
	tariff.GPUs = tariff.GPUs.With(r.GPUs)
	tariff.GPUIncludesMachine = *cmp.Or(r.GPUIncludesMachine, &tariff.GPUIncludesMachine)
	tariff.DiscountPercent = r.DiscountPercent
	tariff.CPUBusyPercent = cmp.Or(r.CPUBusyPercent, tariff.CPUBusyPercent)
	tariff.MachinePrices = r.MachinePrices
	tariff.OwnRate = true
	return tariff
}

// RateInput is a Rate as an admin gives it.
type RateInput struct {
	Provider           string            `json:"provider"`
	DiscountPercent    *float64          `json:"discount_percent"`
	CPUBusyPercent     *float64          `json:"cpu_busy_percent"`
	GPUs               pricing.GPUPrices `json:"gpus"`
	GPUIncludesMachine *bool             `json:"gpu_includes_machine"`
	MachinePrices      pricing.PriceList `json:"machine_prices"`
	pricing.SandboxProvider

	RepriceInput
}

// Parse returns the rate, and adds what is wrong with it to problems.
func (in RateInput) Parse(book *pricing.Book, today time.Time, problems *domain.FieldErrors) Rate {
	rate := Rate{
		Provider:           cmp.Or(domain.Normalize(in.Provider), domain.Normalize(in.Name)),
		DiscountPercent:    domain.OrZero(in.DiscountPercent),
		CPUBusyPercent:     in.CPUBusyPercent,
		GPUs:               in.GPUs,
		GPUIncludesMachine: in.GPUIncludesMachine,
		MachinePrices:      parseMachinePrices(in.MachinePrices, problems),
	}
	checkProvider(rate.Provider, problems)
	if problems.For("provider") != "" {
		rate.Provider = "?" // so that the other fields are checked too, and the name is not blamed twice
	} else if in.Name != "" && domain.Normalize(in.Name) != rate.Provider {
		problems.Add("name", "must be the same as provider, or left out")
	}
	checkPercent("discount_percent", in.DiscountPercent, problems)
	checkPercent("cpu_busy_percent", in.CPUBusyPercent, problems)
	in.GPUs.Check(problems)

	listed := book.Sandbox(rate.Provider)
	own := in.SandboxProvider
	own.Name = ""
	pricesSomething := len(in.GPUs)+len(in.MachinePrices) > 0
	switch {
	case !reflect.ValueOf(own).IsZero():
		own.Name = rate.Provider
		own.DisplayName = cmp.Or(own.DisplayName, listed.DisplayName)
		own.Check(today, problems)
		rate.SandboxProvider = &own
	case pricesSomething:
	case in.DiscountPercent == nil && in.CPUBusyPercent == nil:
		problems.Add("discount_percent", "is required, unless you give prices of your own or how busy the CPU is")
	case listed.Name == "" && problems.For("provider") == "":
		problems.Add("provider", "%q has no list price to discount; give its prices instead", rate.Provider)
	}

	if in.CPUBusyPercent != nil && !domain.OrZero(cmp.Or(own.ActiveCPU, listed.ActiveCPU)) {
		problems.Add("cpu_busy_percent", "would change nothing, since %s bills CPU whether or not it is busy", rate.Provider)
	}
	return rate
}

func checkPercent(field string, percent *float64, problems *domain.FieldErrors) {
	if percent == nil {
		return
	}
	if inRange := *percent >= 0 && *percent <= 100; !inRange {
		problems.Add(field, "must be from 0 to 100")
	}
}

func parseMachinePrices(given map[string]float64, problems *domain.FieldErrors) map[string]float64 {
	if len(given) > maxMachinePrices {
		problems.Add("machine_prices", "must list at most %d machines", maxMachinePrices)
		return nil
	}
	var prices map[string]float64
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := domain.Normalize(name)
		_, repeated := prices[key]
		inRange := given[name] >= 0 && given[name] <= pricing.MaxHourlyUSD
		switch {
		case key == "" || len(key) > maxMachineNameBytes || !domain.IsValidText(key):
			problems.Add("machine_prices", "a machine's name must be 1 to %d bytes of text", maxMachineNameBytes)
		case repeated:
			problems.Add("machine_prices", "%q is listed twice", key)
		case !inRange:
			problems.Add("machine_prices", "the price of %q must be from 0 to %d dollars an hour", key, pricing.MaxHourlyUSD)
		case prices == nil:
			prices = map[string]float64{key: given[name]}
		default:
			prices[key] = given[name]
		}
	}
	return prices
}
