package pricing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
)

// MaxLabelBytes is GitHub's limit on a runner's label.
const MaxLabelBytes = 256

const (
	gibPerUnit   = 2
	maxMinuteUSD = MaxHourlyUSD / 60
)

// OS is a runner's operating system.
type OS string

// Arch is a runner's processor architecture.
type Arch string

// The operating systems and architectures of runners.
const (
	Linux   OS = "linux"
	MacOS   OS = "macos"
	Windows OS = "windows"

	X64   Arch = "x86_64"
	ARM64 Arch = "arm64"
)

// Systems and Arches list every OS and Arch.
var (
	Systems = []OS{Linux, MacOS, Windows}
	Arches  = []Arch{X64, ARM64}
)

// ParseOS reads an operating system, or adds a problem with field.
func ParseOS(field, text string, problems *domain.FieldErrors) OS {
	return domain.ParseEnum(field, text, Systems, problems)
}

// ParseArch reads an architecture by any of its names, or adds a problem with field.
func ParseArch(field, text string, problems *domain.FieldErrors) Arch {
	switch domain.Normalize(text) {
	case "x64", "amd64":
		return X64
	case "aarch64":
		return ARM64
	}
	return domain.ParseEnum(field, text, Arches, problems)
}

// RunnerProvider is one entry of the runner catalog.
type RunnerProvider struct {
	Listing
	BillingIncrementMS int64 `json:"billing_increment_ms"`
	// USDPerLinuxUnitMinute prices a Linux shape that Runners does not list. A unit is one vCPU with 2 GiB.
	USDPerLinuxUnitMinute *float64 `json:"usd_per_linux_unit_minute,omitempty"`
	Runners               []Runner `json:"runners"`
}

// LinuxPrice returns the dollars a minute of any Linux shape, or nil if the provider has no formula or the shape is absurd.
func (p RunnerProvider) LinuxPrice(vcpus int, memoryGiB float64) *float64 {
	if p.USDPerLinuxUnitMinute == nil {
		return nil
	}
	price := max(float64(vcpus), memoryGiB/gibPerUnit) * *p.USDPerLinuxUnitMinute
	if price > maxMinuteUSD {
		return nil
	}

	// Going through Money drops the floating-point error of the product.
	return new(USD(price).Dollars())
}

// Inheriting fills in what an imported entry does not say from the built-in one, so that a file that was exported by an
// older release does not hide newer facts.
func (p RunnerProvider) Inheriting(listed RunnerProvider) RunnerProvider {
	p.USDPerLinuxUnitMinute = cmp.Or(p.USDPerLinuxUnitMinute, listed.USDPerLinuxUnitMinute)

	docker := map[string]*bool{}
	for _, runner := range listed.Runners {
		docker[domain.Normalize(runner.Label)] = runner.Docker
	}
	p.Runners = slices.Clone(p.Runners)
	for i, runner := range p.Runners {
		p.Runners[i].Docker = cmp.Or(runner.Docker, docker[domain.Normalize(runner.Label)])
	}
	return p
}

// Runner is one label of a catalog, and the machine behind it.
type Runner struct {
	Label           string   `json:"label"`
	OS              OS       `json:"os"`
	Arch            Arch     `json:"arch"`
	Image           *string  `json:"image"`
	VCPUs           int      `json:"vcpus"`
	MemoryGiB       *float64 `json:"memory_gib"`
	GPU             bool     `json:"gpu,omitempty"`
	USDPerMinute    *float64 `json:"usd_per_minute"`     // nil if it is not published
	Floating        bool     `json:"floating,omitempty"` // its image changes over time
	FreeOnPublic    bool     `json:"free_on_public,omitempty"`
	PublicVCPUs     int      `json:"public_vcpus,omitempty"`
	PublicMemoryGiB float64  `json:"public_memory_gib,omitempty"`
	OptIn           bool     `json:"opt_in,omitempty"` // used only once an admin allows it
	Docker          *bool    `json:"docker,omitempty"`
	Retired         bool     `json:"retired,omitempty"`
	AliasFor        string   `json:"alias_for,omitempty"`
}

// Check normalizes the runner's names, and adds what is wrong with it to problems, with prefix before each field.
func (r *Runner) Check(prefix string, problems *domain.FieldErrors) {
	r.Label = strings.TrimSpace(r.Label)
	if !domain.IsName(r.Label, MaxLabelBytes) {
		problems.Add(prefix+"label", "must be 1 to %d bytes of text", MaxLabelBytes)
	}
	r.AliasFor = strings.TrimSpace(r.AliasFor)
	r.OS = ParseOS(prefix+"os", string(r.OS), problems)
	r.Arch = ParseArch(prefix+"arch", string(r.Arch), problems)
	if r.Image != nil {
		r.Image = new(domain.Normalize(domain.Truncate(*r.Image, MaxNameBytes)))
	}
	checkRange(prefix+"vcpus", r.VCPUs, 1, MaxVCPUs, problems)
	checkRange(prefix+"public_vcpus", r.PublicVCPUs, 0, MaxVCPUs, problems)
	checkRange(prefix+"public_memory_gib", r.PublicMemoryGiB, 0, MaxMemoryMiB/1024, problems)
	if r.MemoryGiB != nil {
		checkRange(prefix+"memory_gib", *r.MemoryGiB, 0, MaxMemoryMiB/1024, problems)
	}
	if r.USDPerMinute != nil {
		checkRange(prefix+"usd_per_minute", *r.USDPerMinute, 0, maxMinuteUSD, problems)
	}
}

// Check normalizes the entry's names and dates, and adds what is wrong with it to problems.
func (p *RunnerProvider) Check(today time.Time, problems *domain.FieldErrors) {
	p.check(today, problems)
	checkRange("billing_increment_ms", p.BillingIncrementMS, 1, maxBillingMS, problems)
	if p.USDPerLinuxUnitMinute != nil {
		checkRange("usd_per_linux_unit_minute", *p.USDPerLinuxUnitMinute, 0, maxMinuteUSD, problems)
	}

	isAlias := map[string]bool{}
	for i := range p.Runners {
		runner := &p.Runners[i]
		runner.Check(fmt.Sprintf("runners[%d].", i), problems)
		if _, repeated := isAlias[domain.Normalize(runner.Label)]; repeated {
			problems.Add(fmt.Sprintf("runners[%d].label", i), "%q is listed twice", runner.Label)
		}
		isAlias[domain.Normalize(runner.Label)] = runner.AliasFor != ""
	}
	for i, runner := range p.Runners {
		alias, listed := isAlias[domain.Normalize(runner.AliasFor)]
		if runner.AliasFor != "" && (alias || !listed) {
			problems.Add(fmt.Sprintf("runners[%d].alias_for", i), "must be another of this provider's labels, and not an alias itself")
		}
	}
}
