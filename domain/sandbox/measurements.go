package sandbox

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	startTimesWindow = 7 * 24 * time.Hour
	attemptsWindow   = time.Hour
	failuresWindow   = 24 * time.Hour
	cpuWindow        = 30 * 24 * time.Hour
	maxCPUSamples    = 500
)

// StartTimes sums up a provider's timed creates.
type StartTimes struct {
	Count    int
	MedianMS float64
}

// Enough reports whether routing goes by them.
func (t StartTimes) Enough() bool { return t.Count >= minSamples }

// Attempts counts a provider's creates.
type Attempts struct {
	Started int
	Failed  map[FailureClass]int
}

// Count returns how many creates there were.
func (a Attempts) Count() int {
	count := a.Started
	for _, failed := range a.Failed {
		count += failed
	}
	return count
}

// Enough reports whether routing goes by them.
func (a Attempts) Enough() bool { return a.Count() >= minSamples }

// SuccessRate needs at least one attempt.
func (a Attempts) SuccessRate() float64 { return float64(a.Started) / float64(a.Count()) }

// Measurements are an organization's own figures, by provider. The zero value has none.
type Measurements struct {
	StartTimes map[string]StartTimes
	Attempts   map[string]Attempts
}

// metricsFor prefers each own figure that rests on enough creates to the benchmark's.
func (m Measurements) metricsFor(provider string, benchmark pricing.Benchmark) (startTime, successRate Metric) {
	provider = domain.Normalize(provider)
	if own := m.StartTimes[provider]; own.Enough() {
		startTime = Metric{Value: own.MedianMS, Source: FromOwn}
	} else if benchmark.StartTimeMS != nil {
		startTime = Metric{Value: *benchmark.StartTimeMS, Source: FromBenchmark}
	}
	if own := m.Attempts[provider]; own.Enough() {
		successRate = Metric{Value: own.SuccessRate(), Source: FromOwn}
	} else if benchmark.SuccessRate != nil {
		successRate = Metric{Value: *benchmark.SuccessRate, Source: FromBenchmark}
	}
	return startTime, successRate
}

func (s *Service) loadStartTimes(ctx context.Context, orgID string) (map[string]StartTimes, error) {
	samples, err := s.store.StartTimes(ctx, orgID, s.recentPeriod(startTimesWindow))
	times := map[string]StartTimes{}
	for provider, millis := range samples {
		times[provider] = StartTimes{Count: len(millis), MedianMS: domain.Median(millis)}
	}
	return times, err
}

// CPUSample is how much CPU one run used.
type CPUSample struct {
	VCPUs       float64
	RunMS       int64
	ActiveCPUMS int64
}

// measureBusy returns the median busy percentage of each provider that bills CPU only while busy, where there are enough samples.
func (s *Service) measureBusy(ctx context.Context, orgID string, prices Prices) (map[string]float64, error) {
	busy := map[string]float64{}
	for _, provider := range prices.Providers() {
		if !domain.OrZero(prices.For(provider).ActiveCPU) {
			continue
		}
		samples, err := s.store.CPUSamples(ctx, orgID, provider, s.recentPeriod(cpuWindow), maxCPUSamples)
		if err != nil {
			return nil, err
		}
		if len(samples) < minSamples {
			continue
		}
		const hundredths = 100 // of a percent, since Median takes whole numbers
		busy[provider] = domain.Median(domain.Map(samples, func(c CPUSample) int64 {
			return int64(math.Round(min(1, float64(c.ActiveCPUMS)/(c.VCPUs*float64(c.RunMS))) * 100 * hundredths))
		})) / hundredths
	}
	return busy, nil
}

// Measurement is how one provider has done for an organization, beside the public benchmark.
type Measurement struct {
	Provider   string
	Benchmark  pricing.Benchmark
	StartTimes StartTimes // over 7 days
	LastHour   Attempts
	LastDay    Attempts
}

// Measurements returns every provider in recent use, by name, whether or not routing goes by its own figures.
func (s *Service) Measurements(ctx context.Context, caller account.Caller) ([]Measurement, error) {
	prices, err := s.Prices(ctx, caller)
	if err != nil {
		return nil, err
	}
	startTimes, err := s.startTimes.Await(ctx, caller.Org.ID)
	if err != nil {
		return nil, err
	}
	lastHour, err := s.store.Attempts(ctx, caller.Org.ID, s.recentPeriod(attemptsWindow))
	if err != nil {
		return nil, err
	}
	lastDay, err := s.store.Attempts(ctx, caller.Org.ID, s.recentPeriod(failuresWindow))
	if err != nil {
		return nil, err
	}

	names := slices.AppendSeq(slices.Collect(maps.Keys(startTimes)), maps.Keys(lastDay))
	slices.Sort(names)
	var rows []Measurement
	for _, name := range slices.Compact(names) {
		rows = append(rows, Measurement{
			Provider:   name,
			Benchmark:  prices.For(name).Benchmark,
			StartTimes: startTimes[name],
			LastHour:   lastHour[name],
			LastDay:    lastDay[name],
		})
	}
	return rows, nil
}
