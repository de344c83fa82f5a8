package pricing_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/pricing"
)

const (
	freeModal = `{"name":" Modal ","usd_per_vcpu_hour":0,"usd_per_gib_hour":0,"billing_increment_ms":1000,"as_of":"2025-01-01"}`
	burst     = `{"timestamp":"2026-05-31T20:10:00.000-04:00","results":[
		{"provider":"Daytona","successRate":0.5,"summary":{"ttiMs":{"median":1234.5}}},
		{"provider":"e2b","successRate":0,"summary":{"ttiMs":{"median":0}}},
		{"provider":"vercel","skipped":true},
		{"provider":"mystery","successRate":1,"summary":{"ttiMs":{"median":10}}}]}`
)

func priceFile(entries string) []byte {
	return []byte(`{"version":1,"sandbox_providers":[` + entries + `]}`)
}

func start(t *testing.T, database *db.DB) *pricing.Service {
	t.Helper()
	service, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
	require.NoError(t, err)
	return service
}

func TestTheEmbeddedBookPassesItsOwnChecks(t *testing.T) {
	text, err := json.Marshal(pricing.Embedded())
	require.NoError(t, err)
	book, err := pricing.ParseBook(text, time.Now())
	require.NoError(t, err)
	require.Equal(t, pricing.Embedded().SandboxProviders, book.SandboxProviders)
}

func TestABadFileIsNamedAndChangesNothing(t *testing.T) {
	service := start(t, dbtest.SQLite(t))
	const step = `"billing_increment_ms":1`
	for entry, want := range map[string]string{
		`{"name":"x","usd_per_gib_hour":1,` + step + `}`:                        "x: usd_per_vcpu_hour: is required",
		`{"name":"x","usd_per_vcpu_hour":-1,"usd_per_gib_hour":1,` + step + `}`: "x: usd_per_vcpu_hour: must be from 0",
		`{"name":"x","usd_per_vcpu_hour":"1"}`:                                  "x: usd_per_vcpu_hour: must be a number",
		`{"name":"x","usd_per_cpu_hour":1}`:                                     "x: usd_per_cpu_hour: is not a known field",
		`{"name":"x","usd_per_vcpu_hour":1,"usd_per_gib_hour":1}`:               "x: billing_increment_ms: must be from 1",
		`{"name":"x","plans":[{"vcpus":1,"memory_mib":1}],` + step + `}`:        "x: plans[0].usd_per_hour: is required",
		`{"name":"x","success_rate":95}`:                                        "x: success_rate: must be from 0 to 1",
		`{"name":"x","as_of":"01/02/2026"}`:                                     "x: as_of: could be day first",
		`{}`:                                                                    "sandbox_providers[1]: name:",
		freeModal:                                                               "modal: name: is listed twice",
	} {
		_, err := service.Import(t.Context(), priceFile(freeModal+","+entry))
		assert.ErrorContains(t, err, want)
	}
	require.Equal(t, pricing.Embedded(), service.Book(t.Context()))
}

func TestImportsOutlastARestartAndGiveWayToALaterRelease(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		_, err := start(t, database).Import(t.Context(), priceFile(freeModal))
		require.NoError(t, err)
		_, err = start(t, database).ImportBenchmark(t.Context(), []byte(burst))
		require.NoError(t, err)
		require.Zero(t, listTerms(start(t, database).Book(t.Context()).Sandbox("modal"), md).Hourly, "an import takes effect whatever its date")

		imports, err := pricestore.New(database).Imports(t.Context())
		require.NoError(t, err)
		released := func(change func(*pricing.SandboxProvider)) *pricing.Book {
			release := pricing.Book{SandboxProviders: slices.Clone(pricing.Embedded().SandboxProviders)}
			for i := range release.SandboxProviders {
				change(&release.SandboxProviders[i])
			}
			book, err := release.With(imports)
			require.NoError(t, err)
			return book
		}
		newPrices := released(func(p *pricing.SandboxProvider) { p.AsOf = "2099-01-01" })
		assert.NotZero(t, listTerms(newPrices.Sandbox("modal"), md).Hourly)
		assert.Equal(t, new(0.5), newPrices.Sandbox("daytona").SuccessRate)
		newBenchmarks := released(func(p *pricing.SandboxProvider) { p.BenchmarkAsOf = "2099-01-01" })
		assert.Zero(t, listTerms(newBenchmarks.Sandbox("modal"), md).Hourly)
		assert.Equal(t, new(1.0), newBenchmarks.Sandbox("daytona").SuccessRate)
	})
}

func TestABenchmarkChangesOnlyWhatItMeasured(t *testing.T) {
	service := start(t, dbtest.SQLite(t))
	outcome, err := service.ImportBenchmark(t.Context(), []byte(burst))
	require.NoError(t, err)
	require.Equal(t, pricing.BenchmarkOutcome{Updated: []string{"daytona", "e2b"}, Skipped: []string{"vercel"}, Unknown: []string{"mystery"}}, outcome)

	book := service.Book(t.Context())
	embedded := pricing.Embedded()
	assert.Equal(t, pricing.Benchmark{StartTimeMS: new(1234.5), SuccessRate: new(0.5), BenchmarkAsOf: "2026-06-01"}, book.Sandbox("daytona").Benchmark)
	assert.Equal(t, listTerms(embedded.Sandbox("daytona"), md), listTerms(book.Sandbox("daytona"), md))
	assert.Nil(t, book.Sandbox("e2b").StartTimeMS, "with no success there is no start time")
	assert.Equal(t, embedded.Sandbox("vercel"), book.Sandbox("vercel"))
	assert.Equal(t, embedded.Sandbox("modal"), book.Sandbox("modal"))
	assert.Zero(t, book.Sandbox("mystery"))
	assert.Equal(t, new(1.0), embedded.Sandbox("daytona").SuccessRate, "the embedded book is never changed")

	_, err = service.ImportBenchmark(t.Context(), priceFile(freeModal))
	require.ErrorContains(t, err, "Expected a ComputeSDK burst result")
}

func TestABadBenchmarkIsNamedAndChangesNothing(t *testing.T) {
	service := start(t, dbtest.SQLite(t))
	for wrong, want := range map[string]string{
		`"provider":"modal","mode":"staggered"`: `modal: mode: is "staggered"`,
		`"provider":"modal"`:                    "modal: successRate: is required",
		`"provider":"modal","successRate":30`:   "modal: successRate: must be from 0 to 1",
		`"provider":"modal","successRate":1`:    "modal: summary.ttiMs.median: must be from 1",
		`"provider":"daytona","successRate":0`:  "daytona: provider: is listed twice",
	} {
		_, err := service.ImportBenchmark(t.Context(), []byte(strings.Replace(burst, `"provider":"vercel","skipped":true`, wrong, 1)))
		assert.ErrorContains(t, err, want)
	}
	require.Equal(t, pricing.Embedded(), service.Book(t.Context()))
}
