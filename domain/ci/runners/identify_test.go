package runners_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

func ownRunner(label string) runners.OwnRunner {
	machine := runners.Machine{Provider: "rack", OS: pricing.Linux, Arch: pricing.X64, VCPUs: 8}
	return runners.OwnRunner{Label: label, Machine: machine, USDPerMinute: 0.005}
}

func catalogWith(ownLabels ...string) *runners.Catalog {
	return runners.NewCatalog(book, runners.Overrides{OwnRunners: domain.Map(ownLabels, ownRunner)})
}

func TestAStoredLabelFindsAnOwnRunnerThatIsDefinedLater(t *testing.T) {
	for _, c := range []struct {
		job     runners.Reported
		defined string
	}{
		{job: runners.Reported{Group: "heavy"}, defined: "heavy"},
		{job: runners.Reported{Group: "Big  Linux Pool"}, defined: "Big Linux Pool"},
		{job: runners.Reported{Labels: []string{"ubuntu-latest"}, Group: "Default"}, defined: "Default"},
		{job: runners.Reported{Labels: []string{"ubuntu-20.04"}, Group: "Default"}, defined: "Default"},
		{job: runners.Reported{Labels: []string{"ubuntu-latest"}, Group: "Default"}, defined: "ubuntu-latest"},
		{job: runners.Reported{Labels: []string{"ubuntu-latest"}, EnterpriseServer: true}, defined: "ubuntu-latest"},
		{job: runners.Reported{Labels: []string{"ubuntu-latest-8-cores"}, Group: "Big", EnterpriseServer: true}, defined: "Big"},
		{job: runners.Reported{Labels: []string{"self-hosted", "ubuntu-latest"}}, defined: "self-hosted"},
		{job: runners.Reported{Labels: []string{"self-hosted", "Linux", "X64"}, Group: "Default"}, defined: "self-hosted"},
		{job: runners.Reported{Labels: []string{"self-hosted", "GPU-pool", "linux"}, Group: "Default"}, defined: "gpu-pool"},
		{job: runners.Reported{Labels: []string{"runs-on=12/runner=8cpu"}, Group: "Default"}, defined: "runs-on=*/runner=8cpu"},
	} {
		before := catalogWith()
		after := catalogWith(c.defined)
		stored := before.Identify(c.job)

		unknown, known := before.Find(stored)
		assert.False(t, known || unknown.Priced(), stored)

		runner, _ := after.Find(stored)
		assert.Equal(t, domain.Normalize(c.defined), runner.Key(), stored)
		assert.Equal(t, pricing.USD(0.05), runner.Cost(10*time.Minute, true), stored)
		assert.Equal(t, stored, after.Identify(c.job), "the order of the job and the definition does not matter")
	}
}

func TestAGroupLeavesAProvidersLabelAlone(t *testing.T) {
	catalog := catalogWith("Default", "*")
	for label, group := range map[string]string{
		"ubuntu-latest":         "GitHub Actions",
		"ubuntu-24.04":          "",
		"ubuntu-latest-8-cores": "Default",
		"macos-15-xlarge":       "Default",
		"ubicloud-standard-2":   "Default",
	} {
		assert.Equal(t, label, catalog.Identify(runners.Reported{Labels: []string{label, "linux"}, Group: group}))
	}
	assert.Empty(t, catalog.Identify(runners.Reported{Group: "GitHub Actions"}))
}

func TestAGroupNamedLikeAListedLabelIsNotThatRunner(t *testing.T) {
	catalog := catalogWith()
	runner, known := catalog.Find(catalog.Identify(runners.Reported{Group: "ubuntu-latest"}))
	require.False(t, known || runner.Priced())
	require.NotEqual(t, "ubuntu-latest", runner.Key())
}

func TestTheMostSpecificOwnRunnerWinsInAnyOrder(t *testing.T) {
	own := []string{"*", "pool-*", "pool-*-gpu", "pool-1-gpu", "a*", "*z", "warp-*-spot"}
	for range 2 {
		slices.Reverse(own)
		catalog := catalogWith(own...)
		for label, want := range map[string]string{
			"Pool-1-GPU":                      "pool-1-gpu",
			"pool-2-gpu":                      "pool-*-gpu",
			"pool-2":                          "pool-*",
			"az":                              "*z",
			"other":                           "*",
			"warp-ubuntu-latest-x64-4x-spot":  "warp-*-spot",
			"":                                "",
			"ubuntu-latest":                   "ubuntu-latest",
			"ubuntu-20.04":                    "ubuntu-20.04",
			"depot-ubuntu-24.04,dagger=1":     "depot-ubuntu-24.04,dagger=1",
			"nscloud-ubuntu-24.04-amd64-6x12": "nscloud-ubuntu-24.04-amd64-6x12",
		} {
			runner, _ := catalog.Find(label)
			assert.Equal(t, want, runner.Key(), label)
			assert.Equal(t, runner.Own && want != "pool-1-gpu", runner.Pattern, label)
			assert.Equal(t, !runner.Pattern, runner.Sendable(), label)
		}
	}
}
