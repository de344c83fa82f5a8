// Package spend is the one view of what sandboxes and CI cost together. Budgets, alerts and the Overview all read it, so
// they agree with each other and with the two products' own reports.
//
// A sandbox's cost belongs to the time in which it accrued, and a CI job's to the time at which the CI report counts it.
package spend

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// Product is what is paid for.
type Product string

// The products, and both together.
const (
	Sandboxes Product = "sandboxes"
	CI        Product = "ci"
	All       Product = "all"
)

// Products lists every product.
var Products = []Product{Sandboxes, CI, All}

// Scope is a part of an organization's spend. Each empty field but Product lets everything through.
type Scope struct {
	Product    Product
	Provider   string
	Repository string
	Tag        sandbox.Tag
}

// HasSandboxes reports whether any sandbox can be in the scope. A sandbox belongs to no repository.
func (s Scope) HasSandboxes() bool {
	return s.Product != CI && s.Repository == ""
}

// HasCI reports whether any CI job can be in the scope. A job has no tags.
func (s Scope) HasCI() bool {
	return s.Product != Sandboxes && s.Tag.Key == ""
}

// Amount is a cost, and the count of what is missing from it.
type Amount struct {
	Cost pricing.Money
	// Unpriced counts the runs and jobs that have no price.
	Unpriced int64
}

// Add returns the sum.
func (a Amount) Add(other Amount) Amount {
	return Amount{Cost: a.Cost + other.Cost, Unpriced: a.Unpriced + other.Unpriced}
}

// concurrentReads leaves some of the database's read connections free for keys and routing. Each read may take two.
const concurrentReads = 2

// View reads any organization's spend. Whoever calls it has checked that their caller may.
type View struct {
	sandboxes sandbox.SnapshotStore
	ci        reports.Store
	now       domain.Clock
	reads     *semaphore.Weighted
}

// NewView returns a View over the two products' stores.
func NewView(sandboxes sandbox.SnapshotStore, ci reports.Store, now domain.Clock) *View {
	return &View{sandboxes: sandboxes, ci: ci, now: now, reads: semaphore.NewWeighted(concurrentReads)}
}

// Read runs read on an organization's spend as of now. Only a few reads run at once, so read must not start another.
func (v *View) Read(ctx context.Context, orgID string, read func(*Reader) error) error {
	if err := v.reads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer v.reads.Release(1)
	return v.sandboxes.Snapshot(ctx, orgID, v.withReader(orgID, read))
}

// ReadUrgently is Read without the wait for a turn. It is for the rare read that creates are waiting on.
func (v *View) ReadUrgently(ctx context.Context, orgID string, read func(*Reader) error) error {
	return v.sandboxes.UrgentSnapshot(ctx, orgID, v.withReader(orgID, read))
}

func (v *View) withReader(orgID string, read func(*Reader) error) func(sandbox.Snapshot) error {
	return func(snapshot sandbox.Snapshot) error {
		return read(newReader(v, orgID, snapshot, v.now().Truncate(time.Millisecond)))
	}
}

// RunLog returns what has changed in an organization's sandboxes since a Reader's LogEnd.
func (v *View) RunLog(ctx context.Context, orgID string, after int64) ([]sandbox.LogEntry, error) {
	return v.sandboxes.RunLog(ctx, orgID, after)
}

// CIByProvider returns a period's CI cost, for a caller that has no need of a Reader.
func (v *View) CIByProvider(ctx context.Context, orgID string, period domain.Period) (map[string]pricing.Money, error) {
	costs := map[string]pricing.Money{}
	return costs, v.ci.View(ctx, orgID, func(ci reports.Reader) error {
		return ci.EachCost(ctx, period, func(_ time.Time, provider string, cost pricing.Money) { costs[provider] += cost })
	})
}
