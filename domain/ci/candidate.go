package ci

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain/pricing"
)

// Verdict is what became of a runner that was weighed for a job. The values are part of the JSON API.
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

// Why a runner that fits was skipped. A State other than Allowed is a verdict too.
const (
	Retired         Verdict = "retired"
	HasOptions      Verdict = "has_options"
	Unpriced        Verdict = "unpriced"
	ClosedToSecrets Verdict = "closed_to_secrets"
	Stalled         Verdict = "stalled"
	KeepsFailing    Verdict = "keeps_failing"
	AtMaxConcurrent Verdict = "max_concurrent"
	AtMaxPerHour    Verdict = "max_per_hour"
	AtDailyCap      Verdict = "daily_spend_cap"
	AtMonthlyCap    Verdict = "monthly_spend_cap"
)

// How a runner fared under the policy.
const (
	Chosen        Verdict = "chosen"
	PassedOver    Verdict = "passed_over" // as good as the chosen one, which was drawn at random
	Tied          Verdict = "tied"
	CostsMore     Verdict = "costs_more"
	TakesLonger   Verdict = "takes_longer"
	OutsidePolicy Verdict = "outside_policy" // too dear or too slow beside the default
)

var misfits = []Verdict{OtherOS, OtherArch, OtherImage, TooFewVCPUs, TooLittleMemory, NoGPU, NoDocker}

// Candidate is a runner that was weighed for a job, with its estimates.
type Candidate struct {
	Runner      string         `json:"runner"`
	Provider    string         `json:"provider"`
	VCPUs       int            `json:"vcpus"`
	IsDefault   bool           `json:"default,omitempty"`
	Verdict     Verdict        `json:"verdict"`
	Cost        *pricing.Money `json:"estimated_cost_usd"`
	RunSeconds  float64        `json:"run_seconds"`
	WaitSeconds float64        `json:"wait_seconds"`

	cost      pricing.Money
	listCost  pricing.Money // what it would cost in a private repository
	time      time.Duration // waiting and running
	sameImage bool          // as the default
	misfit    bool
}

// Fits reports whether the runner's machine could run the job.
func (c Candidate) Fits() bool {
	return !slices.Contains(misfits, c.Verdict)
}

// fit is what a job needs of a runner, once its default has filled in what the request left out.
type fit struct {
	Needs
	images []string
	pinned bool
	public bool
}

func newFit(asked Needs, usual Runner, currentImages []string, public bool) fit {
	f := fit{Needs: asked, images: currentImages, public: public}
	f.OS = cmp.Or(asked.OS, usual.OS)
	f.Arch = cmp.Or(asked.Arch, usual.Arch)
	f.GPU = asked.GPU || usual.GPU
	if vcpus, memory := usual.size(public); asked.VCPUs == 0 {
		f.VCPUs = float64(vcpus)
		f.MemoryGiB = cmp.Or(asked.MemoryGiB, memory*3/4)
	}
	if !usual.Floating && f.OS == usual.OS {
		f.images = []string{usual.Image}
		f.pinned = true
	}
	return f
}

// check returns why a runner cannot run the job, or nothing. The default always has the right image.
func (f fit) check(r Runner, isDefault bool) Verdict {
	vcpus, memory := r.size(f.public)
	switch {
	case r.OS != f.OS:
		return OtherOS
	case r.Arch != f.Arch:
		return OtherArch
	case !isDefault && (r.Image == "" || !slices.Contains(f.images, r.Image) || f.pinned && r.Floating):
		return OtherImage
	case float64(vcpus) < f.VCPUs:
		return TooFewVCPUs
	case memory < f.MemoryGiB:
		return TooLittleMemory
	case f.GPU && !r.GPU:
		return NoGPU
	case f.Docker && r.NoDocker:
		return NoDocker
	default:
		return ""
	}
}
