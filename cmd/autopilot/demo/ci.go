package demo

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"autopilot/domain/ci/settings"
)

type workflow struct {
	repository, file, name string
	jobs                   []job
	policy                 string // set in the workflow's file
	public                 bool
	unrouted               bool
}

type job struct {
	key, label  string
	displayName string // if it is not the key
	listed      bool   // the routing request gives its display name
	run         time.Duration
	matrix      []string
	failsOn     string // a provider
	flaky       bool   // it often fails, and then passes in a re-run
}

// The earlier ones run more often.
var workflows = []workflow{
	{
		repository: "sample/api",
		file:       "ci.yml",
		name:       "CI",
		jobs: []job{
			{key: "test", displayName: "Backend / Test", label: "ubuntu-latest-16-cores", run: 80 * time.Minute, matrix: []string{"sqlite", "postgres", "mysql"}},
			{key: "lint", displayName: "Static checks", listed: true, label: "ubuntu-latest", run: 4 * time.Minute},
		},
	},
	{
		repository: "sample/web",
		file:       "ci.yml",
		name:       "CI",
		policy:     "cheapest",
		jobs: []job{
			{key: "build", label: "ubuntu-latest-4-cores", run: 19 * time.Minute},
			{key: "browser-tests", displayName: "Browser tests", label: "ubuntu-latest-16-cores", run: 95 * time.Minute, flaky: true},
		},
	},
	{
		repository: "sample/search",
		file:       "integration.yml",
		name:       "Integration",
		unrouted:   true,
		jobs: []job{
			{key: "relevance", label: "ubuntu-latest-16-cores", run: 170 * time.Minute},
			{key: "index", label: "ubuntu-latest", run: 20 * time.Second, matrix: []string{"de", "en", "fr", "ja"}},
		},
	},
	{
		repository: "sample/api",
		file:       "images.yml",
		name:       "Images",
		jobs:       []job{{key: "arm-image", label: "ubuntu-24.04-arm", run: 21 * time.Minute, failsOn: "ubicloud"}},
	},
	{
		// Neither job is named after its key, and the workflow does not say which is which.
		repository: "sample/data",
		file:       "nightly.yml",
		name:       "Nightly",
		jobs: []job{
			{key: "etl", displayName: "Load the warehouse", label: "ubuntu-24.04", run: 18 * time.Minute},
			{key: "qa", displayName: "Check row counts", label: "ubuntu-24.04", run: 3 * time.Minute},
		},
	},
	{
		repository: "sample/desktop",
		file:       "build.yml",
		name:       "Build",
		jobs:       []job{{key: "windows", label: "windows-2025", run: 26 * time.Minute}},
	},
	{
		repository: "sample/mobile",
		file:       "ios.yml",
		name:       "iOS",
		unrouted:   true,
		jobs:       []job{{key: "archive", label: "macos-26-xlarge", run: 70 * time.Minute}},
	},
	{
		repository: "sample/sdk",
		file:       "ci.yml",
		name:       "CI",
		public:     true,
		jobs:       []job{{key: "test", label: "ubuntu-latest", run: 6 * time.Minute}},
	},
	{repository: "sample/docs", file: "links.yml", name: "Links", jobs: []job{{key: "check", label: "ubuntu-slim", run: 25 * time.Second}}},
	{
		repository: "sample/models",
		file:       "train.yml",
		name:       "Train",
		unrouted:   true,
		jobs:       []job{{key: "train", label: "gpu-pool", run: 50 * time.Minute}},
	},
}

func (g *generator) generateCI(ctx context.Context) error {
	if err := g.CI.Settings.SetWebhookSecret(ctx, g.owner, uuid.NewString()); err != nil {
		return err
	}
	routingOn := false
	for from := g.end.Add(-history); from.Before(g.end); from = from.Add(day) {
		g.setClock(from)
		if g.end.Sub(from) == 21*day {
			routingOn = true
			if err := g.setUpCI(ctx); err != nil {
				return err
			}
		}
		for _, at := range g.arrivals(from, 0.5) {
			w := workflows[g.evenIndex(len(workflows))]
			if err := g.workflowRun(ctx, w, at, routingOn && !w.unrouted); err != nil {
				return err
			}
		}
	}
	// One run is still going, so that the limits show some use.
	if err := g.workflowRun(ctx, workflows[0], g.end.Add(-2*time.Minute), true); err != nil {
		return err
	}
	if err := errors.Join(g.observeWorkflow(ctx), g.rescueRun(ctx)); err != nil {
		return err
	}
	g.setClock(g.end.Add(-g.around(day, 0.1)))
	return g.CI.Settings.Suggest(ctx, g.owner, "RunsOn", "It would run in our own AWS account.")
}

func (g *generator) setUpCI(ctx context.Context) error {
	_, orgErr := g.CI.Settings.ReplaceSettings(ctx, g.owner, settings.ValuesInput{MaxCores: new(16)})
	_, repositoryErr := g.CI.Settings.ReplaceSettings(ctx, g.owner, settings.ValuesInput{
		Level:            settings.Level{Repository: "sample/desktop"},
		Policy:           "fastest",
		AllowedProviders: []string{"github", "blacksmith", "depot"},
	})
	return errors.Join(orgErr, repositoryErr,
		g.CI.Settings.SetProvider(ctx, g.owner, settings.ProviderInput{
			Provider:      "ubicloud",
			Connected:     new(true),
			MaxConcurrent: new(int64(8)),
			MonthlyCap:    new(250.0),
		}),
		g.CI.Settings.SetProvider(ctx, g.owner, settings.ProviderInput{
			Provider:   "blacksmith",
			Connected:  new(true),
			MaxPerHour: new(int64(40)),
			DailyCap:   new(50.0),
		}),
		g.CI.Settings.SetProvider(ctx, g.owner, settings.ProviderInput{Provider: "depot", Connected: new(true)}),
		g.CI.Settings.SetLabels(ctx, g.owner, settings.Level{Repository: "sample/web"}, []settings.LabelChoice{
			{Label: "ubicloud-standard-4-ubuntu-2604", Enabled: new(false)}, {Label: "ubicloud-standard-4", Enabled: new(false)},
		}),
	)
}
