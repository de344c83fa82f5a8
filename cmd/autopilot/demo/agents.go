package demo

import (
	"slices"
	"time"
)

// agent is a kind of program that creates sandboxes.
type agent struct {
	name      string
	providers []string
	size      string
	gpu       string
	run       time.Duration // the typical length of one run
	life      func(*generator, *life)
}

var (
	// commonAgents are listed busiest first.
	commonAgents = []agent{
		{name: "coder", providers: []string{"modal", "namespace"}, size: "2xl", run: 4 * time.Hour, life: (*generator).runOnce},
		{name: "fine-tuner", providers: []string{"modal", "northflank"}, size: "xl", gpu: "H100", run: 5 * time.Hour, life: (*generator).runOnce},
		{name: "evaluator", providers: []string{"modal"}, size: "lg", gpu: "A100-80GB", run: 4 * time.Hour, life: (*generator).runOnce},
		{name: "simulator", providers: []string{"modal"}, size: "xl", gpu: "L40S:2", run: 3 * time.Hour, life: (*generator).runOnce},
		researcher,
		{name: "test-runner", providers: []string{"modal", "northflank", "runloop"}, size: "xl", run: 90 * time.Minute, life: (*generator).runOnce},
		{name: "data-analyst", providers: []string{"runloop", "modal"}, size: "2xl", run: 3 * time.Hour, life: (*generator).runOnce},
		{name: "browser", providers: []string{"e2b"}, run: 4 * time.Minute, life: (*generator).runWithTimeout},
		{name: "previewer", providers: []string{"vercel"}, size: "xl", run: 2 * time.Hour, life: (*generator).runOnce},
		{name: "notebook", providers: []string{"e2b"}, size: "md", run: 18 * time.Minute, life: (*generator).pauseAndResume},
		{name: "reviewer", providers: []string{"vercel", "daytona"}, size: "sm", run: 5 * time.Minute, life: (*generator).restart},
	}

	researcher = agent{name: "researcher", providers: []string{"modal", "daytona", "vercel"}, size: "lg", run: 2 * time.Hour, life: (*generator).runOnce}
	trainer    = agent{name: "trainer", providers: []string{"modal"}, size: "lg", gpu: "H100", run: 40 * time.Minute, life: (*generator).runOnce}
	embedder   = agent{name: "embedder", providers: []string{"modal"}, size: "md", gpu: "L4:2", run: 25 * time.Minute, life: (*generator).runOnce}
	crawler    = agent{name: "crawler", providers: []string{"daytona"}, size: "md", run: 40 * time.Hour, life: (*generator).runOnce}
	devServer  = agent{name: "dev-server", providers: []string{"e2b"}, size: "sm", run: 60 * time.Hour, life: (*generator).keepExtending}
	forgetful  = agent{name: "coder", providers: []string{"daytona"}, size: "lg", gpu: "H100", life: (*generator).neverStop}
	stuck      = agent{name: "embedder", providers: embedder.providers, size: embedder.size, gpu: embedder.gpu, life: (*generator).neverStop}
	ownCluster = agent{name: "evals", providers: []string{"own-cluster"}, size: "md", run: 20 * time.Minute, life: (*generator).runOnce}
	untypedGPU = agent{name: "renderer", providers: []string{"daytona"}, size: "md", gpu: "1", run: 30 * time.Minute, life: (*generator).runOnce}

	// rareAgents run on a schedule and not by chance, so that every demo has each kind of life, whenever it is started.
	rareAgents = []struct {
		agent
		latest time.Duration // how long before the end the last one starts
		every  time.Duration
	}{
		{agent: trainer, latest: 10 * time.Minute, every: 31 * time.Hour},
		{agent: embedder, latest: 3 * time.Hour, every: 17 * time.Hour},
		{agent: crawler, latest: 14 * time.Hour, every: 8 * day},
		{agent: devServer, latest: 30 * time.Hour, every: 11 * day},
		{agent: forgetful, latest: 3 * day, every: 37 * day},
		{agent: stuck, latest: 11 * time.Hour, every: history},
		{agent: ownCluster, latest: 7 * time.Hour, every: 2 * day},
		{agent: untypedGPU, latest: 2 * day, every: 9 * day},
	}
)

// customers are listed busiest first. There are more than fit on one page of a grouping.
var customers = func() []string {
	names := []string{
		"harbor-freightways", "lumen-health", "northwind", "copperleaf", "tidewater-bank", "atlas-robotics", "juniper-legal",
		"bluepeak", "orchard-labs", "kestrel-air", "fernhill", "quarry-games", "saltmarsh", "redwood-edu",
	}
	for _, place := range []string{"alder", "basalt", "cinder", "dunmore", "elmstead", "foxglove", "granite", "heron", "ironbark", "larch"} {
		for _, trade := range []string{"analytics", "energy", "media", "retail", "studio"} {
			names = append(names, place+"-"+trade)
		}
	}
	return names
}()

// commonProviders returns each provider that a common agent may use.
func commonProviders() (providers []string) {
	for _, a := range commonAgents {
		for _, provider := range a.providers {
			if !slices.Contains(providers, provider) {
				providers = append(providers, provider)
			}
		}
	}
	return providers
}
