package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// UnpricedCause is why a run has no price.
type UnpricedCause string

// The causes, from the most general to the most particular.
const (
	UnknownProvider UnpricedCause = "unknown_provider"
	UnknownGPU      UnpricedCause = "unknown_gpu"
	NoGPUType       UnpricedCause = "no_gpu_type"
	NoSize          UnpricedCause = "no_size"
	UnreadableSize  UnpricedCause = "unreadable_size"
	UnknownSize     UnpricedCause = "unknown_size"
	SizeNotSold     UnpricedCause = "size_not_sold"
	// CostTooHigh means that the machine has a price, at which the run would cost more than pricing.MaxCost.
	CostTooHigh UnpricedCause = "cost_too_high"
	// PricedSince means that the machine has a price today, which a repricing would apply.
	PricedSince UnpricedCause = "priced_since"
)

// UnpricedReason is a cause, and the same in a sentence.
type UnpricedReason struct {
	Cause   UnpricedCause
	Message string
}

// WhyUnpriced explains a run that has no price, by today's prices.
func (p Prices) WhyUnpriced(provider string, m Machine, length time.Duration, activeCPU *time.Duration) UnpricedReason {
	tariff := p.For(provider)
	name := cmp.Or(tariff.DisplayName, provider)
	because := func(cause UnpricedCause, format string, args ...any) UnpricedReason {
		return UnpricedReason{Cause: cause, Message: fmt.Sprintf(format, args...)}
	}

	m, terms := m.pricedAt(tariff)
	_, gpuHasPrice := tariff.GPUs.Of(m.GPU.Type)
	switch {
	case terms != nil && *(Run{ActiveCPU: activeCPU}).cost(terms, length) > pricing.MaxCost:
		return because(CostTooHigh, "It would cost more than $10 million, the limit for one run. Check its size, its times and the rate.")
	case terms != nil:
		return because(PricedSince, "It had no price when it was recorded, but has one now.")
	case tariff.Name == "":
		return because(UnknownProvider, "There are no prices for %s.", name)
	case m.GPU.Count > 0 && m.GPU.Type == "":
		return because(NoGPUType, "Its GPU was reported with no type, or with a type or count that could not be read.")
	case m.GPU.Count > 0 && !gpuHasPrice:
		return because(UnknownGPU, "There is no price for %s GPUs on %s.", m.GPU.Type, name)
	case m.Unsized && !m.Size.Valid():
		return because(NoSize, "It was reported with no size, and %s has no default size.", name)
	case m.Size == Size{}:
		return because(UnreadableSize, "Its size could not be read.")
	case !m.Size.Valid():
		return because(UnknownSize, "%q is not one of the standard sizes, xs to 2xl.", m.Size.Class)
	default:
		return because(SizeNotSold, "%s lists no price for a machine of %s.", name, Size{Shape: m.Size.Shape})
	}
}

// UnpricedMachine is the unpriced runs of one machine on one provider.
type UnpricedMachine struct {
	Provider string
	Machine
	Runs         int64
	FirstStarted time.Time
	LastStarted  time.Time
	// ShortestRun and LeastActiveCPU tell whether any of the runs could be priced.
	ShortestRun    time.Duration
	LeastActiveCPU *time.Duration
	Reason         UnpricedReason
}

// Unpriced lists every machine that has unpriced runs, whenever they ran, those with the most runs first.
func (s *Service) Unpriced(ctx context.Context, caller account.Caller) ([]UnpricedMachine, error) {
	prices, err := s.Prices(ctx, caller)
	if err != nil {
		return nil, err
	}
	machines, err := s.store.UnpricedMachines(ctx, caller.Org.ID, domain.MaxLimit)
	for i, m := range machines {
		machines[i].Reason = prices.WhyUnpriced(m.Provider, m.Machine, m.ShortestRun, m.LeastActiveCPU)
	}
	return machines, err
}
