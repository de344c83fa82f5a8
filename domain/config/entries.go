package config

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// The types of this file are the entries of a document. Their fields have the names that the API uses, and a zero field is
// not set. Files live in people's repositories, so a released name is never changed.

// Config is all of an organization's settings. Each list is in order of name.
type Config struct {
	Sandboxes    SandboxSettings
	Rates        []Rate
	Runners      []Runner
	Providers    []Provider
	Organization LevelValues
	Levels       []Level
	Budgets      []Budget
}

// SandboxSettings is how sandboxes are routed.
type SandboxSettings struct {
	Enabled         *bool   `json:"enabled"`
	Policy          *string `json:"policy"`
	OwnMeasurements *bool   `json:"own_measurements"`
}

func newSandboxSettings(s sandbox.Settings) SandboxSettings {
	return SandboxSettings{Enabled: &s.Enabled, Policy: new(string(s.Policy)), OwnMeasurements: &s.OwnMeasurements}
}

// Rate is what the organization pays a sandbox provider.
type Rate struct {
	Provider           string            `json:"provider"`
	DiscountPercent    *float64          `json:"discount_percent"`
	CPUBusyPercent     *float64          `json:"cpu_busy_percent"`
	DisplayName        string            `json:"display_name"`
	AsOf               string            `json:"as_of"`
	Source             string            `json:"source"`
	Note               string            `json:"note"`
	USDPerVCPUHour     *float64          `json:"usd_per_vcpu_hour"`
	USDPerGiBHour      *float64          `json:"usd_per_gib_hour"`
	MinMiBPerVCPU      float64           `json:"min_mib_per_vcpu"`
	MaxVCPUs           float64           `json:"max_vcpus"`
	Plans              []pricing.Plan    `json:"plans"`
	BillingIncrementMS int64             `json:"billing_increment_ms"`
	MinimumBilledMS    int64             `json:"minimum_billed_ms"`
	DefaultSize        *pricing.Shape    `json:"default_size"`
	LargestSize        *pricing.Shape    `json:"largest_size"`
	ActiveCPU          *bool             `json:"active_cpu"`
	StartTimeMS        *float64          `json:"start_time_ms"`
	SuccessRate        *float64          `json:"success_rate"`
	BenchmarkAsOf      string            `json:"benchmark_as_of"`
	GPUs               pricing.GPUPrices `json:"gpus"`
	GPUIncludesMachine *bool             `json:"gpu_includes_machine"`
	GPUSource          string            `json:"gpu_source"`
	MachinePrices      pricing.PriceList `json:"machine_prices"`
}

func newRate(r sandbox.Rate) Rate {
	own := domain.OrZero(r.SandboxProvider)
	return Rate{
		Provider:           r.Provider,
		DiscountPercent:    &r.DiscountPercent,
		CPUBusyPercent:     r.CPUBusyPercent,
		DisplayName:        own.DisplayName,
		AsOf:               own.AsOf,
		Source:             own.Source,
		Note:               own.Note,
		USDPerVCPUHour:     own.USDPerVCPUHour,
		USDPerGiBHour:      own.USDPerGiBHour,
		MinMiBPerVCPU:      own.MinMiBPerVCPU,
		MaxVCPUs:           own.MaxVCPUs,
		Plans:              own.Plans,
		BillingIncrementMS: own.BillingIncrementMS,
		MinimumBilledMS:    own.MinimumBilledMS,
		DefaultSize:        own.DefaultSize,
		LargestSize:        own.LargestSize,
		ActiveCPU:          own.ActiveCPU,
		StartTimeMS:        own.StartTimeMS,
		SuccessRate:        own.SuccessRate,
		BenchmarkAsOf:      own.BenchmarkAsOf,
		GPUs:               r.GPUs,
		GPUIncludesMachine: r.GPUIncludesMachine,
		GPUSource:          own.GPUSource,
		MachinePrices:      r.MachinePrices,
	}
}

