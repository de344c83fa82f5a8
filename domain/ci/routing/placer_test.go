package routing_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// Runners of one image, and their price a minute.
const (
	hosted      = "ubuntu-24.04"                    // $0.006
	blacksmith  = "blacksmith-2vcpu-ubuntu-2404"    // $0.004
	blacksmith4 = "blacksmith-4vcpu-ubuntu-2404"    // $0.008
	blacksmith8 = "blacksmith-8vcpu-ubuntu-2404"    // $0.016
	warp        = "warp-ubuntu-2404-x64-2x"         // $0.004
	ubicloud    = "ubicloud-standard-2-ubuntu-2404" // $0.00125
)

type durations = map[string]time.Duration

// placementCase is a request with no named job, what is known when it comes, and where the job should go.
type placementCase struct {
	name     string
	request  string
	config   settings.Config
	settings settings.Values // the organization's
	labels   map[string]bool
	runs     durations
	waits    durations

	runners []string // every one that the job may be sent to
	reason  routing.Reason
}

func (c placementCase) check(t *testing.T) {
	request, err := parse(c.request)
	require.NoError(t, err)
	c.config.Settings = map[settings.Level]settings.Values{organization: c.settings}
	c.config.Labels = nil
	for label, enabled := range c.labels {
		c.config.Labels = append(c.config.Labels, settings.LabelSetting{Label: label, Enabled: enabled})
	}
	placer := placerFor(t, request, c.config, routing.Observations{
		JobStats: map[string]routing.JobStats{"": measured(c.runs)}, Waits: c.waits,
	})

	drawn := map[string]bool{}
	for draw := range len(book.RunnerProviders) {
		placement := placer.Decide(routing.Allowances{}, func(n int) int { return draw % n }).Default
		drawn[placement.Runner] = true
		require.Equal(t, c.reason, placement.Reason)
		require.Equal(t, placement.Runner != request.Default, placement.Moved)
	}
	require.ElementsMatch(t, c.runners, slices.Collect(maps.Keys(drawn)))
}

func checkCases(t *testing.T, cases []placementCase) {
	for _, c := range cases {
		t.Run(c.name, c.check)
	}
}

func to(labels ...string) []string { return labels }

func TestAJobKeepsItsDefault(t *testing.T) {
	config := connected("ubicloud")
	later := new(noon.Add(time.Hour))
	checkCases(t, []placementCase{
		{
			name:     "a fork, before all",
			request:  `"default":"mine","fork":true`,
			settings: settings.Values{Enabled: new(false)},
			runners:  to("mine"),
			reason:   "fork",
		},
		{
			name:     "disabled, before paused",
			request:  `"default":"mine"`,
			settings: settings.Values{Enabled: new(false), PausedUntil: later},
			runners:  to("mine"),
			reason:   "disabled",
		},
		{
			name:     "paused, before unknown",
			request:  `"default":"mine"`,
			settings: settings.Values{PausedUntil: later},
			runners:  to("mine"),
			reason:   "paused",
		},
		{
			name:    "unknown, before limits",
			request: `"default":"Self-Hosted","allowed_os":[]`,
			runners: to("Self-Hosted"),
			reason:  "unknown_default",
		},
		{
			name:    "a size with no price",
			request: `"default":"ubuntu-latest-32-cores"`,
			config:  config,
			runners: to("ubuntu-latest-32-cores"),
			reason:  "unknown_default",
		},
		{
			name:    "options",
			request: `"default":"depot-ubuntu-24.04,dagger=1"`,
			config:  config,
			runners: to("depot-ubuntu-24.04,dagger=1"),
			reason:  "unknown_default",
		},
		{
			name:    "too many cores",
			request: `"default":"ubuntu-latest-8-cores","max_cores":4,"cpu":2`,
			config:  config,
			runners: to("ubuntu-latest-8-cores"),
			reason:  "default_exceeds_limits",
		},
		{
			name:    "cores count by the private size",
			request: `"default":"ubuntu-24.04","max_cores":2,"private":false`,
			runners: to(hosted),
			reason:  "balanced",
		},
		{
			name:    "an OS that is not allowed",
			request: `"default":"macos-15","allowed_os":["linux"],"os":"linux"`,
			runners: to("macos-15"),
			reason:  "default_exceeds_limits",
		},
		{
			name:    "an architecture that is not allowed",
			request: `"default":"ubuntu-24.04","allowed_arch":["arm64"]`,
			runners: to(hosted),
			reason:  "default_exceeds_limits",
		},
		{
			name:    "no provider is allowed",
			request: `"default":"ubuntu-24.04","providers":[]`,
			config:  config,
			runners: to(hosted),
			reason:  "no_candidate",
		},
		{
			name:    "nothing is large enough",
			request: `"default":"ubuntu-24.04","cpu":512`,
			config:  config,
			runners: to(hosted),
			reason:  "no_candidate",
		},
		{name: "nothing is connected", request: `"default":"Ubuntu-Latest"`, runners: to("Ubuntu-Latest"), reason: "balanced"},
		{name: "an alias of the winner", request: `"default":"Ubicloud"`, config: config, runners: to("Ubicloud"), reason: "balanced"},
		{
			name:    "free in a public repository",
			request: `"default":"ubuntu-24.04","private":false`,
			config:  config,
			runners: to(hosted),
			reason:  "balanced",
		},
	})
}

