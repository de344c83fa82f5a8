package ci_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci"
	"autopilot/domain/pricing"
)

var (
	noon = time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)
	book *pricing.Book

	organization = ci.Level{}
	workflow     = ci.Level{Repository: "acme/api", WorkflowPath: ".github/workflows/ci.yml"}
)

// TestMain makes the property tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=10000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	prices, err := os.ReadFile("../pricing/books/runner-prices.json")
	if err == nil {
		book, err = pricing.ParseBook(prices, noon)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// parse reads a routing request from the workflow, given its other members.
func parse(members string) (ci.Request, error) {
	return ci.ParseRequest(json.RawMessage(`{"repository":"acme/api","workflow_path":"ci.yml",` + members + `}`))
}

func connected(providers ...string) ci.Config {
	config := ci.Config{Providers: map[string]ci.ProviderSettings{}, Settings: map[ci.Level]ci.Settings{}}
	for _, name := range providers {
		config.Providers[name] = ci.ProviderSettings{Connected: true}
	}
	return config
}

func placerFor(t require.TestingT, request ci.Request, config ci.Config, evidence ci.Evidence) *ci.Placer {
	placer, err := ci.NewPlacer(request, ci.NewSetup(book, config, request.Level, noon), evidence)
	require.NoError(t, err)
	return placer
}

// outcomes returns a job's runs on one runner, which all passed and lasted as given, the latest first.
func outcomes(runs ...time.Duration) (o ci.Outcomes) {
	for i, run := range runs {
		o.Passed = append(o.Passed, ci.Sample{ID: int64(run), EndedMS: noon.UnixMilli() - int64(i), RunMS: run.Milliseconds()})
	}
	return o
}

// measured is the experience of a job that has a median on each of these runners.
func measured(medians map[string]time.Duration) ci.Experience {
	history := ci.History{Runners: map[string]ci.Outcomes{}}
	for runner, median := range medians {
		history.Runners[runner] = outcomes(median, median, median)
	}
	return ci.NewExperience([]ci.History{history}, ci.LastRun{})
}
