package sandbox

import (
	"context"
	"sync"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/domain/pricing"
)

// Store keeps everything about sandboxes.
type Store interface {
	RoutingStore
	ReportStore
	// Update runs change in a transaction, alone among the organization's updates on any server.
	// It returns nil only once that is on disk. change may be run again from its start.
	Update(ctx context.Context, orgID string, change func(Ledger) error) error
	// Repricings returns the unfinished repricings of every organization.
	Repricings(ctx context.Context) ([]Repricing, error)
	Notices(ctx context.Context, orgID string) ([]Notice, error)
}

// Ledger is one organization's records, inside an Update.
type Ledger interface {
	EventLedger
	RateLedger
	Settings(ctx context.Context) (Settings, error)
	SaveSettings(ctx context.Context, settings Settings) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// Service holds the use cases of sandboxes.
type Service struct {
	store  Store
	prices *pricing.Service
	now    domain.Clock

	routing      *cache.Cache[string, routingState]
	expectedRuns *cache.Cache[orgShape, time.Duration]
	startTimes   *cache.Cache[string, map[string]StartTimes]
	journal      *journal
	intake       *intake
	repricingDue chan struct{}
}

// NewService returns a Service. Its Run must be running for as long as it serves.
func NewService(store Store, prices *pricing.Service, workers *background.Group, now domain.Clock) *Service {
	s := &Service{store: store, prices: prices, now: now, journal: newJournal(store), repricingDue: make(chan struct{}, 1)}
	s.routing = cache.New(workers, now, cache.Options{MaxAge: settingsMaxAge}, s.loadRoutingState)
	s.expectedRuns = cache.New(workers, now, cache.Options{MaxAge: mediansMaxAge}, s.loadExpectedRun)
	s.startTimes = cache.New(workers, now, cache.Options{MaxAge: mediansMaxAge}, s.loadStartTimes)
	s.intake = newIntake(s.commit)
	return s
}

// Run does the work that no request waits for, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { s.journal.run(ctx) })
	workers.Go(func() { s.runRepricings(ctx) })
	workers.Wait()
}