func TestAJobMovesOnlyToARunnerThatFits(t *testing.T) {
	ubi := connected("ubicloud")
	slim := map[string]bool{"ubuntu-slim": true}
	cases := []placementCase{
		{
			name:    "a floating default prefers its image",
			request: `"default":"ubuntu-latest"`,
			config:  ubi,
			runners: to("ubicloud-standard-2-ubuntu-2604"),
		},
		{name: "and takes any current one", request: `"default":"ubuntu-latest"`, config: connected("blacksmith"), runners: to(blacksmith)},
		{name: "a pinned image stays", request: `"default":"ubuntu-22.04"`, config: ubi, runners: to("ubicloud-standard-2-ubuntu-2204")},
		{name: "or the job does", request: `"default":"ubuntu-26.04"`, config: connected("blacksmith"), runners: to("ubuntu-26.04")},
		{
			name:    "never pinned to floating",
			request: `"default":"ubuntu-24.04"`,
			labels:  map[string]bool{"warp-ubuntu-latest-x64-2x": true},
			runners: to(hosted),
		},
		{
			name:    "floating belongs to a spelling",
			request: `"default":"depot-ubuntu-latest"`,
			labels:  map[string]bool{"ubicloud-standard-2-ubuntu-2604": true},
			runners: to("ubicloud-standard-2-ubuntu-2604"),
		},
		{
			name:    "an alias is sent as its target",
			request: `"default":"ubuntu-24.04"`,
			labels:  map[string]bool{"ubicloud": true},
			runners: to(ubicloud),
		},
		{
			name:    "and blocks it",
			request: `"default":"ubuntu-24.04"`,
			config:  ubi,
			labels:  map[string]bool{"ubicloud": false},
			runners: to("ubicloud-premium-2-ubuntu-2404"),
		},
		{
			name:    "the default's vCPUs",
			request: `"default":"blacksmith-8vcpu-ubuntu-2404"`,
			config:  ubi,
			runners: to("ubicloud-standard-8-ubuntu-2404"),
		},
		{
			name:    "or those asked for",
			request: `"default":"blacksmith-8vcpu-ubuntu-2404","cpu":3`,
			config:  ubi,
			runners: to("ubicloud-standard-4-ubuntu-2404"),
		},
		{
			name:    "three quarters of its memory",
			request: `"default":"ubuntu-24.04-arm"`,
			config:  ubi,
			runners: to("ubicloud-standard-2-arm-ubuntu-2404"),
		},
		{name: "but not half", request: `"default":"ubuntu-24.04"`, config: connected("namespace"), runners: to(hosted)},
		{
			name:    "unless cpu is given",
			request: `"default":"ubuntu-24.04","cpu":2`,
			config:  connected("namespace"),
			runners: to("nscloud-ubuntu-24.04-amd64-2x4"),
		},
		{
			name:    "the memory asked for",
			request: `"default":"ubuntu-24.04","ram_gb":20`,
			config:  ubi,
			runners: to("ubicloud-standard-8-ubuntu-2404"),
		},
		{
			name:    "the public size",
			request: `"default":"ubuntu-24.04","private":false,"providers":["ubicloud"]`,
			config:  ubi,
			runners: to("ubicloud-standard-4-ubuntu-2404"),
		},
		{name: "another architecture", request: `"default":"ubuntu-24.04","arch":"arm64"`, runners: to("ubuntu-24.04-arm")},
		{name: "another OS", request: `"default":"ubuntu-22.04","os":"windows"`, runners: to("windows-2025")},
		{
			name:    "a retired runner, even if allowed",
			request: `"default":"ubuntu-22.04"`,
			labels:  map[string]bool{"buildjet-2vcpu-ubuntu-2204": true},
			runners: to("ubuntu-22.04"),
		},
		{
			name:    "opt-in needs a setting",
			request: `"default":"ubuntu-latest","cpu":4,"providers":["github","blacksmith"]`,
			labels:  map[string]bool{"ubuntu-latest-4-cores": true},
			runners: to("ubuntu-latest-4-cores"),
		},
		{name: "an image that is not current", request: `"default":"ubuntu-latest","cpu":1`, labels: slim, runners: to("ubuntu-latest")},
		{
			name:    "a blocked default gives way to a more expensive runner",
			request: `"default":"ubuntu-24.04"`,
			labels:  map[string]bool{hosted: false, blacksmith8: true, blacksmith4: true},
			runners: to(blacksmith4),
		},
	}
	for i := range cases {
		cases[i].reason = "balanced"
	}
	checkCases(t, append(cases,
		placementCase{
			name: "Docker", request: `"default":"ubuntu-slim","docker":true`, labels: slim, runners: to("ubuntu-slim"), reason: "no_candidate",
		},
		placementCase{name: "a GPU", request: `"default":"ubuntu-24.04","gpu":true`, config: ubi, runners: to(hosted), reason: "no_candidate"},
	))
}

