package runners

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Runner is a label and all that is known of it.
type Runner struct {
	Machine
	Label string // as it is spelled here
	// Target is the spelling that jobs are sent to. Labels with one Target are one runner.
	Target       string
	Image        string  // empty if unknown
	MemoryGiB    float64 // 0 if unknown
	USDPerMinute *float64
	Increment    time.Duration

	Floating   bool // this spelling follows the latest image, as ubuntu-latest does
	Retired    bool // this spelling no longer takes jobs
	OptIn      bool // it is used only where a label setting allows it
	NoDocker   bool
	HasOptions bool
	Own        bool

	FreeOnPublic    bool
	PublicVCPUs     int
	PublicMemoryGiB float64
}

// Key is the same for every spelling of a runner.
func (r Runner) Key() string {
	return domain.Normalize(r.Target)
}

// Priced reports whether the runner has a list price.
func (r Runner) Priced() bool {
	return r.USDPerMinute != nil
}

// Cost returns what the provider bills for a run of the given length. A runner with no price costs nothing.
func (r Runner) Cost(run time.Duration, public bool) pricing.Money {
	if !r.Priced() || public && r.FreeOnPublic {
		return 0
	}
	terms := pricing.Terms{Hourly: pricing.PerHour(*r.USDPerMinute * 60), Increment: r.Increment, Minimum: r.Increment}
	return terms.Cost(run)
}

// Size returns the machine that a job gets, which may be larger in a public repository.
func (r Runner) Size(public bool) (vcpus int, memoryGiB float64) {
	if public && r.FreeOnPublic {
		return cmp.Or(r.PublicVCPUs, r.VCPUs), cmp.Or(r.PublicMemoryGiB, r.MemoryGiB)
	}
	return r.VCPUs, r.MemoryGiB
}

// Catalog is the price book's runners together with an organization's own, which take precedence.
type Catalog struct {
	Providers     []pricing.Listing
	CurrentImages []string
	Runners       []Runner
	byLabel       map[string]int
	increments    map[string]time.Duration
}

// NewCatalog combines a price book with own runners.
func NewCatalog(book *pricing.Book, own []OwnRunner) *Catalog {
	size := len(own)
	for _, provider := range book.RunnerProviders {
		size += len(provider.Runners)
	}
	c := &Catalog{
		CurrentImages: book.CurrentImages,
		Runners:       make([]Runner, 0, size),
		byLabel:       make(map[string]int, size),
		increments:    map[string]time.Duration{},
	}
	for _, provider := range book.RunnerProviders {
		c.Providers = append(c.Providers, provider.Listing)
		c.increments[provider.Name] = time.Duration(provider.BillingIncrementMS) * time.Millisecond
		for _, entry := range provider.Runners {
			c.put(Runner{
				Machine:         Machine{Provider: provider.Name, OS: entry.OS, Arch: entry.Arch, VCPUs: entry.VCPUs, GPU: entry.GPU},
				Label:           entry.Label,
				Target:          cmp.Or(entry.AliasFor, entry.Label),
				Image:           domain.OrZero(entry.Image),
				MemoryGiB:       domain.OrZero(entry.MemoryGiB),
				USDPerMinute:    entry.USDPerMinute,
				Floating:        entry.Floating,
				Retired:         entry.Retired,
				OptIn:           entry.OptIn,
				NoDocker:        entry.Docker != nil && !*entry.Docker,
				FreeOnPublic:    entry.FreeOnPublic,
				PublicVCPUs:     entry.PublicVCPUs,
				PublicMemoryGiB: entry.PublicMemoryGiB,
			})
		}
	}
	for _, runner := range own {
		c.addOwn(runner)
	}
	return c
}

func (c *Catalog) put(r Runner) {
	r.Increment = cmp.Or(c.increments[r.Provider], time.Minute)
	label := domain.Normalize(r.Label)
	if i, known := c.byLabel[label]; known {
		c.Runners[i] = r
		return
	}
	c.byLabel[label] = len(c.Runners)
	c.Runners = append(c.Runners, r)
}

// addOwn adds an own runner. If it reprices a listed label, it keeps the entry's other details, such as its aliases and its
// size in public repositories.
func (c *Catalog) addOwn(own OwnRunner) {
	r, listed := c.entry(domain.Normalize(own.Label))
	if listed {
		r = c.Target(r)
	} else {
		// GitHub needs no connecting, so only a setting shows that one of its named runners is open to a repository.
		r = Runner{Label: own.Label, Target: own.Label, OptIn: own.Provider == GitHub}
	}
	r.Machine = own.Machine
	r.Image = own.Image
	r.MemoryGiB = own.MemoryGiB
	r.USDPerMinute = &own.USDPerMinute
	r.Own = true
	c.put(r)
	if !slices.Contains(c.ProviderNames(), own.Provider) {
		c.Providers = append(c.Providers, pricing.Listing{Name: own.Provider, DisplayName: own.Provider})
	}
}

// entry returns a normalized label's runner. An alias has its target's machine and price.
func (c *Catalog) entry(label string) (Runner, bool) {
	i, known := c.byLabel[label]
	if !known {
		return Runner{}, false
	}
	spelling := c.Runners[i]
	r := c.Target(spelling)
	r.Label = spelling.Label
	r.Floating = spelling.Floating
	r.Retired = spelling.Retired
	return r, true
}

// Target returns r under the label that jobs are sent to, which differs from r's own if that is an alias.
func (c *Catalog) Target(r Runner) Runner {
	if i, known := c.byLabel[r.Key()]; known {
		return c.Runners[i]
	}
	return r
}

// Find looks a label up in the catalog, or else parses it by its provider's grammar, which gives no price. For any other
// label it returns false, and a runner of UnknownProvider.
func (c *Catalog) Find(label string) (Runner, bool) {
	label = domain.Normalize(label)
	if r, known := c.entry(label); known {
		return r, true
	}
	base, hasOptions := cutOptions(label)
	r, known := c.entry(base)
	if !known {
		r.Machine, known = parseLabel(base)
	}
	if !known || !domain.IsName(label, pricing.MaxLabelBytes) {
		return Runner{Machine: Machine{Provider: UnknownProvider}, Label: label, Target: label}, false
	}
	r.Label = label
	r.Target = label
	r.HasOptions = hasOptions
	return r, true
}

// KeyOf returns the Key of any label, known or not.
func (c *Catalog) KeyOf(label string) string {
	r, _ := c.Find(label)
	return r.Key()
}

// ProviderNames lists the providers, in the order of Providers.
func (c *Catalog) ProviderNames() []string {
	names := make([]string, len(c.Providers))
	for i, provider := range c.Providers {
		names[i] = provider.Name
	}
	return names
}

// ParseProvider returns the provider that text names. If there is none, it adds a problem for field.
func (c *Catalog) ParseProvider(field, text string, problems *domain.FieldErrors) string {
	return domain.ParseEnum(field, text, c.ProviderNames(), problems)
}

// HasActiveRunner reports whether a provider has any runner that can still take a job.
func (c *Catalog) HasActiveRunner(provider string) bool {
	return slices.ContainsFunc(c.Runners, func(r Runner) bool { return r.Provider == provider && !r.Retired })
}
