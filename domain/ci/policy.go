package ci

import (
	"cmp"
	"slices"
)

// Policy is what routing aims for.
type Policy string

// The policies.
const (
	Cheapest Policy = "cheapest"
	Balanced Policy = "balanced"
	Fastest  Policy = "fastest"
)

// Policies lists every policy.
var Policies = []Policy{Cheapest, Balanced, Fastest}

// admits reports whether the policy will consider c in place of the default.
func (p Policy) admits(c, usual *Candidate) bool {
	switch p {
	case Balanced:
		return c.cost <= usual.cost && withinATenth(c.time, usual.time)
	case Fastest:
		return 10*c.time <= 9*usual.time && c.cost <= 2*usual.listCost || c.cost <= usual.cost && c.time <= usual.time
	default:
		return true
	}
}

// measure is what the policy makes as small as it can.
func (p Policy) measure(c *Candidate) float64 {
	switch p {
	case Balanced:
		return float64(c.cost) * float64(c.time.Milliseconds())
	case Fastest:
		return float64(c.time)
	default:
		return float64(c.cost)
	}
}

// compare orders candidates by their figures alone.
func (p Policy) compare(a, b *Candidate) int {
	switch order := cmp.Compare(p.measure(a), p.measure(b)); p {
	case Cheapest:
		return cmp.Or(order, cmp.Compare(a.time, b.time))
	case Fastest:
		return cmp.Or(order, cmp.Compare(a.cost, b.cost))
	default:
		return order
	}
}

// breakTie prefers the smaller change.
func breakTie(a, b *Candidate) int {
	return cmp.Or(trueFirst(a.IsDefault, b.IsDefault), trueFirst(a.sameImage, b.sameImage), cmp.Compare(a.VCPUs, b.VCPUs), cmp.Compare(a.Runner, b.Runner))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func withinATenth[N ~int64 | ~float64](value, of N) bool {
	return 10*value <= 11*of
}

// choose picks one of the contenders, of which there is at least one, and gives each its verdict.
// usual is the default, which sets the bar even where it does not contend. draw returns a number below n.
func (p Policy) choose(contenders []*Candidate, usual *Candidate, draw func(n int) int) *Candidate {
	admitted := slices.DeleteFunc(slices.Clone(contenders), func(c *Candidate) bool { return !p.admits(c, usual) })
	if len(admitted) == 0 {
		return Cheapest.choose(contenders, usual, func(int) int { return 0 })
	}
	slices.SortFunc(admitted, func(a, b *Candidate) int { return cmp.Or(p.compare(a, b), breakTie(a, b)) })
	pool := p.nearEquals(admitted, usual)
	chosen := pool[draw(len(pool))]

	for _, c := range contenders {
		c.Verdict = OutsidePolicy
	}
	for _, c := range admitted {
		c.Verdict = p.explainLoss(c, admitted[0])
	}
	for _, c := range pool {
		c.Verdict = PassedOver
	}
	chosen.Verdict = Chosen
	return chosen
}

// nearEquals returns the winner, and each other provider's best runner that is about as good and beats the default.
func (p Policy) nearEquals(ranked []*Candidate, usual *Candidate) []*Candidate {
	winner := ranked[0]
	pool := []*Candidate{winner}
	providers := map[string]bool{winner.Provider: true}
	for _, c := range ranked[1:] {
		if !providers[c.Provider] && p.compare(c, usual) < 0 && withinATenth(p.measure(c), p.measure(winner)) && withinATenth(c.cost, winner.cost) {
			pool = append(pool, c)
		}
		providers[c.Provider] = true
	}
	return pool
}

func (p Policy) explainLoss(c, winner *Candidate) Verdict {
	switch {
	case p.compare(c, winner) == 0:
		return Tied
	case c.time > winner.time && (p == Fastest || c.cost <= winner.cost):
		return TakesLonger
	default:
		return CostsMore
	}
}