func TestEachPolicyWeighsCostAgainstTime(t *testing.T) {
	const minute = time.Minute
	on := func(policy routing.Reason, name, runner string, runs, waits durations) placementCase {
		c := placementCase{name: string(policy) + " " + name, request: `"default":"ubuntu-24.04","policy":"` + string(policy) + `"`,
			labels: map[string]bool{}, runs: maps.Clone(runs), waits: waits, runners: to(runner), reason: policy}
		for label := range runs {
			c.labels[label] = true
		}
		c.runs[hosted] = 10 * minute
		return c
	}
	checkCases(t, []placementCase{
		on("cheapest", "however slow", ubicloud, durations{ubicloud: 25 * minute, blacksmith: 10 * minute}, nil),
		on("cheapest", "by the bill and not the rate", blacksmith4, durations{blacksmith4: 4 * minute, blacksmith: 10 * minute}, nil),
		on("cheapest", "then by time", blacksmith4, durations{blacksmith4: 5 * minute, blacksmith: 10 * minute}, nil),
		on("balanced", "up to a tenth longer", ubicloud, durations{ubicloud: 11 * minute}, nil),
		on("balanced", "and no more", hosted, durations{ubicloud: 11*minute + time.Second}, nil),
		on("balanced", "counts the wait", hosted, durations{ubicloud: 10 * minute}, durations{ubicloud: 2 * minute}),
		on("balanced", "assumes the default's wait", hosted, durations{ubicloud: 13 * minute}, durations{hosted: 10 * minute}),
		on("balanced", "never pays more", hosted, durations{blacksmith8: 4 * minute}, nil),
		on("balanced", "by cost times time", blacksmith8, durations{blacksmith8: 2 * minute, ubicloud: 10 * minute}, nil),
		on("fastest", "pays for a tenth less time", blacksmith4, durations{blacksmith4: 9 * minute}, nil),
		on("fastest", "and not for less", hosted, durations{blacksmith4: 9*minute + time.Second}, nil),
		on("fastest", "up to twice the cost", blacksmith8, durations{blacksmith8: 7 * minute, ubicloud: 10 * minute}, nil),
		on("fastest", "and no more", hosted, durations{blacksmith8: 8 * minute}, nil),
		on("fastest", "then by cost", ubicloud, durations{ubicloud: 10 * minute, blacksmith: 10 * minute}, nil),
		{
			name:    "fastest pays in a public repository, against the list price",
			request: `"default":"ubuntu-24.04","policy":"fastest","private":false`,
			labels:  map[string]bool{blacksmith4: true},
			runs:    durations{hosted: 10 * minute, blacksmith4: 5 * minute},
			runners: to(blacksmith4),
			reason:  "fastest",
		},
	})
}