func (r Rate) input() sandbox.RateInput {
	if len(r.Plans) == 0 {
		r.Plans = nil // an empty list is no price of the organization's own
	}
	return sandbox.RateInput{
		Provider:           r.Provider,
		DiscountPercent:    r.DiscountPercent,
		CPUBusyPercent:     r.CPUBusyPercent,
		GPUs:               r.GPUs,
		GPUIncludesMachine: r.GPUIncludesMachine,
		MachinePrices:      r.MachinePrices,
		SandboxProvider: pricing.SandboxProvider{
			Listing:            pricing.Listing{DisplayName: r.DisplayName, AsOf: r.AsOf, Source: r.Source, Note: r.Note},
			USDPerVCPUHour:     r.USDPerVCPUHour,
			USDPerGiBHour:      r.USDPerGiBHour,
			MinMiBPerVCPU:      r.MinMiBPerVCPU,
			MaxVCPUs:           r.MaxVCPUs,
			Plans:              r.Plans,
			BillingIncrementMS: r.BillingIncrementMS,
			MinimumBilledMS:    r.MinimumBilledMS,
			DefaultSize:        r.DefaultSize,
			LargestSize:        r.LargestSize,
			ActiveCPU:          r.ActiveCPU,
			Benchmark:          pricing.Benchmark{StartTimeMS: r.StartTimeMS, SuccessRate: r.SuccessRate, BenchmarkAsOf: r.BenchmarkAsOf},
			GPUSource:          r.GPUSource,
		},
	}
}

// Runner is an own CI runner.
type Runner struct {
	Label        string   `json:"label"`
	Group        bool     `json:"group"`
	Provider     string   `json:"provider"`
	OS           string   `json:"os"`
	Arch         string   `json:"arch"`
	Image        string   `json:"image"`
	VCPUs        int      `json:"vcpus"`
	MemoryGiB    float64  `json:"memory_gib"`
	GPU          bool     `json:"gpu"`
	USDPerMinute *float64 `json:"usd_per_minute"`
	FromGitHub   bool     `json:"from_github"`
}

func newRunner(r runners.OwnRunner) Runner {
	return Runner{
		Label:        r.Label,
		Group:        r.Group,
		Provider:     r.Provider,
		OS:           string(r.OS),
		Arch:         string(r.Arch),
		Image:        r.Image,
		VCPUs:        r.VCPUs,
		MemoryGiB:    r.MemoryGiB,
		GPU:          r.GPU,
		USDPerMinute: &r.USDPerMinute,
		FromGitHub:   r.FromGitHub,
	}
}

func (r Runner) input() runners.OwnRunnerInput {
	return runners.OwnRunnerInput{
		Label:        r.Label,
		Group:        r.Group,
		Provider:     r.Provider,
		OS:           r.OS,
		Arch:         r.Arch,
		Image:        r.Image,
		VCPUs:        r.VCPUs,
		MemoryGiB:    r.MemoryGiB,
		GPU:          r.GPU,
		USDPerMinute: r.USDPerMinute,
	}
}

// Provider is a CI provider's limits and switches. It converts to a settings.ProviderInput.
type Provider struct {
	Provider      string   `json:"provider"`
	MaxConcurrent *int64   `json:"max_concurrent"`
	MaxPerHour    *int64   `json:"max_per_hour"`
	DailyCap      *float64 `json:"daily_spend_cap"`
	MonthlyCap    *float64 `json:"monthly_spend_cap"`
	AllowSecrets  *bool    `json:"allow_secrets"`
	Connected     *bool    `json:"connected"`
	Premium       *bool    `json:"premium"`
}

func newProvider(name string, s settings.ProviderSettings) Provider {
	return Provider{
		Provider:      name,
		MaxConcurrent: s.MaxConcurrent,
		MaxPerHour:    s.MaxPerHour,
		DailyCap:      dollars(s.DailyCap),
		MonthlyCap:    dollars(s.MonthlyCap),
		AllowSecrets:  new(!s.NoSecrets),
		Connected:     &s.Connected,
		Premium:       s.Premium,
	}
}

// dollars loses nothing: a limit was given as a float, and this is the nearest float to it, so it rounds to the same Money.
func dollars(amount *pricing.Money) *float64 {
	if amount == nil {
		return nil
	}
	return new(amount.Dollars())
}

