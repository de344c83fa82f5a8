package sandbox

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	maxProviders = 100

	settingsMaxAge = 3 * time.Second
	mediansMaxAge  = 50 * time.Second
	// These bound a routing call's wait for a value that is not in memory yet. There is a default for a median, and none for settings.
	settingsWait = 2 * time.Second
	mediansWait  = 100 * time.Millisecond

	defaultExpectedRun = 10 * time.Minute
	expectedRunWindow  = 30 * 24 * time.Hour
	minSamples         = 20
	maxRunSamples      = 5000
)

// RoutingStore is what routing reads.
type RoutingStore interface {
	Settings(ctx context.Context, orgID string) (Settings, error)
	Rates(ctx context.Context, orgID string) ([]Rate, error)
	// RunTimes returns the length, in milliseconds, of the latest run samples of a shape that started in a period.
	RunTimes(ctx context.Context, orgID string, shape pricing.Shape, period domain.Period, limit int) ([]int64, error)
	// StartTimes returns, by provider, the milliseconds that each timed create of a period took.
	StartTimes(ctx context.Context, orgID string, period domain.Period) (map[string][]int64, error)
	Attempts(ctx context.Context, orgID string, period domain.Period) (map[string]Attempts, error)
	// CPUSamples returns the latest runs of a period, on one provider, whose size and CPU time are known.
	CPUSamples(ctx context.Context, orgID, provider string, period domain.Period, limit int) ([]CPUSample, error)
}

// RouteRequest asks which provider should start a sandbox.
type RouteRequest struct {
	Providers json.RawMessage `json:"providers"`
	SizeClass string          `json:"size_class"`
	VCPUs     float64         `json:"vcpus"`
	MemoryMiB float64         `json:"memory_mib"`
	GPU       json.RawMessage `json:"gpu"`
	GPUCount  json.RawMessage `json:"gpu_count"`
	Metadata  json.RawMessage `json:"metadata"`
}

// Decision is the answer.
type Decision struct {
	ID          string
	Reason      Reason
	Policy      Policy
	ExpectedRun time.Duration
	Candidates  []Candidate // best first; other calls share them, so they must not be changed
	Budget      BudgetCheck
}

// Equal compares every figure too. One ID stands for decisions that differ in those.
func (d Decision) Equal(other Decision) bool {
	return d.ID == other.ID && d.Reason == other.Reason && d.Policy == other.Policy && d.ExpectedRun == other.ExpectedRun && d.Budget == other.Budget &&
		slices.EqualFunc(d.Candidates, other.Candidates, func(a, b Candidate) bool {
			if a.Terms != nil && b.Terms != nil && *a.Terms == *b.Terms {
				a.Terms = b.Terms
			}
			return a == b
		})
}

// Reroute is a decision that chose another provider than the baseline. Only these are stored:
// a sandbox started on any other is simply not routed.
type Reroute struct {
	DecisionID string
	OrgID      string
	Chosen     string
	RoutedAs
}

// routingState is the part of a RoutingInput that belongs to the organization.
type routingState struct {
	version      uint64 // differs for each load
	settings     Settings
	rates        []Rate
	attempts     map[string]Attempts
	measuredBusy map[string]float64
}

type orgShape struct {
	orgID string
	shape pricing.Shape
}

// Route orders the caller's providers, and asks any blocking budgets for room. It goes on when the database is down.
func (s *Service) Route(ctx context.Context, caller account.Caller, request RouteRequest) (Decision, error) {
	if err := caller.Require(account.ScopeSandboxRoute); err != nil {
		return Decision{}, err
	}
	orgID := caller.Org.ID
	ranked, err := s.rank(ctx, orgID, request)
	if err != nil {
		return Decision{}, err
	}
	input, decision := ranked.input, ranked.decision
	if s.budgets.Enforces(orgID) {
		decision.Candidates = slices.Clone(decision.Candidates)
		s.admit(ctx, orgID, input, request.Metadata, &decision)
		decision.ID = decisionID(orgID, input, decision)
	}
	if decision.Budget.RefusedBy != "" {
		// The rest of the answer stands, since a client that knows nothing of budgets will follow it.
		decision.Reason = ReasonBudgetExceeded
	}

	if chosen := decision.Candidates[0].Provider; chosen != input.Providers[0] {
		s.decisionWriter.addReroute(Reroute{
			DecisionID: decision.ID,
			OrgID:      orgID,
			Chosen:     domain.Normalize(chosen),
			RoutedAs:   RoutedAs{Baseline: domain.Normalize(input.Providers[0]), Shape: input.Size.Shape, GPU: input.GPU},
		})
	}
	s.decisionWriter.setProviderList(orgID, input.Providers, s.now())
	return decision, nil
}

// medianWait says whether a caller would rather have an answer at once, or the medians behind it.
type medianWait bool

const (
	skipSlowMedians medianWait = false
	waitForMedians  medianWait = true
)