func TestJobsAreSpreadOverProvidersThatAreAboutAsGood(t *testing.T) {
	both := connected("blacksmith", "warpbuild")
	ask := `"default":"ubuntu-24.04","policy":"cheapest"`
	cases := []placementCase{
		{name: "equals", request: ask, config: both, runners: to(blacksmith, warp)},
		{name: "a release takes the winner", request: ask + `,"release":true`, config: both, runners: to(blacksmith)},
		{
			name:     "as a setting may say",
			request:  ask + `,"release":false`,
			config:   both,
			settings: settings.Values{Release: new(true)},
			runners:  to(blacksmith),
		},
		{
			name:    "a tenth more expensive",
			request: ask,
			config:  both,
			runs:    durations{blacksmith: 10 * time.Minute, warp: 11 * time.Minute},
			runners: to(blacksmith, warp),
		},
		{
			name:    "more than that",
			request: ask,
			config:  both,
			runs:    durations{blacksmith: 10 * time.Minute, warp: 12 * time.Minute},
			runners: to(blacksmith),
		},
		{
			name:    "one runner a provider",
			request: `"default":"ubuntu-latest","policy":"cheapest"`,
			config:  connected("ubicloud"),
			runners: to("ubicloud-standard-2-ubuntu-2604"),
		},
		{
			name:    "never off a default that is as good",
			request: `"default":"warp-ubuntu-2404-x64-2x","policy":"cheapest"`,
			config:  both,
			runners: to(warp),
		},
	}
	for i := range cases {
		cases[i].reason = "cheapest"
	}
	checkCases(t, cases)
}

func TestARunTimeIsTheMedianOfTheLatestSuccesses(t *testing.T) {
	const minute = time.Minute
	request, err := parse(`"default":"ubuntu-24.04"`)
	require.NoError(t, err)
	for want, times := range map[time.Duration]runTimes{
		5 * minute: {hosted: {minute, 2 * minute}},
		2 * minute: {hosted: {minute, 2 * minute}, ubicloud: {9 * minute}},
		3 * minute: {hosted: {minute, 3 * minute, 60 * minute}, ubicloud: {9 * minute, 9 * minute, 9 * minute}},
		7 * minute: {hosted: slices.Concat(slices.Repeat([]time.Duration{6 * minute, 8 * minute}, 10), slices.Repeat([]time.Duration{time.Hour}, 30))},
	} {
		observed := routing.Observations{JobStats: map[string]routing.JobStats{"": statsOf(1, times)}}
		placement := placerFor(t, request, settings.Config{}, observed).Decide(routing.Allowances{}, func(int) int { return 0 }).Default
		assert.InDelta(t, want.Seconds(), placement.Candidates[0].RunSeconds, 0)
		assert.Equal(t, pricing.USD(want.Minutes()*0.006), *placement.Cost)
	}
}
