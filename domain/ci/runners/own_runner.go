package runners

import (
	"cmp"
	"regexp"
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

var (
	// sendableLabel is what the action will pass on to a workflow.
	sendableLabel = regexp.MustCompile(`(?i)^[a-z0-9][\w.,:/=+@-]*$`)
	listOfLabels  = regexp.MustCompile(`^[\[{]|,\s`)
	providerName  = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
)

// OwnRunner is a runner that an admin has defined or repriced. It is stored as this JSON.
type OwnRunner struct {
	Label string `json:"label"`
	Machine
	Image        string  `json:"image"`
	MemoryGiB    float64 `json:"memory_gib"`
	USDPerMinute float64 `json:"usd_per_minute"`
}

// OwnRunnerInput is an OwnRunner as a caller writes it. A field that is left out is taken from the label, if the label is
// known.
type OwnRunnerInput struct {
	Label        string   `json:"label"`
	Provider     string   `json:"provider"`
	OS           string   `json:"os"`
	Arch         string   `json:"arch"`
	Image        string   `json:"image"`
	VCPUs        int      `json:"vcpus"`
	MemoryGiB    float64  `json:"memory_gib"`
	GPU          bool     `json:"gpu"`
	USDPerMinute *float64 `json:"usd_per_minute"`
}

func (in OwnRunnerInput) parse(listed *Catalog) (OwnRunner, error) {
	known, ok := listed.Find(in.Label)
	if !ok {
		known = Runner{}
	}
	entry := pricing.Runner{
		Label:        in.Label,
		OS:           cmp.Or(pricing.OS(in.OS), known.OS),
		Arch:         cmp.Or(pricing.Arch(in.Arch), known.Arch),
		Image:        new(cmp.Or(in.Image, known.Image)),
		VCPUs:        cmp.Or(in.VCPUs, known.VCPUs),
		MemoryGiB:    new(cmp.Or(in.MemoryGiB, known.MemoryGiB)),
		USDPerMinute: in.USDPerMinute,
	}
	var problems domain.FieldErrors
	entry.Check("", &problems)
	if problems.For("label") == "" && listOfLabels.MatchString(entry.Label) {
		problems.Add("label", "must be one label, pattern or runner group, not a list")
	}
	provider := cmp.Or(ProviderKey(in.Provider), known.Provider)
	if !providerName.MatchString(provider) || provider == UnknownProvider {
		problems.Add("provider", "must be a name of up to 64 letters, digits, dots and dashes, such as self-hosted")
	}
	if in.USDPerMinute == nil {
		problems.Add("usd_per_minute", "is needed; 0 is a runner that costs nothing")
	}
	return OwnRunner{
		Label:        entry.Label,
		Image:        *entry.Image,
		MemoryGiB:    *entry.MemoryGiB,
		USDPerMinute: domain.OrZero(in.USDPerMinute),
		Machine:      Machine{Provider: provider, OS: entry.OS, Arch: entry.Arch, VCPUs: entry.VCPUs, GPU: in.GPU || known.GPU},
	}, problems.Err()
}

// ProviderKey turns what people call a provider into its name: "Cirrus Runners" becomes cirrus-runners.
func ProviderKey(name string) string {
	return strings.Join(strings.Fields(domain.Normalize(name)), "-")
}