// LevelValues is what any CI level can set.
type LevelValues struct {
	Enabled          *bool             `json:"enabled"`
	Policy           string            `json:"policy"`
	RolloutPercent   *int              `json:"rollout_percent"`
	PausedUntil      string            `json:"paused_until"`
	Release          *bool             `json:"release"`
	Rescue           *bool             `json:"rescue"`
	AllowedProviders []string          `json:"allowed_providers"`
	AllowedOS        []string          `json:"allowed_os"`
	AllowedArch      []string          `json:"allowed_arch"`
	MaxCores         *int              `json:"max_cores"`
	AllowGPU         *bool             `json:"allow_gpu"`
	Labels           map[string]string `json:"labels"` // allowed or blocked
}

// Level is a repository or a workflow.
type Level struct {
	Repository   string `json:"repository"`
	WorkflowPath string `json:"workflow_path"`
	LevelValues
	Pins        Names             `json:"pins"`
	Assignments map[string]string `json:"assignments"`
}

// Names is a list that, like a map, is made of items that come and go one by one. Any other list is a single value.
type Names []string

func newLevel(l settings.LevelSnapshot) Level {
	v := l.Values
	values := LevelValues{
		Enabled:          v.Enabled,
		Policy:           string(domain.OrZero(v.Policy)),
		RolloutPercent:   v.RolloutPercent,
		Release:          v.Release,
		Rescue:           v.Rescue,
		AllowedProviders: v.AllowedProviders,
		AllowedOS:        texts(v.AllowedOS),
		AllowedArch:      texts(v.AllowedArch),
		MaxCores:         v.MaxCores,
		AllowGPU:         v.AllowGPU,
	}
	if v.PausedUntil != nil {
		values.PausedUntil = v.PausedUntil.Format(time.RFC3339Nano)
	}
	if len(l.Labels) > 0 {
		values.Labels = map[string]string{}
		for label, state := range settings.DescribeLabels(l.Labels) {
			values.Labels[label] = string(state)
		}
	}
	return Level{Repository: l.Repository, WorkflowPath: l.WorkflowPath, LevelValues: values, Pins: l.Pins, Assignments: l.Assignments}
}

// texts keeps a nil list, which inherits, apart from an empty one, which allows nothing.
func texts[T ~string](list []T) []string {
	if list == nil {
		return nil
	}
	return append([]string{}, domain.Map(list, func(item T) string { return string(item) })...)
}

func (v LevelValues) input() settings.ValuesInput {
	return settings.ValuesInput{
		Enabled:          v.Enabled,
		Policy:           v.Policy,
		RolloutPercent:   settings.Optional[int]{Given: true, Value: v.RolloutPercent},
		PausedUntil:      v.PausedUntil,
		Release:          v.Release,
		Rescue:           settings.Optional[bool]{Given: true, Value: v.Rescue},
		AllowedProviders: v.AllowedProviders,
		AllowedOS:        v.AllowedOS,
		AllowedArch:      v.AllowedArch,
		MaxCores:         v.MaxCores,
		AllowGPU:         v.AllowGPU,
	}
}

// Budget is a limit on spend. It converts to a budget.Input.
type Budget struct {
	Name       string          `json:"name"`
	Product    string          `json:"product"`
	Provider   string          `json:"provider"`
	Repository string          `json:"repository"`
	TagKey     string          `json:"tag_key"`
	TagValue   budget.TagValue `json:"tag_value"`
	Period     string          `json:"period"`
	LimitUSD   *float64        `json:"limit_usd"`
	MaxRunning *int            `json:"max_running"`
	Action     string          `json:"action"`
}

func newBudget(b budget.Budget) Budget {
	return Budget{
		Name:       b.Name,
		Product:    string(b.Product),
		Provider:   b.Provider,
		Repository: b.Repository,
		TagKey:     b.TagKey,
		TagValue:   budget.TagValue(b.TagValue),
		Period:     string(b.Period),
		LimitUSD:   dollars(domain.OrNil(b.Limit)),
		MaxRunning: domain.OrNil(int(b.MaxRunning)),
		Action:     string(b.Action),
	}
}
