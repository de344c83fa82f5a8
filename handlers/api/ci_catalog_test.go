package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
)

func (s ciServer) allowedProviders(query string) []string {
	s.t.Helper()
	var level struct {
		Own struct {
			AllowedProviders []string `json:"allowed_providers"`
		}
	}
	s.key.Get(ciSettingsPath + query).Into(&level)
	return level.Own.AllowedProviders
}

func TestAJobThatNeedsDockerIsNotMovedToDepotsWindows(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("depot")
		require.Equal(t, "depot-windows-2025", s.preview("default", "windows-2025").Runner)

		kept := s.preview("default", "windows-2025", "docker", true)
		require.Equal(t, "windows-2025", kept.Runner)
		require.Equal(t, routing.NoDocker, kept.candidate("depot-windows-2025").Verdict)
	})
}

func TestUbicloudIsStandardUntilAnAdminSaysPremium(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		require.Subset(t, s.providerFields()["ubicloud"], fields{"premium": nil})
		s.reportPastRuns(1, "ubicloud", 8*time.Minute, "success")
		s.requireTotals(1, 0, 0.01, 0)

		s.setProvider("ubicloud", "premium", true)
		s.setProvider("ubicloud", "max_concurrent", 5)
		require.Equal(t, true, s.providerFields()["ubicloud"]["premium"])
		require.Equal(t, 0.002, s.runners("")["ubicloud-standard-2-ubuntu-2204"]["usd_per_minute"])
		s.reportPastRuns(1, "ubicloud", 8*time.Minute, "success")
		s.requireTotals(2, 0, 0.026, 0)

		s.setProvider("ubicloud", "premium", false)
		require.Equal(t, false, s.providerFields()["ubicloud"]["premium"])
		require.Equal(t, 0.00125, s.runners("")["ubicloud-standard-2-ubuntu-2204"]["usd_per_minute"])

		refusal := s.admin.Put(providersPath, fields{"provider": "depot", "premium": true}).Refused(http.StatusBadRequest)
		require.Contains(t, refusal, "premium")
	})
}

func TestAnImageIsReadHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for typed, want := range map[string]string{
			"Ubuntu 24.04":        "ubuntu-24.04",
			" ubuntu24.04 LTS":    "ubuntu-24.04",
			"ubuntu-2404":         "ubuntu-24.04",
			"Windows Server 2025": "windows-2025",
			"Debian 12":           "debian-12",
		} {
			var saved struct{ Runners []fields }
			s.admin.Put(ownRunnersPath, pool.with("image", typed)).Into(&saved)
			assert.Equal(t, want, saved.Runners[0]["image"], typed)
		}
	})
}

func TestAnAllowedRunnerThatGetsNoJobsSaysWhy(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for _, c := range []struct {
			runner   fields
			obstacle any
		}{
			{runner: pool.with("image", "Ubuntu 24.04"), obstacle: nil},
			{runner: pool.with("image", ""), obstacle: "no_image"},
			{runner: pool.with("image", "ubunut-24.04"), obstacle: "unused_image"},
			{runner: pool.with("image", "windows-2025"), obstacle: "unused_image"},
			{runner: pool.with("memory_gib", 0), obstacle: "no_memory"},
		} {
			s.admin.Put(ownRunnersPath, c.runner).Data()
			s.setLabel("", "big-pool", true)
			assert.Subset(t, s.runners("")["Big-Pool"], fields{"state": "allowed", "obstacle": c.obstacle})
			assert.Equal(t, c.obstacle == nil, s.preview().Runner == "Big-Pool", c.runner)
		}
	})
}

func TestALabelThatFitsAPatternDoesNotReplaceIt(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.admin.Put(ownRunnersPath, pool.with("label", "pool-${{ github.run_id }}")).Data()
		s.admin.Delete(ownRunnersPath + "?label=pool-1").Refused(http.StatusNotFound)
		require.Len(t, s.admin.Put(ownRunnersPath, pool.with("label", "pool-1")).Data()["runners"], 2)
		require.Len(t, s.admin.Delete(ownRunnersPath + "?label=pool-*").Data()["runners"], 1)
	})
}

func TestRemovingAnOwnRunnerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.admin.Put(ownRunnersPath, pool).Data()
		s.admin.Put(ownRunnersPath, pool.with("label", "spare")).Data()
		s.setProvider("our-rack", "connected", true, "max_concurrent", 3)
		s.setLabel("", "big-pool", true)
		s.setLabel("acme/api", "BIG-POOL", true)
		s.admin.Put(ciSettingsPath, fields{"allowed_providers": []string{"ubicloud", "our-rack"}}).Data()
		s.admin.Put(ciSettingsPath, fields{"repository": "acme/api", "allowed_providers": []string{"our-rack"}}).Data()

		s.admin.Delete(ownRunnersPath + "?label=spare").Data()
		require.Equal(t, "Big-Pool", s.preview().Runner, "the provider still has a runner")

		s.admin.Delete(ownRunnersPath + "?label=big-pool").Data()
		require.Equal(t, []string{"ubicloud"}, s.allowedProviders(""))
		require.Equal(t, []string{}, s.allowedProviders("?repository=acme/api"))
		require.Equal(t, hosted, s.preview().Runner, "an empty list allows nothing")
		require.Contains(t, s.key.Get(changesPath).Body, "allowed_providers")

		s.admin.Put(ownRunnersPath, pool).Data()
		require.NotContains(t, s.runners("?repository=acme/api"), "Big-Pool")
		require.Subset(t, s.providerFields()["our-rack"], fields{"connected": false, "max_concurrent": nil})
	})
}

func TestAProviderGoesWhenItsLastRunnerIsGivenAnother(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.admin.Put(ownRunnersPath, pool).Data()
		s.admin.Put(ciSettingsPath, fields{"allowed_providers": []string{"github", "our-rack"}}).Data()
		s.admin.Put(ownRunnersPath, pool.with("provider", "basement")).Data()
		require.Equal(t, []string{"github"}, s.allowedProviders(""))
	})
}

func TestRemovingANegotiatedPriceKeepsABlock(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.admin.Put(ownRunnersPath, fields{"label": ubicloud, "usd_per_minute": 0.001}).Data()
		s.setLabel("", ubicloud, false)
		s.admin.Delete(ownRunnersPath + "?label=" + ubicloud).Data()
		require.Equal(t, "blocked", s.runners("")[ubicloud]["state"])
	})
}
