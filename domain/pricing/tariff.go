package pricing

import (
	"time"

	"autopilot/domain"
)

// Tariff is what one organization pays a sandbox provider: an entry of the book, under the organization's own rate.
// The zero Tariff prices nothing. A repricing stores one as JSON.
type Tariff struct {
	SandboxProvider
	DiscountPercent float64 `json:"-"` // stored in a column of its own
	// CPUBusyPercent is how busy the CPU is expected to be, where it is billed only while busy. Nil stands for 100.
	CPUBusyPercent *float64 `json:"cpu_busy_percent,omitempty"`
	// MachinePrices gives dollars an hour for machines, by name, that the rest of the tariff cannot price.
	MachinePrices map[string]float64 `json:"machine_prices,omitempty"`
	OwnRate       bool               `json:"own_rate,omitempty"`
}

// Terms returns how a machine is billed, or nil if it has no price.
func (t Tariff) Terms(shape Shape, gpu GPU) *Terms {
	var gpuDollars float64
	if gpu.Count > 0 {
		each, ok := t.GPUs.Of(gpu.Type)
		if !ok {
			return nil
		}
		gpuDollars = each * float64(gpu.Count)
		if t.GPUIncludesMachine {
			return t.flatTerms(t.discounted(gpuDollars))
		}
	}

	cpuDollars, otherDollars, ok := t.listPrice(shape)
	if !ok {
		return nil
	}
	otherDollars += gpuDollars
	terms := t.flatTerms(t.discounted(cpuDollars + otherDollars))
	if terms == nil || cpuDollars == 0 || !domain.OrZero(t.ActiveCPU) {
		return terms
	}

	terms.IdleHourly = PerHour(t.discounted(otherDollars))
	terms.BusyCPUHourly = PerHour(t.discounted(*t.USDPerVCPUHour))
	if t.CPUBusyPercent == nil {
		terms.AssumesFullCPU = terms.BusyCPUHourly > 0
	} else {
		terms.Hourly = PerHour(t.discounted(cpuDollars*(*t.CPUBusyPercent)/100 + otherDollars))
	}
	return terms
}

// MachineTerms returns the terms of a machine in MachinePrices, or nil. Such a price is what is paid, so it takes no discount.
func (t Tariff) MachineTerms(name string) *Terms {
	dollars, ok := t.MachinePrices[domain.Normalize(name)]
	if !ok {
		return nil
	}
	return t.flatTerms(dollars)
}

func (t Tariff) discounted(dollars float64) float64 {
	return dollars * (100 - t.DiscountPercent) / 100
}

func (t Tariff) flatTerms(dollars float64) *Terms {
	if dollars > MaxHourlyUSD {
		return nil
	}
	terms := &Terms{
		Hourly:    PerHour(dollars),
		Increment: time.Duration(t.BillingIncrementMS) * time.Millisecond,
		Minimum:   time.Duration(t.MinimumBilledMS) * time.Millisecond,
		OwnRate:   t.OwnRate,
	}
	if terms.Increment == 0 {
		terms.Increment = time.Second // the provider has no entry, only prices for single machines
	}
	return terms
}

// listPrice returns dollars an hour for a shape's CPU, fully busy, and for the rest. A plan's price is all in the rest.
func (p SandboxProvider) listPrice(shape Shape) (cpu, rest float64, ok bool) {
	if !shape.Valid() || p.MaxVCPUs > 0 && shape.VCPUs > p.MaxVCPUs {
		return 0, 0, false
	}
	for _, plan := range p.Plans {
		if plan.Holds(shape) && (!ok || *plan.USDPerHour < rest) {
			rest = *plan.USDPerHour
			ok = true
		}
	}
	if len(p.Plans) > 0 || p.USDPerVCPUHour == nil {
		return 0, rest, ok
	}
	gib := max(float64(shape.MemoryMiB), shape.VCPUs*p.MinMiBPerVCPU) / 1024
	return shape.VCPUs * (*p.USDPerVCPUHour), gib * (*p.USDPerGiBHour), true
}
