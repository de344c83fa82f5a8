package routing

import (
	"slices"
	"time"

	"autopilot/domain/pricing"
)

// Verdict is why a candidate was or was not chosen for a job. The values are stored, and are part of the JSON API.
type Verdict string

// Why a runner cannot run the job at all.
const (
	OtherOS         Verdict = "other_os"
	OtherArch       Verdict = "other_arch"
	OtherImage      Verdict = "other_image"
	TooFewVCPUs     Verdict = "too_few_vcpus"
	TooLittleMemory Verdict = "too_little_memory"
	NoGPU           Verdict = "no_gpu"
	NoDocker        Verdict = "no_docker"
)

// Why a runner that fits was skipped. A settings.State other than Allowed is a verdict too.
const (
	Retired         Verdict = "retired"
	HasOptions      Verdict = "has_options"
	Unpriced        Verdict = "unpriced"
	ClosedToSecrets Verdict = "closed_to_secrets"
	Stalled         Verdict = "stalled"
	KeepsFailing    Verdict = "keeps_failing"
	TooSlow         Verdict = "too_slow"
	AtMaxConcurrent Verdict = "max_concurrent"
	AtMaxPerHour    Verdict = "max_per_hour"
	AtDailyCap      Verdict = "daily_spend_cap"
	AtMonthlyCap    Verdict = "monthly_spend_cap"
)

// How a runner fared under the policy.
const (
	Chosen        Verdict = "chosen"
	HeldBack      Verdict = "held_back"   // it would have been chosen, had the run been in the rollout
	NotDrawn      Verdict = "passed_over" // as good as the chosen one, which was drawn at random
	Tied          Verdict = "tied"
	CostsMore     Verdict = "costs_more"
	TakesLonger   Verdict = "takes_longer"
	OutsidePolicy Verdict = "outside_policy" // too expensive or too slow compared with the default
)

var unfitVerdicts = []Verdict{OtherOS, OtherArch, OtherImage, TooFewVCPUs, TooLittleMemory, NoGPU, NoDocker}

// Candidate is a runner that was considered for a job, with its estimates. It is stored as this JSON.
type Candidate struct {
	Runner      string         `json:"runner"`
	Provider    string         `json:"provider"`
	VCPUs       int            `json:"vcpus"`
	IsDefault   bool           `json:"default,omitempty"`
	Verdict     Verdict        `json:"verdict"`
	Cost        *pricing.Money `json:"estimated_cost_usd"` // of each job, on average
	RunSeconds  float64        `json:"run_seconds"`        // of the longest job
	WaitSeconds float64        `json:"wait_seconds"`

	cost      pricing.Money // of all the key's jobs
	listCost  pricing.Money // what it would cost in a private repository
	time      time.Duration // waiting and running
	sameImage bool          // as the default
	unfit     bool
	isTrial   bool
}

// Fits reports whether the runner's machine could run the job.
func (c Candidate) Fits() bool {
	return !slices.Contains(unfitVerdicts, c.Verdict)
}
