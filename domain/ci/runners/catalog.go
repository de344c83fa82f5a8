package runners

import (
	"cmp"
	"slices"
	"strings"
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
	Pattern    bool // it is an own runner whose Target holds *, and so stands for many labels
	Group      bool // its name is that of a runner group, not a label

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

// Sendable reports whether a workflow can be given the runner's Target as its runs-on.
func (r Runner) Sendable() bool {
	return !r.Group && (!r.Own || sendableLabel.MatchString(r.Target))
}

// SharesPriceWith reports whether one entry of a catalog prices both runners, as it does a label with and without options.
func (r Runner) SharesPriceWith(other Runner) bool {
	return r.Priced() && r.USDPerMinute == other.USDPerMinute
}

// Terms returns how the provider bills a job. They are zero if the runner is free or has no price.
func (r Runner) Terms(public bool) pricing.Terms {
	perMinute := domain.OrZero(r.USDPerMinute)
	if perMinute == 0 || public && r.FreeOnPublic {
		return pricing.Terms{}
	}
	return pricing.Terms{Hourly: pricing.PerHour(perMinute * 60), Increment: r.Increment, Minimum: r.Increment}
}

// Cost returns what the provider bills for a run of the given length, up to pricing.MaxEstimate. A runner with no price costs nothing.
func (r Runner) Cost(run time.Duration, public bool) pricing.Money {
	return r.Terms(public).Estimate(run)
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
	patterns      []Runner              // the most specific first
	listedImages  map[string]pricing.OS // the price book's
	book          *pricing.Book
	noHosted      bool
}

// Overrides is what an organization changes in the price book.
type Overrides struct {
	OwnRunners []OwnRunner
	// UbicloudPremium means that the Ubicloud account is given, and billed for, premium machines on standard labels.
	UbicloudPremium bool
	// EnterpriseServer leaves out GitHub's runners, which GitHub Enterprise Server does not have.
	EnterpriseServer bool
}

// NewCatalog combines a price book with an organization's overrides.
func NewCatalog(book *pricing.Book, org Overrides) *Catalog {
	size := len(org.OwnRunners)
	for _, provider := range book.RunnerProviders {
		size += len(provider.Runners)
	}
	c := &Catalog{
		CurrentImages: book.CurrentImages,
		Runners:       make([]Runner, 0, size),
		byLabel:       make(map[string]int, size),
		listedImages:  map[string]pricing.OS{},
		book:          book,
		noHosted:      org.EnterpriseServer,
	}
	for _, provider := range book.RunnerProviders {
		c.Providers = append(c.Providers, provider.Listing)
		for _, entry := range provider.Runners {
			if image := domain.OrZero(entry.Image); image != "" {
				c.listedImages[image] = entry.OS
			}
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
	for _, runner := range org.OwnRunners {
		c.addOwn(runner)
	}
	slices.SortFunc(c.patterns, bySpecificity)

	if org.UbicloudPremium {
		c.priceUbicloudAsPremium()
	}
	return c
}

// priceUbicloudAsPremium gives each standard runner the price of its premium twin, unless an admin has set its price.
func (c *Catalog) priceUbicloudAsPremium() {
	for i, r := range c.Runners {
		if r.Provider != Ubicloud || r.Own {
			continue
		}
		if twin, listed := c.entry(strings.Replace(r.Key(), "-standard-", "-premium-", 1)); listed {
			c.Runners[i].USDPerMinute = twin.USDPerMinute
		}
	}
}

func (c *Catalog) excludes(provider string) bool {
	return c.noHosted && provider == GitHub
}

func (c *Catalog) increment(provider string) time.Duration {
	return cmp.Or(time.Duration(c.book.Runners(provider).BillingIncrementMS)*time.Millisecond, time.Minute)
}

func (c *Catalog) put(r Runner) {
	if c.excludes(r.Provider) {
		return
	}

	r.Increment = c.increment(r.Provider)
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
	if c.excludes(own.Provider) {
		return
	}

	r, listed := c.entry(domain.Normalize(own.Label))
	if listed {
		r = c.Target(r)
	} else {
		// GitHub needs no connecting, so only a setting shows that one of its named runners is open to a repository.
		r = Runner{Label: own.Label, Target: own.Label, OptIn: own.Provider == GitHub}
	}
	r.FreeOnPublic = r.FreeOnPublic && r.Provider == own.Provider
	r.Machine = own.Machine
	r.Image = c.imageName(own.Image) // release 0.1 stored it as typed
	r.Group = own.Group
	r.MemoryGiB = own.MemoryGiB
	r.USDPerMinute = &own.USDPerMinute
	r.Own = true
	r.Pattern = strings.Contains(own.Label, wildcard)
	c.put(r)
	if r.Pattern {
		c.patterns = append(c.patterns, c.Target(r))
	}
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
	i, known := c.byLabel[r.Key()]
	if !known {
		return r
	}

	target := c.Runners[i]
	target.Group = target.Group || r.Group // which jobs may have shown, without the catalog knowing
	return target
}

// Find returns the runner of a label, which may be one that Identify returned. For a label that it does not know it returns
// false, and a runner of UnknownProvider.
func (c *Catalog) Find(label string) (Runner, bool) {
	label = domain.Normalize(label)
	if r, listed := c.entry(label); listed {
		return r, true
	}
	if borrowed, group, found := cutGroup(label); found {
		return c.findInGroup(borrowed, group)
	}
	return c.findLabel(label)
}

// findLabel looks a normalized label up in the catalog, or else parses it by its provider's grammar. A pattern applies only
// to a label that is neither listed nor priced by a formula.
func (c *Catalog) findLabel(label string) (Runner, bool) {
	if r, listed := c.entry(label); listed {
		return r, true
	}
	if !domain.IsName(label, pricing.MaxLabelBytes) {
		return unknownRunner(label), false
	}

	base, hasOptions := cutOptions(label)
	r, listed := c.entry(base)
	known := listed
	if !listed {
		r, known = c.parse(base)
	}
	if !listed && !r.Priced() {
		if own, matched := c.findPattern(label, r.Provider); matched {
			return own, true
		}
	}
	if !known {
		return unknownRunner(label), false
	}

	r.Label = label
	r.Target = label
	r.HasOptions = hasOptions
	return r, true
}

// parse reads an unlisted label by its provider's grammar. It has a price only if it states its whole shape, and the provider
// prices shapes by a formula.
func (c *Catalog) parse(label string) (Runner, bool) {
	r, known := parseLabel(label)
	if !known || c.excludes(r.Provider) {
		return Runner{}, false
	}

	if r.OS == pricing.Linux && r.MemoryGiB > 0 {
		r.USDPerMinute = c.book.Runners(r.Provider).LinuxPrice(r.VCPUs, r.MemoryGiB)
		r.Increment = c.increment(r.Provider)
	}
	return r, true
}

func unknownRunner(label string) Runner {
	return Runner{Machine: Machine{Provider: UnknownProvider}, Label: label, Target: label}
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
