package sandbox

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/domain/groupcommit"
	"autopilot/domain/pricing"
)

// Store keeps everything about sandboxes.
type Store interface {
	RoutingStore
	DecisionStore
	ReportStore
	// Update runs change in a transaction that excludes the organization's other updates, on any server.
	// It returns nil only once that is on disk. change may be run again from its start.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
	// Repricings returns an organization's unfinished repricings.
	Repricings(ctx context.Context, orgID string) ([]Repricing, error)
	// OrgsToFinalize returns the organizations that have RunsToFinalize.
	OrgsToFinalize(ctx context.Context, now time.Time) ([]string, error)
	// HasUrgentWriters reports whether something that cannot wait long has lately had to share the store's one writer.
	HasUrgentWriters() bool
	// MeasurePeaks does a step of the upkeep that lets TopTags skip a key, and reports whether there is more to do.
	MeasurePeaks(ctx context.Context, now time.Time) (more bool, err error)
	IngestWarnings(ctx context.Context, orgID string) ([]IngestWarning, error)
}

// Tx is one organization's records, inside an Update.
type Tx interface {
	EventTx
	IngestTx
	FinalizeTx
	RateTx
	RepricingTx
	AuditTx
	Settings(ctx context.Context) (Settings, error)
	SaveSettings(ctx context.Context, settings Settings) error
}

// AuditTx adds to the audit log, in the transaction that makes the change.
type AuditTx interface {
	Audit(ctx context.Context, changes []audit.Change) error
}

// PriceBooks gives the list prices in effect.
type PriceBooks interface {
	// Book answers at once, with a copy that may be stale.
	Book(ctx context.Context) *pricing.Book
	// CurrentBook waits for an up-to-date copy, and is for prices that will be stored.
	CurrentBook(ctx context.Context) *pricing.Book
}

// Service holds the use cases of sandboxes.
type Service struct {
	store   Store
	prices  PriceBooks
	budgets Budgets
	now     domain.Clock

	routing      *cache.Cache[string, routingState]
	expectedRuns *cache.Cache[orgShape, time.Duration]
	startTimes   *cache.Cache[string, map[string]StartTimes]
	stateLoads   atomic.Uint64
	rankings     *lru.Cache[rankingKey, *ranking]

	decisionWriter *decisionWriter
	parsers        *semaphore.Weighted
	eventBatcher   *groupcommit.Batcher[*submission]
}

// NewService returns a Service. A server must also run WriteDecisions, and hand its tasks to Reprice and Finalize.
func NewService(store Store, prices PriceBooks, budgets Budgets, workers *background.Group, now domain.Clock) *Service {
	s := &Service{store: store, prices: prices, budgets: budgets, now: now, decisionWriter: newDecisionWriter(store, workers)}
	s.routing = cache.New(workers, now, cache.Options{MaxAge: settingsMaxAge, MissWait: settingsWait, Silence: store.Silence}, s.loadRoutingState)
	medians := cache.Options{MaxAge: mediansMaxAge, MissWait: mediansWait, Silence: store.Silence}
	s.expectedRuns = cache.New(workers, now, medians, s.loadExpectedRun)
	s.startTimes = cache.New(workers, now, medians, s.loadStartTimes)
	s.rankings, _ = lru.New[rankingKey, *ranking](rankingsKept) // fails only for a size below 1
	s.parsers = semaphore.NewWeighted(int64(max(1, runtime.NumCPU()/2)))
	s.eventBatcher = groupcommit.New(workers, commitLimits(store.HasUrgentWriters), s.commit)
	return s
}

// WriteDecisions saves the routing decisions that could not be saved when they were made, until ctx ends.
func (s *Service) WriteDecisions(ctx context.Context) {
	s.decisionWriter.run(ctx)
}
