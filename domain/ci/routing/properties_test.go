package routing_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

var providers = []string{"github", "blacksmith", "ubicloud", "warpbuild", "depot", "namespace", "buildjet"}

// rarely leaves a value unset most of the time, so that most jobs still have somewhere to go.
func rarely[T any](t *rapid.T, name string, of *rapid.Generator[T]) *T {
	if rapid.IntRange(0, 7).Draw(t, "set "+name) != 2 {
		return nil
	}
	return new(of.Draw(t, name))
}

func rarelySomeOf[T comparable](t *rapid.T, name string, all []T) []T {
	leftOut := rarely(t, name, rapid.SliceOfDistinct(rapid.SampledFrom(all), rapid.ID))
	if leftOut == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(*leftOut, item) })
}

func drawRunnerLimits(t *rapid.T) settings.Values {
	return settings.Values{
		Policy:           rarely(t, "policy", rapid.SampledFrom(settings.Policies)),
		MaxCores:         rarely(t, "max_cores", rapid.SampledFrom([]int{8, 4, 2, 32})),
		AllowedProviders: rarelySomeOf(t, "providers", providers),
		AllowedOS:        rarelySomeOf(t, "os", pricing.Systems),
		AllowedArch:      rarelySomeOf(t, "arch", pricing.Arches),
		AllowGPU:         rarely(t, "allow_gpu", rapid.Bool()),
	}
}

// drawLabel favors the small Linux runners that compete with one another.
func drawLabel(t *rapid.T) string {
	if rapid.Bool().Draw(t, "common") {
		return rapid.SampledFrom([]string{
			"ubuntu-latest", hosted, blacksmith, warp, ubicloud, "ubicloud", "depot-ubuntu-latest",
		}).Draw(t, "label")
	}
	return rapid.SampledFrom(book.Runners(rapid.SampledFrom(providers).Draw(t, "provider")).Runners).Draw(t, "runner").Label
}

func drawConfig(t *rapid.T) settings.Config {
	config := connected()
	catalog := runners.NewCatalog(book, runners.Overrides{})
	for _, name := range providers {
		config.Providers[name] = settings.ProviderSettings{
			Connected: !rapid.Bool().Draw(t, "not connected"), NoSecrets: rarely(t, "no secrets", rapid.Just(true)) != nil,
			Limits: settings.Limits{
				MaxConcurrent: rarely(t, "max_concurrent", rapid.Int64Range(0, 6)), MaxPerHour: rarely(t, "max_per_hour", rapid.Int64Range(0, 6)),
				DailyCap: rarely(t, "daily cap", cents), MonthlyCap: rarely(t, "monthly cap", cents),
			},
		}
	}
	for _, level := range workflow.Chain() {
		config.Settings[level] = drawRunnerLimits(t)
		set := map[string]bool{}
		for range rapid.IntRange(0, 3).Draw(t, "labels") {
			if r, _ := catalog.Find(drawLabel(t)); !set[r.Key()] {
				set[r.Key()] = true
				config.Labels = append(config.Labels, settings.LabelSetting{Level: level, Label: r.Label, Enabled: rapid.Bool().Draw(t, "enabled")})
			}
		}
	}
	return config
}

var cents = rapid.Map(rapid.Int64Range(0, 10), func(n int64) pricing.Money { return pricing.Money(n) * pricing.Dollar / 100 })

func allowedBy[T comparable](list []T, item T) bool {
	return list == nil || slices.Contains(list, item)
}

// permits is the limits on runners as one level alone states them.
func permits(s settings.Values, m runners.Machine) bool {
	return allowedBy(s.AllowedProviders, m.Provider) && allowedBy(s.AllowedOS, m.OS) && allowedBy(s.AllowedArch, m.Arch) &&
		(s.MaxCores == nil || m.VCPUs <= *s.MaxCores) && (s.AllowGPU == nil || *s.AllowGPU || !m.GPU)
}

