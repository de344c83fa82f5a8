package api_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/runners"
)

func allow(labels ...string) fields {
	list := []fields{}
	for _, label := range labels {
		list = append(list, fields{"label": label, "enabled": true})
	}
	return fields{"labels": list}
}

func (s ciServer) setLabel(repository, label string, enabled bool) {
	s.t.Helper()
	s.admin.Put(labelsPath, fields{"repository": repository, "labels": []fields{{"label": label, "enabled": enabled}}}).Data()
}

func TestLabelsFromRealWorkflowsCanBeSet(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		catalog := runners.NewCatalog(s.Prices.Book(t.Context()), runners.Overrides{})
		// Two spellings of one runner are listed once, so each label is set in the first list that lacks its runner.
		var lists []map[string]string
		for label, machine := range citest.Labels() {
			if machine.Provider == runners.UnknownProvider {
				assert.Contains(t, s.admin.Put(labelsPath, allow(hosted, label)).Refused(http.StatusBadRequest), label)
				continue
			}
			runner, _ := catalog.Find(label)
			i := slices.IndexFunc(lists, func(list map[string]string) bool { return list[runner.Key()] == "" })
			if i < 0 {
				i = len(lists)
				lists = append(lists, map[string]string{})
			}
			lists[i][runner.Key()] = label
		}
		require.Equal(t, "github", s.runners("")[hosted]["source"], "a list with a bad label saves nothing")

		for _, list := range lists {
			s.admin.Put(labelsPath, allow(slices.Collect(maps.Values(list))...)).Data()
			byLabel := s.runners("")
			for _, label := range list {
				m := citest.Labels()[label]
				assert.Subset(t, byLabel[strings.ToLower(label)], fields{
					"provider": m.Provider, "os": string(m.OS), "arch": string(m.Arch), "vcpus": float64(m.VCPUs), "gpu": m.GPU, "source": "set",
				}, label)
			}
		}
	})
}

func TestOnlyRunnersThatTheOrganizationHasAreListed(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("depot", "buildjet")
		s.reportPastRuns(1, "Ubicloud", time.Minute, "success")
		s.reportPastRuns(1, blacksmith, time.Minute, "failure")
		s.reportPastRuns(1, "ubuntu-slim", time.Minute, "success")
		s.setLabel("acme/api", "macos-15-xlarge", true)
		s.configure("max_cores", 4, "allowed_providers", []string{"github", "depot"})

		byLabel := s.runners(atWorkflow)
		require.Subset(t, byLabel[hosted], fields{"source": "github", "state": "allowed", "level": "default", "usd_per_minute": 0.006})
		require.Subset(t, byLabel["depot-ubuntu-24.04-8"], fields{"source": "connected", "state": "outside_limits"})
		require.Subset(t, byLabel["ubicloud"], fields{"source": "seen", "state": "provider_off", "sent_as": ubicloud})
		require.Subset(t, byLabel["macos-15-xlarge"], fields{"source": "set", "state": "outside_limits", "level": "repository"})
		for _, label := range []string{
			ubicloud, "ubicloud-standard-4", blacksmith, "ubuntu-slim", "depot-ubuntu-latest", "macos-14", "buildjet-2vcpu-ubuntu-2204",
		} {
			assert.NotContains(t, byLabel, label)
		}
		require.NotContains(t, s.runners(""), "macos-15-xlarge")

		s.advanceClock(90 * 24 * time.Hour)
		require.NotContains(t, s.runners(""), "ubicloud", "a proof lasts 90 days")
	})
}

func TestASettingHoldsForEverySpellingOfARunner(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.setLabel("", "ubicloud", true)
		require.Equal(t, ubicloud, s.preview().Runner)

		s.setLabel("", " Ubicloud-Standard-2 ", false)
		s.setLabel("acme/api", ubicloud, true)
		require.Equal(t, hosted, s.preview().Runner)
		require.Subset(t, s.runners(atWorkflow)[ubicloud], fields{"state": "blocked", "level": "organization"})

		s.admin.Delete(labelsPath + "?label=ubicloud").Data()
		require.Subset(t, s.runners(atWorkflow)[ubicloud], fields{"state": "allowed", "level": "repository"})
	})
}

