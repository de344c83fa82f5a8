package runners

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// maxClockLead is how far a caller's clock may run ahead of the server's.
const maxClockLead = time.Hour

var (
	// sendableLabel is what the action will pass on to a workflow.
	sendableLabel = regexp.MustCompile(`(?i)^[a-z0-9][\w.,:/=+@-]*$`)
	listOfLabels  = regexp.MustCompile(`(?i)^\[.*\]$|^\{.*\}$|^self-hosted, `)
	expression    = regexp.MustCompile(`\$\{\{.*?\}\}`)
	providerName  = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
)

// OwnRunner is a runner that an admin has defined or repriced. It is stored as this JSON.
type OwnRunner struct {
	Label string `json:"label"`
	Machine
	Image        string  `json:"image"`
	MemoryGiB    float64 `json:"memory_gib"`
	USDPerMinute float64 `json:"usd_per_minute"`
	Group        bool    `json:"group,omitempty"` // Label is the name of a runner group
	// FromGitHub marks a larger runner that the connection to GitHub found, and keeps up to date until an admin saves it.
	FromGitHub bool `json:"from_github,omitempty"`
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
	Group        bool     `json:"group"`
	// RepriceSince is from when jobs that already have a price are priced again. If it is empty, they keep theirs.
	RepriceSince string `json:"reprice_since"`
}

// cleanLabel returns an own runner's label as it is stored. An expression that was pasted from a workflow becomes a wildcard.
func cleanLabel(text string) string {
	return singleSpaced(expression.ReplaceAllString(text, wildcard))
}

// OwnKey is the same for every spelling of an own runner's label. listed is a catalog with no own runners.
func OwnKey(listed *Catalog, label string) string {
	return listed.KeyOf(strings.TrimPrefix(cleanLabel(label), groupMarker))
}

// Parse returns the runner, and adds what is wrong with it to problems. listed is a catalog with no own runners.
func (in OwnRunnerInput) Parse(listed *Catalog, problems *domain.FieldErrors) OwnRunner {
	label, isGroup := strings.CutPrefix(cleanLabel(in.Label), groupMarker)
	isGroup = isGroup || in.Group
	known, ok := listed.Find(label)
	if !ok {
		known = Runner{}
	}
	entry := pricing.Runner{
		Label:        label,
		OS:           cmp.Or(pricing.OS(in.OS), known.OS),
		Arch:         cmp.Or(pricing.Arch(in.Arch), known.Arch),
		Image:        new(cmp.Or(listed.imageName(in.Image), known.Image)),
		VCPUs:        cmp.Or(in.VCPUs, known.VCPUs),
		MemoryGiB:    new(cmp.Or(in.MemoryGiB, known.MemoryGiB)),
		USDPerMinute: in.USDPerMinute,
	}
	entry.Check("", problems)
	if problems.For("label") == "" && listOfLabels.MatchString(entry.Label) {
		problems.Add("label", "must be one label, pattern or runner group, not a list")
	}
	if domain.Normalize(label) == hostedGroup {
		problems.Add("label", "is the group of GitHub's standard runners; to set your own price for one, give its label")
	}
	if isGroup && ok {
		problems.Add("group", "cannot be set for %q, which is a provider's label", known.Label)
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
		Group:        isGroup,
		Machine:      Machine{Provider: provider, OS: entry.OS, Arch: entry.Arch, VCPUs: entry.VCPUs, GPU: in.GPU || known.GPU},
	}
}

// repriceSince reads RepriceSince in the time zone of now. It returns the zero time if that is empty.
func (in OwnRunnerInput) repriceSince(now time.Time, problems *domain.FieldErrors) time.Time {
	if strings.TrimSpace(in.RepriceSince) == "" {
		return time.Time{}
	}

	since, _, err := domain.ParseTimeIn(in.RepriceSince, now.Location())
	switch {
	case err != nil:
		problems.Add("reprice_since", "%v", err)
	case since.After(now.Add(maxClockLead)):
		problems.Add("reprice_since", "must be in the past; a change of price takes effect at once, and cannot be scheduled")
	case since.Before(time.Unix(0, 0)):
		// The year 1 would otherwise be the zero time, which reprices nothing.
		return time.Unix(0, 0).UTC()
	}
	return since.UTC()
}

// ProviderKey turns what people call a provider into its name: "Cirrus Runners" becomes cirrus-runners.
func ProviderKey(name string) string {
	return strings.Join(strings.Fields(domain.Normalize(name)), "-")
}
