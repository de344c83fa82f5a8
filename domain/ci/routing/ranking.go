package routing

import (
	"cmp"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

// ranker chooses among the eligible candidates by a policy. Its baseline is always the job's default.
type ranker struct {
	policy settings.Policy
}

// admits reports whether the policy will consider c in place of the default.
func (r ranker) admits(c, baseline *Candidate) bool {
	switch r.policy {
	case settings.Balanced:
		return c.cost <= baseline.cost && withinTenPercent(c.time, baseline.time)
	case settings.Fastest:
		worthPayingFor := 10*c.time <= 9*baseline.time && c.cost <= 2*baseline.listCost
		noWorse := c.cost <= baseline.cost && c.time <= baseline.time
		return worthPayingFor || noWorse
	default:
		return true
	}
}

// score returns the number that the policy minimizes.
func (r ranker) score(c *Candidate) float64 {
	switch r.policy {
	case settings.Balanced:
		return float64(c.cost) * float64(c.time.Milliseconds())
	case settings.Fastest:
		return float64(c.time)
	default:
		return float64(c.cost)
	}
}

// compare orders candidates by cost and time alone.
func (r ranker) compare(a, b *Candidate) int {
	order := cmp.Compare(r.score(a), r.score(b))
	switch r.policy {
	case settings.Cheapest:
		return cmp.Or(order, cmp.Compare(a.time, b.time))
	case settings.Fastest:
		return cmp.Or(order, cmp.Compare(a.cost, b.cost))
	default:
		return order
	}
}

// breakTie prefers the candidate that is the smaller change from the default.
func breakTie(a, b *Candidate) int {
	return cmp.Or(
		domain.TrueFirst(a.IsDefault, b.IsDefault),
		domain.TrueFirst(a.sameImage, b.sameImage),
		cmp.Compare(a.VCPUs, b.VCPUs),
		cmp.Compare(a.Runner, b.Runner),
	)
}

func withinTenPercent[N ~int64 | ~float64](value, of N) bool {
	return 10*value <= 11*of
}

// choose picks one of the eligible candidates, of which there must be at least one, and gives each its verdict. The default
// is the baseline even if it is not eligible itself. draw returns a random number below n.
func (r ranker) choose(eligible []*Candidate, baseline *Candidate, draw func(n int) int) *Candidate {
	admitted := slices.DeleteFunc(slices.Clone(eligible), func(c *Candidate) bool { return !r.admits(c, baseline) })
	if len(admitted) == 0 {
		return ranker{policy: settings.Cheapest}.choose(eligible, baseline, func(int) int { return 0 })
	}
	slices.SortFunc(admitted, func(a, b *Candidate) int { return cmp.Or(r.compare(a, b), breakTie(a, b)) })
	pool := r.drawPool(admitted, baseline)
	chosen := pool[draw(len(pool))]

	for _, c := range eligible {
		c.Verdict = OutsidePolicy
	}
	for _, c := range admitted {
		c.Verdict = r.explainLoss(c, admitted[0])
	}
	for _, c := range pool {
		c.Verdict = NotDrawn
	}
	chosen.Verdict = Chosen
	return chosen
}

// drawPool returns the winner, and each other provider's best runner that is about as good and beats the default.
func (r ranker) drawPool(ranked []*Candidate, baseline *Candidate) []*Candidate {
	winner := ranked[0]
	pool := []*Candidate{winner}
	providers := map[string]bool{winner.Provider: true}
	for _, c := range ranked[1:] {
		nearWinner := withinTenPercent(r.score(c), r.score(winner)) && withinTenPercent(c.cost, winner.cost)
		if nearWinner && !providers[c.Provider] && r.compare(c, baseline) < 0 {
			pool = append(pool, c)
		}
		providers[c.Provider] = true
	}
	return pool
}

func (r ranker) explainLoss(c, winner *Candidate) Verdict {
	switch {
	case r.compare(c, winner) == 0:
		return Tied
	case c.time > winner.time && (r.policy == settings.Fastest || c.cost <= winner.cost):
		return TakesLonger
	default:
		return CostsMore
	}
}