func (s *Service) routingInput(ctx context.Context, orgID string, providers []string, m Machine, wait medianWait) (RoutingInput, error) {
	state, err := s.routing.Get(ctx, orgID)
	if err != nil {
		return RoutingInput{}, err
	}
	input := RoutingInput{
		Settings:    state.settings,
		Providers:   providers,
		Size:        m.Size,
		GPU:         m.GPU,
		ExpectedRun: defaultExpectedRun,
		Prices:      Prices{Book: s.prices.Book(ctx), Rates: state.rates, MeasuredBusy: state.measuredBusy},

		stateVersion: state.version,
	}

	expectedRun := s.expectedRuns.Get
	startTimes := s.startTimes.Get
	if wait {
		expectedRun = s.expectedRuns.Await
		startTimes = s.startTimes.Await
	}
	// An answer without the medians is better than no answer, so errors in loading them are ignored.
	if m.Size.Valid() {
		if run, err := expectedRun(ctx, orgShape{orgID: orgID, shape: m.Size.Shape}); err == nil {
			input.ExpectedRun = run
		}
	}
	if state.settings.OwnMeasurements {
		input.Measured.Attempts = state.attempts
		input.Measured.StartTimes, _ = startTimes(ctx, orgID)
	}
	return input, nil
}

// Preload reads what routing needs for an organization, so that its first call waits for nothing.
func (s *Service) Preload(ctx context.Context, orgID string) error {
	state, err := s.routing.Await(ctx, orgID)
	if err != nil {
		return err
	}
	for _, size := range StandardSizes {
		if _, err := s.expectedRuns.Await(ctx, orgShape{orgID: orgID, shape: size.Shape}); err != nil {
			return err
		}
	}
	if state.settings.OwnMeasurements {
		_, err = s.startTimes.Await(ctx, orgID)
	}
	return err
}

func (s *Service) loadRoutingState(ctx context.Context, orgID string) (state routingState, err error) {
	state.version = s.stateLoads.Add(1)
	if state.settings, err = s.store.Settings(ctx, orgID); err != nil {
		return state, err
	}
	if state.rates, err = s.store.Rates(ctx, orgID); err != nil || !state.settings.OwnMeasurements {
		return state, err
	}
	if state.attempts, err = s.store.Attempts(ctx, orgID, s.recentPeriod(attemptsWindow)); err != nil {
		return state, err
	}
	state.measuredBusy, err = s.measureBusy(ctx, orgID, Prices{Book: s.prices.Book(ctx), Rates: state.rates})
	return state, err
}

// loadExpectedRun takes the median of a bounded number of runs. It prefers those that started over a Cap ago: of later ones only
// the shorter have stopped, so the very latest would give too short a time.
func (s *Service) loadExpectedRun(ctx context.Context, key orgShape) (time.Duration, error) {
	window := s.recentPeriod(expectedRunWindow)
	settled := s.now().Add(-Cap)
	var runs []int64
	for _, period := range []domain.Period{{From: window.From, To: settled}, {From: settled, To: window.To}} {
		more, err := s.store.RunTimes(ctx, key.orgID, key.shape, period, maxRunSamples-len(runs))
		if err != nil {
			return defaultExpectedRun, err
		}
		runs = append(runs, more...)
	}
	if len(runs) < minSamples {
		return defaultExpectedRun, nil
	}
	return min(domain.MedianDuration(runs), Cap), nil
}

// recentPeriod returns the period that began a window ago, with room for events from clocks that run ahead.
func (s *Service) recentPeriod(window time.Duration) domain.Period {
	now := s.now()
	return domain.Period{From: now.Add(-window), To: now.Add(maxClockLead)}
}

// DecodeProviders reads a JSON list of providers.
func DecodeProviders(list json.RawMessage) ([]string, error) {
	names, err := domain.DecodeList[string]("providers", list, maxProviders)
	if err != nil {
		return nil, err
	}
	return distinctProviders(names)
}

// distinctProviders keeps the first spelling of each name.
func distinctProviders(names []string) ([]string, error) {
	if len(names) == 0 || len(names) > maxProviders {
		return nil, domain.Invalid("providers", "must name 1 to %d providers, with your usual one first", maxProviders)
	}
	distinct := make([]string, 0, len(names))
	folded := make([]string, 0, len(names))
	for i, name := range names {
		key := domain.Normalize(name)
		if len(name) > pricing.MaxNameBytes || !domain.IsName(key, pricing.MaxNameBytes) {
			return nil, domain.Invalid("providers", "item %d must be a name of 1 to %d bytes", i, pricing.MaxNameBytes)
		}
		if !slices.Contains(folded, key) {
			distinct = append(distinct, name)
			folded = append(folded, key)
		}
	}
	return distinct, nil
}

// decisionID derives an id from the decision's content, so that every server gives the same one and it is stored once.
func decisionID(orgID string, q RoutingInput, decision Decision) string {
	parts := append(make([]string, 0, 16),
		orgID, string(decision.Reason), domain.Normalize(q.Providers[0]),
		q.Size.Class, strconv.FormatFloat(q.Size.VCPUs, 'g', -1, 64), strconv.FormatInt(q.Size.MemoryMiB, 10),
	)
	for _, c := range decision.Candidates {
		parts = append(parts, domain.Normalize(c.Provider))
	}
	if q.GPU.Count > 0 {
		parts = append(parts, "", q.GPU.String()) // no provider has an empty name
	}
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(strings.Join(parts, "\x00"))).String()
}