func TestABadListOfLabelsIsRefused(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for body, message := range map[string]string{
			`{}`:                                    "must be a list",
			`{"labels":[{"label":"ubicloud"}]}`:     "needs enabled",
			`{"labels":[{"enabled":true}]}`:         `"" is no label`,
			`{"labels":[{"lable":"ubicloud"}]}`:     "lable",
			`{"workflow_path":"a.yml","labels":[]}`: "repository",
			`{"labels":[{"label":"ubicloud","enabled":true},{"label":"ubicloud-standard-2","enabled":false}]}`: "both allowed and blocked",
		} {
			assert.Contains(t, s.admin.Put(labelsPath, body).Refused(http.StatusBadRequest), message)
		}
		require.Contains(t, s.admin.Delete(labelsPath+"?label=ubiclod").Refused(http.StatusBadRequest), "ubiclod")
		require.Contains(t, s.admin.Put(labelsPath, allow(slices.Repeat([]string{hosted}, 501)...)).Refused(http.StatusBadRequest),
			"at most 500")
		s.admin.Put(labelsPath, allow(slices.Repeat([]string{hosted}, 500)...)).Data()
	})
}

var pool = fields{
	"label":          "Big-Pool",
	"provider":       "Our Rack",
	"os":             "Linux",
	"arch":           "x64",
	"image":          "Ubuntu-24.04",
	"vcpus":          8,
	"memory_gib":     32,
	"usd_per_minute": 0.001,
}

func TestAnOwnRunnerCountsAsACatalogEntry(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		require.Equal(t, "unknown_default", s.preview("default", "big-pool").Reason)
		s.admin.Put(ownRunnersPath, pool).Data()
		require.Equal(t, "balanced", s.preview("default", "big-pool").Reason)
		require.Equal(t, ubicloud, s.preview().Runner, "nothing shows yet that a job would find it")

		s.setProvider("our-rack", "connected", true, "max_concurrent", 1)
		run := s.newRun()
		require.Equal(t, "Big-Pool", run.route().Jobs["test"].Runner)
		require.Equal(t, ubicloud, s.preview().Runner)
		job := run.job("test", "", 10*time.Minute)
		job.Labels = []string{"self-hosted", "BIG-POOL", "linux"}
		s.finish(job)

		s.admin.Delete(ownRunnersPath + "?label=big-pool").Data()
		s.admin.Delete(ownRunnersPath + "?label=big-pool").Refused(http.StatusNotFound)
		s.deliver(run.RunEvent("completed"), job.Event("completed"))
		s.requireTotals(1, 1, 0.01, 0.05)
		require.Equal(t, "our-rack", s.report().ByProvider[0]["provider"])
	})
}

func TestANegotiatedPriceHoldsForEverySpellingFromThenOn(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		s.finish(run.job("test", "ubicloud", 8*time.Minute))
		s.admin.Put(ownRunnersPath, fields{"label": "ubicloud-standard-2", "usd_per_minute": 0.001}).Data()
		s.deliver(run.RunEvent("completed"))
		s.requireTotals(1, 0, 0.01, 0)

		s.reportPastRuns(1, ubicloud, 8*time.Minute, "success")
		s.requireTotals(2, 0, 0.018, 0)
		require.Subset(t, s.runners("")[ubicloud], fields{"provider": "ubicloud", "vcpus": 2.0, "memory_gib": 8.0, "usd_per_minute": 0.001})
	})
}

func TestABadOwnRunnerIsRefusedByField(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for field, value := range map[string]any{
			"label": "[self-hosted, gpu]", "provider": "unknown", "os": "plan9", "vcpus": -1, "usd_per_minute": nil, "memory": 8,
		} {
			assert.Contains(t, s.admin.Put(ownRunnersPath, pool.with(field, value)).Refused(http.StatusBadRequest), field)
		}
		require.Empty(t, s.key.Get(ownRunnersPath).Data()["runners"])
	})
}