func isBlocked(config settings.Config, catalog *runners.Catalog, r runners.Runner) bool {
	return slices.ContainsFunc(config.Labels, func(setting settings.LabelSetting) bool {
		other, _ := catalog.Find(setting.Label)
		return !setting.Enabled && other.Key() == r.Key()
	})
}

func TestNoNarrowerLevelWidensAWiderOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := connected()
		for _, level := range workflow.Chain() {
			values := drawRunnerLimits(t)
			values.Enabled = rapid.Ptr(rapid.Bool(), true).Draw(t, "enabled")
			values.PausedUntil = rapid.Ptr(rapid.Map(rapid.IntRange(-2, 3), func(h int) time.Time {
				return noon.Add(time.Duration(h) * time.Hour)
			}), true).Draw(t, "pause")
			config.Settings[level] = values
		}
		resolved := settings.Resolve(book, config, workflow, noon)
		file := drawRunnerLimits(t)
		resolved.Merged = resolved.Narrow(settings.TierWorkflowFile, file, noon)

		allValues := append(slices.Collect(maps.Values(config.Settings)), file)
		for _, r := range resolved.RunnerStatuses() {
			refused := slices.ContainsFunc(allValues, func(s settings.Values) bool { return !permits(s, r.Machine) })
			require.Equal(t, refused, r.State != settings.Allowed, r.Label)
		}
		require.Equal(t, slices.ContainsFunc(allValues, func(s settings.Values) bool {
			return s.Enabled != nil && !*s.Enabled
		}), !resolved.Effective.Enabled)
		for _, s := range allValues {
			if s.PausedUntil != nil && s.PausedUntil.After(noon) {
				require.False(t, resolved.Effective.PausedUntil.Before(*s.PausedUntil))
			}
		}
	})
}

func TestABlockAlwaysWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t)
		resolved := settings.Resolve(book, config, workflow, noon)
		blocked := map[string]settings.Tier{}
		for _, setting := range config.Labels {
			if r, _ := resolved.Catalog.Find(setting.Label); !setting.Enabled {
				blocked[r.Key()] = cmp.Or(blocked[r.Key()], setting.Level.Tier())
			}
		}
		listed := map[string]settings.Tier{}
		for _, r := range resolved.ListedRunners() {
			if r.State == settings.Blocked {
				listed[r.Key()] = r.Tier
			}
		}
		require.Equal(t, blocked, listed)
	})
}

func drawRequest(t *rapid.T) (routing.Request, routing.Observations) {
	request := routing.Request{
		Origin: routing.Origin{Level: workflow}, Default: drawLabel(t), File: drawRunnerLimits(t),
		NoSecrets: rapid.Bool().Draw(t, "no secrets"), Private: new(rarely(t, "public", rapid.Just(true)) == nil),
	}
	if rapid.Bool().Draw(t, "has needs") {
		request.Needs = routing.Needs{
			OS:        rapid.SampledFrom([]pricing.OS{"", pricing.Linux, pricing.Windows}).Draw(t, "os"),
			Arch:      rapid.SampledFrom([]pricing.Arch{"", pricing.ARM64}).Draw(t, "arch"),
			VCPUs:     rapid.SampledFrom([]float64{0, 1, 4}).Draw(t, "cpu"),
			MemoryGiB: rapid.SampledFrom([]float64{0, 4, 20}).Draw(t, "ram"),
			Docker:    rapid.Bool().Draw(t, "docker"),
			GPU:       rarely(t, "gpu", rapid.Just(true)) != nil,
		}
	}
	observed := routing.Observations{JobStats: map[string]routing.JobStats{}}
	for i := range rapid.IntRange(1, 8).Draw(t, "jobs") {
		name := fmt.Sprint("job-", i)
		run := time.Duration(rapid.IntRange(1, 900).Draw(t, "seconds")) * time.Second
		request.Jobs = append(request.Jobs, routing.JobRequest{Name: name, Default: drawLabel(t)})
		times := runTimes{drawLabel(t): {run, run, run}, drawLabel(t): {run / 2, run / 2, run / 2}}
		observed.JobStats[name] = statsOf(rapid.IntRange(1, 3).Draw(t, "matrix"), times)
	}
	return request, observed
}

