package sandbox

import (
	"context"
	"maps"

	"autopilot/domain"
)

const (
	rankingsKept = 1024
	// maxRankingKeyBytes keeps padded requests from filling memory.
	maxRankingKeyBytes = 512
)

// ranking is a decision before any budget is asked, and what it was made from. Calls share one, so it is never changed.
type ranking struct {
	input    RoutingInput
	decision Decision
}

// rankingKey is all of a request that a ranking depends on, as it was sent.
type rankingKey struct {
	orgID                               string
	providers, sizeClass, gpu, gpuCount string
	vcpus, memoryMiB                    float64
}

func (k rankingKey) bytes() int {
	return len(k.providers) + len(k.sizeClass) + len(k.gpu) + len(k.gpuCount)
}

// rank orders a request's providers. An organization's clients ask the same few questions all day, so the last ranking of each
// is used again for as long as nothing behind it has changed.
func (s *Service) rank(ctx context.Context, orgID string, request RouteRequest) (*ranking, error) {
	key := rankingKey{
		orgID: orgID, providers: string(request.Providers), sizeClass: request.SizeClass, vcpus: request.VCPUs, memoryMiB: request.MemoryMiB,
		gpu: string(request.GPU), gpuCount: string(request.GPUCount),
	}
	var providers []string
	var machine Machine
	var err error
	last, isRepeat := s.rankings.Get(key)
	if isRepeat {
		providers, machine = last.input.Providers, Machine{Size: last.input.Size, GPU: last.input.GPU}
	} else if providers, machine, err = request.parse(); err != nil {
		return nil, err
	}

	input, err := s.routingInput(ctx, orgID, providers, machine, skipSlowMedians)
	if err != nil {
		return nil, err
	}
	if isRepeat && input.hasSameSources(last.input) {
		return last, nil
	}

	decision := Decision{Policy: input.Settings.Policy, ExpectedRun: input.ExpectedRun}
	decision.Candidates, decision.Reason = input.Decide()
	decision.ID = decisionID(orgID, input, decision)
	ranked := &ranking{input: input, decision: decision}
	if key.bytes() <= maxRankingKeyBytes {
		s.rankings.Add(key, ranked)
	}
	return ranked, nil
}

func (r RouteRequest) parse() ([]string, Machine, error) {
	providers, err := DecodeProviders(r.Providers)
	if err != nil {
		return nil, Machine{}, err
	}
	size, err := ParseSize(r.SizeClass, r.VCPUs, r.MemoryMiB)
	// A GPU that cannot be read has no price, so the caller's order is kept. That is safer for a create than a refusal.
	gpu, _ := parseGPU(r.GPU, r.GPUCount)
	return providers, Machine{Size: size, GPU: domain.OrZero(gpu)}, err
}

// hasSameSources compares what routingInput takes from each of its caches.
func (q RoutingInput) hasSameSources(other RoutingInput) bool {
	return q.stateVersion == other.stateVersion && q.Prices.Book == other.Prices.Book && q.ExpectedRun == other.ExpectedRun &&
		maps.Equal(q.Measured.StartTimes, other.Measured.StartTimes)
}
