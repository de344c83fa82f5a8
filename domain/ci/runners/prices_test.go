package runners_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

func priceOf(catalog *runners.Catalog, label string) float64 {
	runner, _ := catalog.Find(label)
	return domain.OrZero(runner.USDPerMinute)
}

func TestTermsAreZeroWhereAJobCostsNothing(t *testing.T) {
	catalog := catalogWith()
	hosted, _ := catalog.Find("ubuntu-latest")
	unknown, _ := catalog.Find("pool")

	assert.Equal(t, pricing.USD(0.012), hosted.Terms(false).Cost(61*time.Second))
	assert.Zero(t, hosted.Terms(true))
	assert.Zero(t, unknown.Terms(false))
	assert.Zero(t, unknown.Terms(false).Cost(time.Hour))
}

func TestNamespacePricesAnyLinuxShape(t *testing.T) {
	catalog := catalogWith()
	for label, want := range map[string]float64{
		"nscloud-ubuntu-22.04-amd64-2x8":             0.006,
		"nscloud-ubuntu-24.04-arm64-6x6":             0.009,
		"nscloud-ubuntu-24.04-1x3":                   0.00225,
		"nscloud-ubuntu-24.04-amd64-8x32-with-cache": 0.024,
		"nscloud-ubuntu-24.04":                       0,
		"nscloud-ubuntu-24.04-amd64-4x999999999999":  0,
		"nscloud-windows-2022-amd64-6x12":            0,
		"nscloud-macos-tahoe-arm64-4x7":              0,
	} {
		assert.Equal(t, want, priceOf(catalog, label), label)
	}

	runner, _ := catalog.Find("nscloud-ubuntu-22.04-amd64-2x8")
	assert.Equal(t, 8.0, runner.MemoryGiB)
	assert.Equal(t, "ubuntu-22.04", runner.Image)
	assert.Equal(t, pricing.USD(0.012), runner.Cost(61*time.Second, false))
}

func TestNamespacesListedPricesAgreeWithItsFormula(t *testing.T) {
	namespace := book.Runners("namespace")
	for _, entry := range namespace.Runners {
		if entry.OS == pricing.Linux {
			assert.Equal(t, entry.USDPerMinute, namespace.LinuxPrice(entry.VCPUs, *entry.MemoryGiB), entry.Label)
		}
	}
}

func TestAnOlderImportKeepsItsPricesAndGainsNewerFacts(t *testing.T) {
	var imports []pricing.Import
	for name, label := range map[string]string{"depot": "depot-windows-2025", "namespace": "nscloud-ubuntu-24.04-amd64-4x8"} {
		entry, err := json.Marshal(pricing.RunnerProvider{
			Listing:            pricing.Listing{Name: name},
			BillingIncrementMS: 1000,
			Runners:            []pricing.Runner{{Label: label, USDPerMinute: new(0.001)}},
		})
		require.NoError(t, err)
		imports = append(imports, pricing.Import{Kind: pricing.KindRunners, Name: name, Entry: string(entry), HoldsUntil: "2999-01-01"})
	}
	imported, err := pricing.Embedded().With(imports)
	require.NoError(t, err)

	catalog := runners.NewCatalog(imported, runners.Overrides{})
	windows, _ := catalog.Find("depot-windows-2025")
	assert.True(t, windows.NoDocker)
	assert.Equal(t, 0.001, priceOf(catalog, "nscloud-ubuntu-24.04-amd64-4x8"))
	assert.Equal(t, 0.006, priceOf(catalog, "nscloud-ubuntu-24.04-amd64-2x8"))
}

func TestPremiumMachinesPriceStandardLabelsAsTheirTwins(t *testing.T) {
	negotiated := ownRunner("ubicloud-standard-8")
	negotiated.Provider = runners.Ubicloud
	catalog := runners.NewCatalog(book, runners.Overrides{UbicloudPremium: true, OwnRunners: []runners.OwnRunner{negotiated}})
	for label, want := range map[string]float64{
		"ubicloud":                        0.002,
		"ubicloud-standard-4-ubuntu-2204": 0.004,
		"ubicloud-premium-2":              0.002,
		"ubicloud-standard-2-arm":         0.00125,
		"ubicloud-standard-8":             negotiated.USDPerMinute,
		"ubicloud-standard-60":            0,
	} {
		assert.Equal(t, want, priceOf(catalog, label), label)
	}
}

func TestEnterpriseServerHasNoHostedRunners(t *testing.T) {
	larger := ownRunner("big-hosted")
	larger.Provider = runners.GitHub
	own := []runners.OwnRunner{larger, ownRunner("ubuntu-24.04")}
	catalog := runners.NewCatalog(book, runners.Overrides{EnterpriseServer: true, OwnRunners: own})

	assert.False(t, catalog.HasActiveRunner(runners.GitHub))
	for label, want := range map[string]string{
		"ubuntu-latest": runners.UnknownProvider,
		"ubuntu-20.04":  runners.UnknownProvider,
		"big-hosted":    runners.UnknownProvider,
		"ubuntu-24.04":  "rack",
		"ubicloud":      runners.Ubicloud,
	} {
		runner, _ := catalog.Find(label)
		assert.Equal(t, want, runner.Provider, label)
	}
}

func TestAnImageThatWasStoredAsTypedIsRead(t *testing.T) {
	own := ownRunner("pool")
	own.Image = "ubuntu 24.04"
	runner, _ := runners.NewCatalog(book, runners.Overrides{OwnRunners: []runners.OwnRunner{own}}).Find("pool")
	require.Equal(t, "ubuntu-24.04", runner.Image)
}