func requireFit(t *rapid.T, request routing.Request, defaultRunner, got runners.Runner) {
	size := func(r runners.Runner) (vcpus, memory float64) {
		if !*request.Private && r.PublicVCPUs > 0 {
			return float64(r.PublicVCPUs), r.PublicMemoryGiB
		}
		return float64(r.VCPUs), r.MemoryGiB
	}
	needs := request.Needs
	vcpus, memory := size(got)
	defaultVCPUs, defaultMemory := size(defaultRunner)
	require.Equal(t, cmp.Or(needs.OS, defaultRunner.OS), got.OS)
	require.Equal(t, cmp.Or(needs.Arch, defaultRunner.Arch), got.Arch)
	require.GreaterOrEqual(t, vcpus, cmp.Or(needs.VCPUs, defaultVCPUs))
	require.GreaterOrEqual(t, memory, needs.MemoryGiB)
	if needs.VCPUs == 0 && needs.MemoryGiB == 0 {
		require.GreaterOrEqual(t, memory, defaultMemory*3/4)
	}
	require.True(t, got.GPU || !needs.GPU && !defaultRunner.GPU)
	require.False(t, needs.Docker && got.NoDocker)
	if defaultRunner.Floating || got.OS != defaultRunner.OS {
		require.Contains(t, book.CurrentImages, got.Image)
	} else {
		require.Equal(t, defaultRunner.Image, got.Image)
		require.False(t, got.Floating)
	}
}

func within[N ~int64](used N, limit *N) bool { return limit == nil || used <= *limit }

func TestAMovedJobFitsItsRunnerAndItsLimits(t *testing.T) {
	catalog := runners.NewCatalog(book, runners.Overrides{})
	moves := 0
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t)
		request, observed := drawRequest(t)
		used := map[string]routing.Usage{}
		for _, name := range providers {
			jobs := rapid.Int64Range(0, 2).Draw(t, "running")
			spend := cents.Draw(t, "spent") / 4
			used[name] = routing.Usage{Concurrent: jobs, LastHour: 2 * jobs, Today: spend, Month: 2 * spend}
		}
		decision := placerFor(t, request, config, observed).Decide(routing.Allowances{Usage: maps.Clone(used)}, func(n int) int {
			return rapid.IntRange(0, n-1).Draw(t, "draw")
		})

		for _, job := range decision.Jobs {
			if !job.Moved {
				require.Equal(t, job.Default, job.Runner)
				continue
			}
			moves++
			defaultRunner, _ := catalog.Find(job.Default)
			got, _ := catalog.Find(job.Runner)
			requireFit(t, request, defaultRunner, got)
			require.True(t, got.Priced() && !got.Retired && got.Label == got.Target && !isBlocked(config, catalog, got), got.Label)
			for _, values := range append(slices.Collect(maps.Values(config.Settings)), request.File) {
				require.True(t, permits(values, got.Machine))
			}

			provider := config.Providers[got.Provider]
			u := used[got.Provider]
			cost := *job.Cost * pricing.Money(job.Count)
			u = routing.Usage{
				Concurrent: u.Concurrent + job.Count, LastHour: u.LastHour + job.Count, Today: u.Today + cost, Month: u.Month + cost,
			}
			used[got.Provider] = u
			require.True(t, within(u.Concurrent, provider.MaxConcurrent) && within(u.LastHour, provider.MaxPerHour), "counts on %s", got.Provider)
			require.True(t, within(u.Today, provider.DailyCap) && within(u.Month, provider.MonthlyCap), "spend on %s", got.Provider)
			require.True(t, request.NoSecrets || !provider.NoSecrets)
			isSet := slices.ContainsFunc(config.Labels, func(s settings.LabelSetting) bool {
				r, _ := catalog.Find(s.Label)
				return r.Key() == got.Key()
			})
			require.True(t, isSet || !got.OptIn && (provider.Connected || got.Provider == runners.GitHub), "the organization has %s", got.Label)
		}
	})
	require.Greater(t, moves, 100, "the cases must move jobs to show anything")
}
