package monitor

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const (
	// A run is forgotten once it has lasted minForgotten, and these multiples of its peers' median and 99th percentile.
	minForgotten = 2 * time.Hour
	timesMedian  = 10
	timesLongest = 2
	minPeers     = 20

	peersWindow = 30 * 24 * time.Hour
	peersRead   = 1000
	// A norm that took this many rows to learn is slow to read and slow to change, so it is kept for a while.
	busyKindRows    = 200
	busyKindRefresh = 10 * time.Minute
)

// PeerStore reads the runs that a running one is compared with.
type PeerStore interface {
	// LatestRunsLike returns the runs that started last in a period. It may include some on other machines.
	LatestRunsLike(ctx context.Context, orgID string, machine sandbox.Machine, period domain.Period, limit int) ([]sandbox.Run, error)
}

// ForgottenRun is a running sandbox that has run far longer than others like it.
type ForgottenRun struct {
	sandbox.Run
	Length time.Duration
	// Usual is the median length of the others.
	Usual time.Duration
	// Cost is its cost so far, and Hourly that of each further hour. Both are zero if it is unpriced.
	Cost   pricing.Money
	Hourly pricing.Money
}

// kind is what makes one organization's runs alike.
type kind struct {
	orgID, provider string
	shape           pricing.Shape
	unsized         bool
	gpu             pricing.GPU
}

func kindOf(orgID string, run sandbox.Run) kind {
	return kind{orgID: orgID, provider: run.Provider, shape: run.Size.Shape, unsized: run.Unsized, gpu: run.GPU}
}

// norm is how long the runs of a kind last. It is zero if too few have ended to tell.
type norm struct {
	usual, limit time.Duration
}

func normOf(lengths []time.Duration) norm {
	if len(lengths) < minPeers {
		return norm{}
	}
	slices.Sort(lengths)
	median := lengths[len(lengths)/2]
	longest := lengths[(len(lengths)-1)*99/100]
	return norm{usual: median, limit: max(minForgotten, timesMedian*median, timesLongest*longest)}
}

func (n norm) isExceededBy(length time.Duration) bool {
	return n.limit > 0 && length >= n.limit
}

// ForgottenFinder lists forgotten sandboxes, for their alert and for the pages.
type ForgottenFinder struct {
	spend *spend.View
	store PeerStore
	norms memo[kind, norm]
}

// NewForgottenFinder returns a ForgottenFinder.
func NewForgottenFinder(view *spend.View, store PeerStore) *ForgottenFinder {
	return &ForgottenFinder{spend: view, store: store}
}

// List returns the organization's forgotten sandboxes, the most expensive first. It must not be called inside spend.View.Read.
func (f *ForgottenFinder) List(ctx context.Context, caller account.Caller) ([]ForgottenRun, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return f.find(ctx, caller.Org.ID)
}

func (f *ForgottenFinder) find(ctx context.Context, orgID string) ([]ForgottenRun, error) {
	var running iter.Seq[sandbox.Run]
	var now time.Time
	err := f.spend.Read(ctx, orgID, func(r *spend.Reader) (err error) {
		now = r.Now
		running, err = r.Running(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}

	norms := map[kind]norm{}
	var forgotten []ForgottenRun
	for run := range running {
		length := now.Sub(run.StartedAt)
		if length < minForgotten {
			continue
		}
		k := kindOf(orgID, run)
		n, known := norms[k]
		if !known {
			if n, err = f.norm(ctx, k, run.Machine, now); err != nil {
				return nil, err
			}
			norms[k] = n
		}
		if n.isExceededBy(length) {
			forgotten = append(forgotten, newForgottenRun(run, n, now))
		}
	}
	slices.SortFunc(forgotten, func(a, b ForgottenRun) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.ID, b.ID))
	})
	return forgotten, nil
}

func newForgottenRun(run sandbox.Run, n norm, now time.Time) ForgottenRun {
	estimate := run.EstimateAt(now)
	forgotten := ForgottenRun{Run: run, Length: estimate.Length, Usual: n.usual, Cost: domain.OrZero(estimate.Cost)}
	if run.Terms != nil {
		forgotten.Hourly = pricing.USD(run.Terms.Hourly.Dollars())
	}
	return forgotten
}

func (f *ForgottenFinder) norm(ctx context.Context, k kind, machine sandbox.Machine, now time.Time) (norm, error) {
	if n, known := f.norms.get(k, now); known {
		return n, nil
	}

	// Of the latest runs only the short ones have ended yet, so older ones are read too.
	yesterday := now.Add(-24 * time.Hour)
	var lengths []time.Duration
	rows := 0
	for _, period := range []domain.Period{{From: now.Add(-peersWindow), To: yesterday}, {From: yesterday, To: now}} {
		runs, err := f.store.LatestRunsLike(ctx, k.orgID, machine, period, peersRead)
		if err != nil {
			return norm{}, err
		}
		rows += len(runs)
		for _, run := range runs {
			if kindOf(k.orgID, run) == k && !run.StoppedAt.Before(run.StartedAt) && !run.EndedByAdmin && !run.Voided {
				lengths = append(lengths, run.StoppedAt.Sub(run.StartedAt))
			}
		}
	}

	n := normOf(lengths)
	if rows >= busyKindRows {
		f.norms.put(k, n, now, busyKindRefresh)
	}
	return n, nil
}
