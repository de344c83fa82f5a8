package sandbox

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Dated is the date of one provider's figures.
type Dated struct {
	Provider string
	AsOf     string
}

// OldPrices lists the figures in use that are over pricing.MaxAgeDays old.
type OldPrices struct {
	Listed     []Dated
	Own        []Dated
	Runners    []Dated
	Benchmarks []Dated
}

// IsZero reports whether nothing is old.
func (o OldPrices) IsZero() bool {
	return len(o.Listed)+len(o.Own)+len(o.Runners)+len(o.Benchmarks) == 0
}

// Old returns the prices and benchmarks that are old by today.
func (p Prices) Old(today time.Time) (old OldPrices) {
	add := func(list *[]Dated, provider, asOf string) {
		if pricing.IsOld(asOf, today) {
			*list = append(*list, Dated{Provider: provider, AsOf: asOf})
		}
	}
	for _, provider := range p.Providers() {
		listed := p.Book.Sandbox(provider)
		own := domain.OrZero(p.Rate(provider)).SandboxProvider
		if own != nil {
			add(&old.Own, provider, own.AsOf)
		}
		// An own price replaces the listed one for CPU and memory only.
		if own == nil || len(listed.GPUs) > 0 {
			add(&old.Listed, provider, listed.AsOf)
		}
		add(&old.Benchmarks, provider, p.For(provider).BenchmarkAsOf)
	}
	for _, provider := range p.Book.RunnerProviders {
		if !provider.IsClosed() {
			add(&old.Runners, provider.Name, provider.AsOf)
		}
	}
	return old
}
