package pricing

import (
	"cmp"
	"fmt"
	"time"

	"autopilot/domain"
)

// Shape is a machine's CPU and memory.
type Shape struct {
	VCPUs     float64 `json:"vcpus"`
	MemoryMiB int64   `json:"memory_mib"`
}

// Valid reports whether a machine could have this shape.
func (s Shape) Valid() bool {
	return s.VCPUs > 0 && s.VCPUs <= MaxVCPUs && s.MemoryMiB > 0 && s.MemoryMiB <= MaxMemoryMiB
}

// Holds reports whether s has at least the CPU and memory of other.
func (s Shape) Holds(other Shape) bool {
	return s.VCPUs >= other.VCPUs && s.MemoryMiB >= other.MemoryMiB
}

// Plan is a shape that a provider sells at a fixed price.
type Plan struct {
	Name string `json:"name"`
	Shape
	USDPerHour *float64 `json:"usd_per_hour"`
}

// Benchmark is how a provider starts sandboxes. Either figure may be unknown.
type Benchmark struct {
	StartTimeMS   *float64 `json:"start_time_ms,omitempty"`
	SuccessRate   *float64 `json:"success_rate,omitempty"`
	BenchmarkAsOf string   `json:"benchmark_as_of,omitempty"`
}

// Listing names a provider and says where its prices come from.
type Listing struct {
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`
	AsOf        string `json:"as_of"`
	Source      string `json:"source,omitempty"`
	Note        string `json:"note,omitempty"`
}

// SandboxProvider is one entry of the sandbox price book. It has either plans or the two unit prices.
type SandboxProvider struct {
	Listing
	USDPerVCPUHour     *float64 `json:"usd_per_vcpu_hour,omitempty"`
	USDPerGiBHour      *float64 `json:"usd_per_gib_hour,omitempty"`
	MinMiBPerVCPU      float64  `json:"min_mib_per_vcpu,omitempty"`
	MaxVCPUs           float64  `json:"max_vcpus,omitempty"`
	Plans              []Plan   `json:"plans,omitempty"`
	BillingIncrementMS int64    `json:"billing_increment_ms"`
	MinimumBilledMS    int64    `json:"minimum_billed_ms"`
	DefaultSize        *Shape   `json:"default_size,omitempty"`
	Benchmark

	GPUs GPUPrices `json:"gpus,omitempty"`
	// GPUIncludesMachine means that a GPU's price covers the CPU and memory too.
	GPUIncludesMachine bool   `json:"gpu_includes_machine,omitempty"`
	GPUSource          string `json:"gpu_source,omitempty"`
	// ActiveCPU means that CPU is billed only while it is busy.
	ActiveCPU *bool `json:"active_cpu,omitempty"`
	// LargestSize is the largest machine that a create can ask for, if there is a known limit.
	// It is zero where the size belongs to a template, and cannot be asked for at all.
	LargestSize *Shape `json:"largest_size,omitempty"`
}

// Inheriting returns p with what it does not say about GPUs, CPU billing and sizes taken from listed.
// An entry that only changes a price should not make GPUs unpriced or idle CPU billed.
func (p SandboxProvider) Inheriting(listed SandboxProvider) SandboxProvider {
	if p.GPUs == nil {
		p.GPUs = listed.GPUs
		p.GPUIncludesMachine = listed.GPUIncludesMachine
		p.GPUSource = listed.GPUSource
	}
	p.ActiveCPU = cmp.Or(p.ActiveCPU, listed.ActiveCPU)
	p.LargestSize = cmp.Or(p.LargestSize, listed.LargestSize)
	return p
}

// CanCreate reports whether a create can ask the provider for a shape, as far as is known.
func (p SandboxProvider) CanCreate(shape Shape) bool {
	return p.LargestSize == nil || p.LargestSize.Holds(shape)
}

// Check normalizes the entry's names and dates, and adds what is wrong with it to problems. Without a date it is as of today.
func (p *SandboxProvider) Check(today time.Time, problems *domain.FieldErrors) {
	p.check(today, problems)
	if len(p.Plans) == 0 {
		checkPrice("usd_per_vcpu_hour", p.USDPerVCPUHour, maxUnitUSD, problems)
		checkPrice("usd_per_gib_hour", p.USDPerGiBHour, maxUnitUSD, problems)
	}
	for i, plan := range p.Plans {
		checkShape(fmt.Sprintf("plans[%d]", i), plan.Shape, problems)
		checkPrice(fmt.Sprintf("plans[%d].usd_per_hour", i), plan.USDPerHour, MaxHourlyUSD, problems)
	}
	checkRange("min_mib_per_vcpu", p.MinMiBPerVCPU, 0, MaxMemoryMiB, problems)
	checkRange("max_vcpus", p.MaxVCPUs, 0, MaxVCPUs, problems)
	checkRange("billing_increment_ms", p.BillingIncrementMS, 1, maxBillingMS, problems)
	checkRange("minimum_billed_ms", p.MinimumBilledMS, 0, maxBillingMS, problems)
	if p.DefaultSize != nil {
		checkShape("default_size", *p.DefaultSize, problems)
	}
	if p.LargestSize != nil && *p.LargestSize != (Shape{}) {
		checkShape("largest_size", *p.LargestSize, problems)
	}
	p.GPUs.Check(problems)
	p.GPUSource = domain.Truncate(p.GPUSource, maxTextBytes)
	if p.StartTimeMS != nil {
		checkRange("start_time_ms", *p.StartTimeMS, 0, maxBillingMS, problems)
	}
	if p.SuccessRate != nil {
		checkRange("success_rate", *p.SuccessRate, 0, 1, problems)
	}
	p.BenchmarkAsOf = checkDate("benchmark_as_of", p.BenchmarkAsOf, problems)
}

func (l *Listing) check(today time.Time, problems *domain.FieldErrors) {
	l.Name = domain.Normalize(l.Name)
	if !domain.IsName(l.Name, MaxNameBytes) {
		problems.Add("name", "must be 1 to %d bytes of text", MaxNameBytes)
	}
	l.DisplayName = cmp.Or(domain.Truncate(l.DisplayName, MaxNameBytes), l.Name)
	l.Source = domain.Truncate(l.Source, maxTextBytes)
	l.Note = domain.Truncate(l.Note, maxTextBytes)
	l.AsOf = cmp.Or(checkDate("as_of", l.AsOf, problems), today.Format(time.DateOnly))
}

func checkDate(field, text string, problems *domain.FieldErrors) string {
	if text == "" {
		return ""
	}
	day, _, err := domain.ParseTimeIn(text, time.UTC)
	if err != nil {
		problems.Add(field, "%v", err)
	}
	return day.Format(time.DateOnly)
}

func checkShape(field string, shape Shape, problems *domain.FieldErrors) {
	if !shape.Valid() {
		problems.Add(field, "needs more than 0 and at most %d vCPUs, and from 1 to %d MiB of memory", MaxVCPUs, MaxMemoryMiB)
	}
}

func checkPrice(field string, dollars *float64, maximum int64, problems *domain.FieldErrors) {
	if dollars == nil {
		problems.Add(field, "is required; write 0 if it is free")
		return
	}
	checkRange(field, *dollars, 0, maximum, problems)
}

func checkRange[N int | int64 | float64](field string, value N, minimum, maximum int64, problems *domain.FieldErrors) {
	inRange := value >= N(minimum) && value <= N(maximum) // false for NaN
	if !inRange {
		problems.Add(field, "must be from %d to %d", minimum, maximum)
	}
}
