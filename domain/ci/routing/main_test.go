package routing_test

import (
	"encoding/json"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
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

// outcomes returns a job's runs on one runner, which all passed and lasted as given, the latest first.
func outcomes(runs ...time.Duration) (o routing.Outcomes) {
	for i, run := range runs {
		o.Passed = append(o.Passed, routing.Sample{ID: int64(run), EndedMS: noon.UnixMilli() - int64(i), RunMS: run.Milliseconds()})
	}
	return o
}

// measured returns the stats of a job that has a median on each of these runners.
func measured(medians map[string]time.Duration) routing.JobStats {
	history := routing.History{Runners: map[string]routing.Outcomes{}}
	for runner, median := range medians {
		history.Runners[runner] = outcomes(median, median, median)
	}
	return routing.NewJobStats([]routing.History{history}, routing.LastRun{})
}
