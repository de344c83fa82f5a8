package sandbox

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain/pricing"
)

// Policy is how providers are compared.
type Policy string

// The routing policies.
const (
	Cheapest Policy = "cheapest"
	Balanced Policy = "balanced"
	Fastest  Policy = "fastest"
)

// Policies lists every policy.
var Policies = []Policy{Cheapest, Balanced, Fastest}

// Reason explains a decision's order: the policy's name, or why the caller's order was kept.
type Reason string

// The reasons for keeping the caller's order.
const (
	ReasonDisabled         Reason = "disabled"
	ReasonNoSize           Reason = "no_size"
	ReasonBaselineUnpriced Reason = "baseline_unpriced"
)

var keptOrderNotes = map[Reason]string{
	ReasonDisabled:         "your order: routing is off",
	ReasonNoSize:           "your order: no size was given",
	ReasonBaselineUnpriced: "your order: the first provider has no price for this size",
}

const (
	maxPricedProviders = 20
	// MinSuccessRate is the least share of starts that a reliable provider completes.
	MinSuccessRate = 0.95
)

// Source is where a figure about starting comes from.
type Source string

// The sources of start times and success rates.
const (
	FromBenchmark Source = "benchmark"
	FromOwn       Source = "own"
)

// Metric is a start time in milliseconds, or a success rate. The zero Metric is unknown.
type Metric struct {
	Value  float64
	Source Source
}

// Known reports whether the figure has a value.
func (f Metric) Known() bool { return f.Source != "" }

// Candidate is one provider, with what it was compared by.
type Candidate struct {
	Provider     string // as the caller spelled it
	Terms        *pricing.Terms
	ExpectedCost pricing.Money
	StartTime    Metric
	SuccessRate  Metric
	Note         string
	BlockedBy    string // a budget that has no room for the sandbox here

	sortKey sortKey
}

// sortKey is what candidates are sorted by, in the order of its fields.
type sortKey struct {
	tier  int
	score float64
}

const (
	tierPreferred = iota
	tierPriced
	tierUnpriced
	tierUnreliable // added to one of the others
)

// rank sorts candidates by policy and gives each a note that explains its position. The first is the baseline, and is priced.
func (p Policy) rank(candidates []Candidate) {
	baseline := candidates[0]
	baseline.Provider = strings.TrimSpace(baseline.Provider) // the notes name it
	for i := range candidates {
		c := &candidates[i]
		switch {
		case i >= maxPricedProviders:
			c.sortKey = sortKey{tier: tierUnpriced}
			c.Note = "only the first 20 providers are priced"
		case c.Terms == nil:
			c.sortKey = sortKey{tier: tierUnpriced}
			c.Note = "no price for this size"
		default:
			c.sortKey, c.Note = p.evaluate(*c, baseline)
		}
		if i == 0 {
			c.Note = "your first provider"
		} else if c.SuccessRate.Known() && c.SuccessRate.Value < MinSuccessRate {
			c.sortKey.tier += tierUnreliable
			c.Note = "unreliable: " + strconv.Itoa(int(c.SuccessRate.Value*100+1e-9)) + "% of starts succeed"
		}
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.sortKey.tier, b.sortKey.tier), cmp.Compare(a.sortKey.score, b.sortKey.score))
	})
}

func (p Policy) evaluate(c, baseline Candidate) (sortKey, string) {
	start := c.StartTime.Value
	baseStart := baseline.StartTime.Value
	timed := c.StartTime.Known() && baseline.StartTime.Known()
	saving := baseline.ExpectedCost - c.ExpectedCost
	costNote := compareCost(c, baseline)
	notPreferred := sortKey{tier: tierPriced}

	switch {
	case p == Cheapest && timed && start > 2*baseStart:
		return sortKey{tier: tierPriced, score: float64(c.ExpectedCost)}, "takes over twice as long to start as " + baseline.Provider
	case p == Cheapest:
		return sortKey{tier: tierPreferred, score: float64(c.ExpectedCost)}, costNote
	case saving < 0, p == Balanced && saving == 0:
		return notPreferred, costNote
	case !timed:
		return notPreferred, "no start times to compare with " + baseline.Provider
	case p == Fastest:
		return sortKey{tier: tierPreferred, score: start}, "starts in " + wholeMillis(start) + ", against " + wholeMillis(baseStart) + " on " + baseline.Provider
	}
	limit := baseStart + max(100, baseStart/10)
	if start >= limit {
		return notPreferred, "does not start within the limit of " + wholeMillis(limit)
	}
	return sortKey{tier: tierPreferred, score: -float64(saving) * (limit - start)}, costNote + ", and starts in " + wholeMillis(start)
}

func compareCost(c, baseline Candidate) string {
	difference := c.ExpectedCost - baseline.ExpectedCost
	than := "more expensive than " + baseline.Provider
	switch {
	case difference == 0:
		return "the same cost as " + baseline.Provider
	case baseline.ExpectedCost == 0:
		return than
	case difference < 0:
		difference = -difference
		than = "cheaper than " + baseline.Provider
	}
	percent := int(math.Round(100 * float64(difference) / float64(baseline.ExpectedCost)))
	if percent == 0 {
		return "under 1% " + than
	}
	return strconv.Itoa(percent) + "% " + than
}

func wholeMillis(ms float64) string {
	return strconv.Itoa(int(math.Round(ms))) + " ms"
}

// RoutingInput is all that a routing decision depends on.
type RoutingInput struct {
	Settings    Settings
	Providers   []string // distinct, and at least one
	Size        Size
	GPU         pricing.GPU
	ExpectedRun time.Duration
	Prices      Prices
	Measured    Measurements

	stateVersion uint64 // of the routingState that it was made from
}

// Decide orders the providers.
func (q RoutingInput) Decide() ([]Candidate, Reason) {
	candidates := make([]Candidate, len(q.Providers))
	for i, name := range q.Providers {
		candidates[i].Provider = name
		if i < maxPricedProviders {
			candidates[i] = q.candidate(name)
		}
	}

	var reason Reason
	switch {
	case !q.Settings.Enabled:
		reason = ReasonDisabled
	case q.Size == Size{}:
		reason = ReasonNoSize
	case candidates[0].Terms == nil:
		reason = ReasonBaselineUnpriced
	default:
		q.Settings.Policy.rank(candidates)
		return candidates, Reason(q.Settings.Policy)
	}
	for i := range candidates {
		candidates[i].Note = keptOrderNotes[reason]
	}
	return candidates, reason
}

func (q RoutingInput) candidate(name string) Candidate {
	entry := q.Prices.For(name)
	c := Candidate{Provider: name, Terms: entry.Terms(q.Size.Shape, q.GPU)}
	if c.Terms != nil {
		c.ExpectedCost = c.Terms.Estimate(q.ExpectedRun)
	}
	c.StartTime, c.SuccessRate = q.Measured.metricsFor(name, entry.Benchmark)
	return c
}
