package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// ReasonBudgetExceeded means that the sandbox must not be created.
const ReasonBudgetExceeded Reason = "budget_exceeded"

// Budgets decides whether there is room for another sandbox.
type Budgets interface {
	// Enforces reports, from memory, whether an organization has a blocking budget.
	Enforces(orgID string) bool
	// Admit reserves room on the first eligible option that has any. It cannot fail, since our trouble must not stop a create.
	Admit(ctx context.Context, orgID string, admission Admission) Verdict
}

// Admission is a sandbox that is about to be created.
type Admission struct {
	Tags    Tags
	Options []Option // best first
}

// Option is a provider that a sandbox might be created on.
type Option struct {
	Provider     string
	ExpectedCost pricing.Money
	// Eligible means that the answer may name it. The others are only a client's fallbacks.
	Eligible bool
}

// Verdict is the budgets' answer.
type Verdict struct {
	// BlockedBy holds, for each option, the name of a budget that has no room for it, or "".
	BlockedBy []string
	// ReservationID is empty if the create is refused, or was admitted unchecked.
	ReservationID string
}

// Chosen returns the index of the first eligible option that has room, or -1 if the create is refused.
func (v Verdict) Chosen(options []Option) int {
	for i, option := range options {
		if option.Eligible && v.BlockedBy[i] == "" {
			return i
		}
	}
	return -1
}

// BudgetCheck is what a decision says of budgets. It is zero for an organization with no blocking budget.
type BudgetCheck struct {
	Enforced      bool
	RefusedBy     string
	ReservationID string
	// MetadataWarning says what was dropped from the request's tags, which may have kept a budget from covering it.
	MetadataWarning string
}

// admit asks the budgets about a create. Where routing is free to, it puts the providers that have room first.
func (s *Service) admit(ctx context.Context, orgID string, q RoutingInput, metadata json.RawMessage, decision *Decision) {
	var tags Tags
	var warnings []string
	if !domain.IsNull(metadata) {
		tags, warnings = ParseTags(metadata)
	}

	mayMove := decision.Reason == Reason(decision.Policy)
	options := make([]Option, len(decision.Candidates))
	for i, c := range decision.Candidates {
		options[i] = Option{Provider: domain.Normalize(c.Provider), ExpectedCost: q.expectedCost(c), Eligible: i == 0 || mayMove && c.Terms != nil}
	}

	verdict := s.budgets.Admit(ctx, orgID, Admission{Tags: tags, Options: options})
	decision.Budget = BudgetCheck{Enforced: true, ReservationID: verdict.ReservationID, MetadataWarning: strings.Join(warnings, "; ")}
	for i, name := range verdict.BlockedBy {
		if name != "" {
			decision.Candidates[i].BlockedBy = name
			decision.Candidates[i].Note = "no room in the budget " + name
		}
	}

	chosen := verdict.Chosen(options)
	if chosen < 0 {
		decision.Budget.RefusedBy = verdict.BlockedBy[0]
		return
	}
	if mayMove {
		provider := decision.Candidates[chosen].Provider
		slices.SortStableFunc(decision.Candidates, func(a, b Candidate) int {
			return cmp.Or(domain.TrueFirst(a.Provider == provider, b.Provider == provider), domain.TrueFirst(a.BlockedBy == "", b.BlockedBy == ""))
		})
	}
}

// expectedCost prices a create as its run will be priced, so one with no size counts at the provider's default size.
func (q RoutingInput) expectedCost(c Candidate) pricing.Money {
	if c.Terms != nil {
		return c.ExpectedCost
	}
	_, terms := Machine{Size: q.Size, Unsized: q.Size == Size{}, GPU: q.GPU}.pricedAt(q.Prices.For(c.Provider))
	if terms == nil {
		return 0
	}
	return terms.Estimate(q.ExpectedRun)
}

const reservationPrefix = "res_"

// NewReservationID returns an id that carries the cost which it reserves. A run's events then say all there is to know
// about it, however long after the reservation they arrive.
func NewReservationID(cost pricing.Money) string {
	return reservationPrefix + strings.ToLower(rand.Text()) + "_" + strconv.FormatInt(int64(min(cost, pricing.MaxEstimate)), 36)
}

// reservedBy returns the cost that an id carries, and false if NewReservationID did not make it.
func reservedBy(id string) (pricing.Money, bool) {
	rest, hasPrefix := strings.CutPrefix(id, reservationPrefix)
	_, digits, _ := strings.Cut(rest, "_")
	cost, err := strconv.ParseUint(digits, 36, 63)
	if !hasPrefix || err != nil || pricing.Money(cost) > pricing.MaxEstimate {
		return 0, false
	}
	return pricing.Money(cost), true
}
