// Package retention deletes an organization's single sandboxes, jobs and decisions once they are older than it wants to keep.
//
// Each product has a domain.Horizon. A purge first moves the horizon, in one small transaction. From then on, events from
// before it are refused, and so is any question about that time which the totals cannot answer. Only then are rows deleted,
// a few at a time. So no answer depends on how far the deleting has come.
package retention

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

const (
	// MinDays outlasts all that reads single rows by itself: a budget's preview of last month (68 days), a workflow run and its
	// re-runs (65), the first import from GitHub and the proof of a label (90), and the medians and alerts (30).
	MinDays = 90
	// MaxDays is ten years.
	MaxDays = 3650
)

// Products are purged apart, since each has its own statements.
var Products = []spend.Product{spend.Sandboxes, spend.CI}

// Store keeps the setting and the state of each purge, and does the deleting.
type Store interface {
	Policy(ctx context.Context, orgID string) (Policy, error)
	// SetDays stores the days, or removes them if they are 0. In the same transaction it audits the change and enqueues the purges.
	SetDays(ctx context.Context, orgID string, days int, changes func(before int) ([]audit.Change, error)) error
	// EnqueuePurges enqueues a PurgeTask for each product of every organization that has retention on.
	EnqueuePurges(ctx context.Context) error

	Purge(ctx context.Context, key Key) (Purge, error)
	// Survey describes what is stored between the horizon and a time.
	Survey(ctx context.Context, key Key, before time.Time) (Survey, error)
	// Count returns about how many sandboxes or jobs a purge up to a time would delete.
	Count(ctx context.Context, key Key, before time.Time) (int64, error)
	// Unfinished counts the runs from before a time that never ended.
	Unfinished(ctx context.Context, key Key, before time.Time) (int64, error)

	// Begin stores a plan's hold, and moves the horizon if the plan does. If the plan's survey no longer holds, it reports
	// false and does neither.
	Begin(ctx context.Context, key Key, plan Plan) (bool, error)
	// Step deletes a few rows, in one short transaction, and reports whether the purge has more.
	Step(ctx context.Context, key Key, now time.Time) (more bool, err error)
}

// Key names the purge of one product.
type Key struct {
	OrgID   string
	Product spend.Product
}

// Policy is what an organization has asked for.
type Policy struct {
	Days int // 0 to keep everything
	Zone *time.Location
}

// cutoff returns the start of the oldest day to keep.
func (p Policy) cutoff(now time.Time) time.Time {
	return domain.DayOffset(now.In(p.Zone), -p.Days)
}

// Purge is how far the purge of one product has come.
type Purge struct {
	Product spend.Product
	Horizon domain.Horizon
	// Running means that rows from before the horizon are still being deleted.
	Running bool
	// Deleted counts the sandboxes or jobs that have ever been.
	Deleted int64
	// Hold is what kept the horizon back when it was last due to move, or nil.
	Hold *Hold
}

// Survey is all that a plan rests on, so two equal ones give the same plan.
type Survey struct {
	Days     int
	Closings int
	// FirstAt is the time of the first run or job ever.
	FirstAt time.Time
	// HasRecords means that something is stored from before the time that was asked about.
	HasRecords bool
	// Repricing means that an unfinished one has yet to get past that time.
	Repricing bool
	// Cost changes with any late event that statements would have to bill.
	Cost pricing.Money
}

// HoldReason is why a purge stops short. The values are stored, and are part of the JSON API.
type HoldReason string

// The reasons.
const (
	MonthNotClosed     HoldReason = "month_not_closed"
	MonthPartlyKept    HoldReason = "month_partly_kept"
	UnbilledAdjustment HoldReason = "unbilled_adjustment"
	Repricing          HoldReason = "repricing"
)

// Hold keeps a purge from reaching as far as the setting asks.
type Hold struct {
	Reason HoldReason `json:"reason"`
	// Month and GroupBy name the statements, for any reason but Repricing.
	Month   billing.Month `json:"month,omitzero"`
	GroupBy string        `json:"group_by,omitzero"`
}

// Service sets retention, and carries it out.
type Service struct {
	Store      Store
	Statements *statements.Service
	Now        domain.Clock
}

// Status is an organization's setting, and what has come of it.
type Status struct {
	Days     int // 0 if retention is off
	Products []ProductStatus
}

// ProductStatus is a Purge, and what it has left.
type ProductStatus struct {
	Purge
	// Unfinished counts the runs from before the horizon that never ended. Their sandboxes are spared.
	Unfinished int64
}

// Status returns how retention stands.
func (s *Service) Status(ctx context.Context, caller account.Caller) (Status, error) {
	if err := caller.RequireReader(); err != nil {
		return Status{}, err
	}
	return s.status(ctx, caller.Org.ID)
}

func (s *Service) status(ctx context.Context, orgID string) (Status, error) {
	policy, err := s.Store.Policy(ctx, orgID)
	if err != nil {
		return Status{}, err
	}

	status := Status{Days: policy.Days}
	for _, product := range Products {
		key := Key{OrgID: orgID, Product: product}
		var p ProductStatus
		if p.Purge, err = s.Store.Purge(ctx, key); err != nil {
			return Status{}, err
		}
		if p.Unfinished, err = s.Store.Unfinished(ctx, key, p.Horizon.Time); err != nil {
			return Status{}, err
		}
		status.Products = append(status.Products, p)
	}
	return status, nil
}

// Set keeps single records for some days, or for good if days is nil. What has been purged stays purged.
func (s *Service) Set(ctx context.Context, caller account.Caller, days *int) (Status, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Status{}, err
	}
	if days != nil {
		if err := checkDays(*days); err != nil {
			return Status{}, err
		}
	}

	type audited struct {
		Days int `json:"retention_days,omitzero"`
	}
	after := domain.OrZero(days)
	edit := audit.Edit{Caller: caller, Area: audit.Organization, At: s.Now(), Subject: "Retention"}
	err := s.Store.SetDays(ctx, caller.Org.ID, after, func(before int) ([]audit.Change, error) {
		return edit.Diff(audited{Days: before}, audited{Days: after})
	})
	if err != nil {
		return Status{}, err
	}
	return s.status(ctx, caller.Org.ID)
}

func checkDays(days int) error {
	if days < MinDays || days > MaxDays {
		return domain.Invalid("days", "must be a whole number from %d to %d; budgets, alerts and routing read the last %d days", MinDays, MaxDays, MinDays)
	}
	return nil
}
