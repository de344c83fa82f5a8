package routing

import "autopilot/domain/pricing"

// Totals is the count, run time, cost and saving of one job or of many.
type Totals struct {
	Jobs      int64         `json:"jobs"`
	Routed    int64         `json:"routed"`
	Unpriced  int64         `json:"unpriced"`
	Estimated int64         `json:"estimated"` // jobs whose end has not been reported, and which count at their estimate
	RunMS     int64         `json:"-"`
	Cost      pricing.Money `json:"estimated_cost_usd"`
	Saved     pricing.Money `json:"saved_usd"`
	Overhead  pricing.Money `json:"routing_cost_usd"` // of routing jobs: part of Cost, and already taken off Saved
}

// Plus adds other, or with a sign of -1 takes it away.
func (t Totals) Plus(other Totals, sign int64) Totals {
	money := pricing.Money(sign)
	return Totals{
		Jobs:      t.Jobs + sign*other.Jobs,
		Routed:    t.Routed + sign*other.Routed,
		Unpriced:  t.Unpriced + sign*other.Unpriced,
		Estimated: t.Estimated + sign*other.Estimated,
		RunMS:     t.RunMS + sign*other.RunMS,
		Cost:      t.Cost.Plus(money * other.Cost),
		Saved:     t.Saved.Plus(money * other.Saved),
		Overhead:  t.Overhead.Plus(money * other.Overhead),
	}
}
