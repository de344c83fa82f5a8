// Package routing chooses a runner for each job of a workflow run, and accounts for what the jobs then cost.
//
// There are two ways in. Route takes a Request from a workflow and returns a Decision, which has a Placement for each
// job. The choice is made by a Placer, which reads no store and no clock. Record takes an Event: what GitHub says has
// happened to a job or a run, whether that came by webhook or any other way.
//
// Both end in a runUpdate, which derives each Job from its report and its Run, and stores what changed. Events may
// therefore arrive late, twice or out of order. A placement counts as a job at its estimated cost until a reported job
// follows it or its run ends.
//
// Routing and accounting share a package because each feeds the other in one transaction: a decision counts against its
// provider's limits at once, and finished jobs make up the History from which the next decision is estimated.
package routing

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/groupcommit"
	"autopilot/domain/pricing"
)

// Service routes jobs and records what becomes of them.
type Service struct {
	store     Store
	prices    *pricing.Service
	now       domain.Clock
	busyWaits *cache.Cache[string, map[string]time.Duration] // by organization, then by runner key
	events    *groupcommit.Batcher[*submission]
	routing   atomic.Int32 // the calls to Route that are under way
	// failureLog limits logging, because an outage fails every request and a line for each could fill the disk.
	failureLog *rate.Limiter
}

// NewService returns a Service over store.
func NewService(store Store, prices *pricing.Service, workers *background.Group, now domain.Clock) *Service {
	s := &Service{store: store, prices: prices, now: storage.Clock(now), failureLog: rate.NewLimiter(1, 20)}
	options := cache.Options{MaxAge: busyRunnerMaxAge, RefreshInterval: busyRunnerRefresh}
	s.busyWaits = cache.New(workers, now, options, s.measureBusyWaits)
	s.events = groupcommit.New(workers, commitLimits, s.commit)
	return s
}
