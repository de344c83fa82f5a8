package routing_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

var (
	noon = time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)
	book = citest.PriceBook(noon)

	organization = settings.Level{}
	workflow     = settings.Level{Repository: "acme/api", WorkflowPath: ".github/workflows/ci.yml"}
)

// TestMain makes the property tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=10000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// parse reads a routing request from the workflow, given its other members.
func parse(members string) (routing.Request, error) {
	return routing.ParseRequest(json.RawMessage(`{"repository":"acme/api","workflow_path":"ci.yml",` + members + `}`))
}

func connected(providers ...string) settings.Config {
	config := settings.Config{Providers: map[string]settings.ProviderSettings{}, Settings: map[settings.Level]settings.Values{}}
	for _, name := range providers {
		config.Providers[name] = settings.ProviderSettings{Connected: true}
	}
	return config
}

func placerFor(t require.TestingT, request routing.Request, config settings.Config, observed routing.Observations) *routing.Placer {
	placer, err := routing.NewPlacer(request, settings.Resolve(book, config, request.Level, noon), observed)
	require.NoError(t, err)
	return placer
}

// runTimes is a job's successes by runner, the latest first.
type runTimes = map[string][]time.Duration

// statsOf returns the stats of a matrix whose legs all passed with the same times.
func statsOf(legs int, times runTimes) routing.JobStats {
	catalog := runners.NewCatalog(book, runners.Overrides{})
	var histories []routing.History
	for leg := range legs {
		for label, runs := range times {
			runner, _ := catalog.Find(label)
			h := routing.History{JobOnRunner: routing.JobOnRunner{Name: fmt.Sprint("test-", leg), Runner: label}, Provider: runner.Provider}
			for i, run := range runs {
				h.Results = append(h.Results, routing.Result{
					RunID:   fmt.Sprint(label, i),
					Outcome: routing.Passed,
					AtMS:    noon.UnixMilli() - int64(i),
					RunMS:   run.Milliseconds(),
				})
			}
			histories = append(histories, h)
		}
	}
	return routing.NewJobStats(histories)
}

// measured returns the stats of a job that has a median on each of these runners.
func measured(medians map[string]time.Duration) routing.JobStats {
	times := runTimes{}
	for runner, median := range medians {
		times[runner] = []time.Duration{median, median, median}
	}
	return statsOf(1, times)
}
