package ci

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const maxOwnRunners = 500

var (
	// sendableLabel is what the action will pass on to a workflow.
	sendableLabel = regexp.MustCompile(`(?i)^[a-z0-9][\w.,:/=+@-]*$`)
	providerName  = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
)

// OwnRunner is a runner that an admin has defined, or repriced.
type OwnRunner struct {
	Label string `json:"label"`
	Machine
	Image        string  `json:"image"`
	MemoryGiB    float64 `json:"memory_gib"`
	USDPerMinute float64 `json:"usd_per_minute"`
}

// OwnRunnerInput is an OwnRunner as a caller writes it. What is left out is taken from the label, where that tells.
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
		Label: in.Label, OS: cmp.Or(pricing.OS(in.OS), known.OS), Arch: cmp.Or(pricing.Arch(in.Arch), known.Arch),
		Image: new(cmp.Or(in.Image, known.Image)), VCPUs: cmp.Or(in.VCPUs, known.VCPUs),
		MemoryGiB: new(cmp.Or(in.MemoryGiB, known.MemoryGiB)), USDPerMinute: in.USDPerMinute,
	}
	var problems domain.FieldErrors
	entry.Check("", &problems)
	if problems.For("label") == "" && !sendableLabel.MatchString(entry.Label) {
		problems.Add("label", "must be one label: letters, digits and . , : / = + @ _ - with no space")
	}
	provider := cmp.Or(providerKey(in.Provider), known.Provider)
	if !providerName.MatchString(provider) || provider == UnknownProvider {
		problems.Add("provider", "must be a name of up to 64 letters, digits, dots and dashes, such as self-hosted")
	}
	if in.USDPerMinute == nil {
		problems.Add("usd_per_minute", "is needed; 0 is a runner that costs nothing")
	}
	return OwnRunner{
		Label: entry.Label, Image: *entry.Image, MemoryGiB: *entry.MemoryGiB, USDPerMinute: domain.OrZero(in.USDPerMinute),
		Machine: Machine{Provider: provider, OS: entry.OS, Arch: entry.Arch, VCPUs: entry.VCPUs, GPU: in.GPU || known.GPU},
	}, problems.Err()
}

// CheckOwnRunner finds what is wrong with a runner's fields, and saves nothing.
func (s *Service) CheckOwnRunner(ctx context.Context, caller account.Caller, in OwnRunnerInput) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	_, err := in.parse(NewCatalog(s.prices.Book(ctx), nil))
	return err
}

// SaveOwnRunner adds or replaces an own runner, and settles any suggestion of its provider.
func (s *Service) SaveOwnRunner(ctx context.Context, caller account.Caller, in OwnRunnerInput) error {
	listed := NewCatalog(s.prices.Book(ctx), nil)
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		runner, err := in.parse(listed)
		if err != nil {
			return err
		}
		others, before := e.withoutOwnRunner(runner.Label)
		if len(others) >= maxOwnRunners {
			return domain.Invalid("label", "an organization can have %d own runners; remove one first", maxOwnRunners)
		}
		if err := e.SaveOwnRunners(ctx, append(others, runner)); err != nil {
			return err
		}
		if err := e.RemoveSuggestion(ctx, runner.Provider); err != nil {
			return err
		}
		return e.record(ctx, "Runner "+runner.Label, before, runner)
	})
}

// RemoveOwnRunner removes an own runner. Jobs already recorded keep their cost.
func (s *Service) RemoveOwnRunner(ctx context.Context, caller account.Caller, label string) error {
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		others, before := e.withoutOwnRunner(label)
		if before == nil {
			return domain.Errorf(domain.CodeNotFound, "There is no own runner with the label %q.", domain.Truncate(label, maxNameBytes))
		}
		if err := e.SaveOwnRunners(ctx, others); err != nil {
			return err
		}
		return e.record(ctx, "Runner "+before.Label, before, nil)
	})
}

func (s Setup) withoutOwnRunner(label string) (others []OwnRunner, removed *OwnRunner) {
	key := s.Catalog.keyOf(label)
	others = slices.DeleteFunc(slices.Clone(s.Config.OwnRunners), func(r OwnRunner) bool {
		if s.Catalog.keyOf(r.Label) != key {
			return false
		}
		removed = &r
		return true
	})
	return others, removed
}
