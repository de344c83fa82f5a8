package pricing

import (
	"slices"
	"time"

	"autopilot/domain"
)

var burstModes = []string{"concurrent", "burst", ""}

// BenchmarkOutcome lists a benchmark file's providers by what the import did with them.
type BenchmarkOutcome struct {
	Updated []string
	Skipped []string // the benchmark did not run them
	Unknown []string // the book does not list them
}

// burstFile is a result of ComputeSDK's burst benchmark.
type burstFile struct {
	Timestamp string `json:"timestamp"`
	Results   []struct {
		Provider    string   `json:"provider"`
		Mode        string   `json:"mode"`
		Skipped     bool     `json:"skipped"`
		SuccessRate *float64 `json:"successRate"`
		Summary     struct {
			TimeToInteractive struct {
				Median float64 `json:"median"`
			} `json:"ttiMs"`
		} `json:"summary"`
	} `json:"results"`
}

// parseBenchmark returns the figures for each of book's providers that the file measured.
func parseBenchmark(data []byte, book *Book) (map[string]Benchmark, BenchmarkOutcome, error) {
	var file burstFile
	var outcome BenchmarkOutcome
	if err := domain.DecodeJSON(data, &file); err != nil {
		return nil, outcome, err
	}
	if len(file.Results) == 0 || file.Timestamp == "" {
		return nil, outcome, domain.Errorf(domain.CodeInvalid, "Expected a ComputeSDK burst result, with a timestamp and results.")
	}

	var problems domain.FieldErrors
	ranAt, _, err := domain.ParseTimeIn(file.Timestamp, time.UTC)
	if err != nil {
		problems.Add("timestamp", "%v", err)
	}
	date := ranAt.UTC().Format(time.DateOnly)
	figures := map[string]Benchmark{}
	for _, result := range file.Results {
		name := domain.Normalize(result.Provider)
		switch {
		case !slices.Contains(burstModes, domain.Normalize(result.Mode)):
			return nil, outcome, domain.Invalid(name+": mode",
				"is %q; only a burst result can be compared with the other start times", domain.Truncate(result.Mode, MaxNameBytes))
		case result.Skipped:
			outcome.Skipped = append(outcome.Skipped, name)
		case slices.Contains(outcome.Updated, name):
			problems.Add(name+": provider", "is listed twice")
		case indexOf(book.SandboxProviders, name) < 0:
			outcome.Unknown = append(outcome.Unknown, name)
		case result.SuccessRate == nil:
			problems.Add(name+": successRate", "is required")
		default:
			checkRange(name+": successRate", *result.SuccessRate, 0, 1, &problems)
			benchmark := Benchmark{SuccessRate: result.SuccessRate, BenchmarkAsOf: date}
			if *result.SuccessRate > 0 {
				median := result.Summary.TimeToInteractive.Median
				checkRange(name+": summary.ttiMs.median", median, 1, maxBillingMS, &problems)
				benchmark.StartTimeMS = &median
			}
			figures[name] = benchmark
			outcome.Updated = append(outcome.Updated, name)
		}
	}
	return figures, outcome, problems.Err()
}
