package pricing

import (
	"cmp"
	"fmt"
	"time"

	"autopilot/domain"
)

// The bounds of what can be priced. They keep every sum far inside an int64.
const (
	MaxNameBytes = 64
	maxVCPUs     = 1024
	maxMemoryMiB = 16 << 20
	maxUnitUSD   = 1000
	maxHourlyUSD = 10_000
	maxBillingMS = 24 * 60 * 60 * 1000
	maxTextBytes = 1000
)

// Shape is a machine's CPU and memory.
type Shape struct {
	VCPUs     float64 `json:"vcpus"`
	MemoryMiB int64   `json:"memory_mib"`
}

// Valid reports whether a machine could have this shape.
func (s Shape) Valid() bool {
	return s.VCPUs > 0 && s.VCPUs <= maxVCPUs && s.MemoryMiB > 0 && s.MemoryMiB <= maxMemoryMiB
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
	DiscountPercent float64 `json:"-"` // set from an organization's rates, never from a book
}

// Terms returns how a shape is billed, or nil if it has no price. The zero SandboxProvider prices nothing.
func (p SandboxProvider) Terms(shape Shape) *Terms {
	dollars, ok := p.listPrice(shape)
	if !ok || dollars > maxHourlyUSD {
		return nil
	}
	return &Terms{
		Hourly:    PerHour(dollars * (100 - p.DiscountPercent) / 100),
		Increment: time.Duration(p.BillingIncrementMS) * time.Millisecond,
		Minimum:   time.Duration(p.MinimumBilledMS) * time.Millisecond,
	}
}

func (p SandboxProvider) listPrice(shape Shape) (dollars float64, ok bool) {
	if !shape.Valid() || p.MaxVCPUs > 0 && shape.VCPUs > p.MaxVCPUs {
		return 0, false
	}
	for _, plan := range p.Plans {
		if plan.VCPUs >= shape.VCPUs && plan.MemoryMiB >= shape.MemoryMiB && (!ok || *plan.USDPerHour < dollars) {
			dollars = *plan.USDPerHour
			ok = true
		}
	}
	if len(p.Plans) > 0 || p.USDPerVCPUHour == nil {
		return dollars, ok
	}
	gib := max(float64(shape.MemoryMiB), shape.VCPUs*p.MinMiBPerVCPU) / 1024
	return shape.VCPUs*(*p.USDPerVCPUHour) + gib*(*p.USDPerGiBHour), true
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
		checkPrice(fmt.Sprintf("plans[%d].usd_per_hour", i), plan.USDPerHour, maxHourlyUSD, problems)
	}
	checkRange("min_mib_per_vcpu", p.MinMiBPerVCPU, 0, maxMemoryMiB, problems)
	checkRange("max_vcpus", p.MaxVCPUs, 0, maxVCPUs, problems)
	checkRange("billing_increment_ms", p.BillingIncrementMS, 1, maxBillingMS, problems)
	checkRange("minimum_billed_ms", p.MinimumBilledMS, 0, maxBillingMS, problems)
	if p.DefaultSize != nil {
		checkShape("default_size", *p.DefaultSize, problems)
	}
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
		problems.Add(field, "needs vcpus above 0 and at most %d, and memory_mib from 1 to %d", maxVCPUs, maxMemoryMiB)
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
