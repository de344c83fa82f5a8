package pricing_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

func listTariff(provider string) pricing.Tariff {
	return pricing.Tariff{SandboxProvider: pricing.Embedded().Sandbox(provider)}
}

func TestAnHourWithGPUs(t *testing.T) {
	for _, c := range []struct {
		why      string
		provider string
		gpu      pricing.GPU
		discount float64
		want     string
	}{
		{why: "0.1656 + 3.95", provider: "daytona", gpu: pricing.GPU{Type: "H100", Count: 1}, want: "4.1156"},
		{why: "0.23796 + 2 × 3.9492", provider: "modal", gpu: pricing.GPU{Type: "H100", Count: 2}, want: "8.13636"},
		{why: "0.14 + 0.69, spelled another way", provider: "beam", gpu: pricing.GPU{Type: "nvidia rtx4090", Count: 1}, want: "0.83"},
		{why: "2 × 2.74, with the machine included", provider: "northflank", gpu: pricing.GPU{Type: "H100", Count: 2}, want: "5.48"},
		{why: "the machine's plan, with no GPU", provider: "northflank", want: "0.0667"},
		{why: "0.8 × (0.1656 + 3.95)", provider: "daytona", gpu: pricing.GPU{Type: "H100", Count: 1}, discount: 20, want: "3.29248"},
		{why: "0.5 × 0.80", provider: "northflank", gpu: pricing.GPU{Type: "L4", Count: 1}, discount: 50, want: "0.4"},
	} {
		tariff := listTariff(c.provider)
		tariff.DiscountPercent = c.discount
		terms := tariff.Terms(md, c.gpu)
		require.NotNil(t, terms, c.why)
		assert.Equal(t, c.want, terms.Cost(time.Hour).String(), c.why)
	}
}

func TestAGPUWithNoPriceIsNotCostedAsCPUOnly(t *testing.T) {
	assert.Nil(t, listTariff("daytona").Terms(md, pricing.GPU{Count: 1}), "no stated type")
	assert.Nil(t, listTariff("daytona").Terms(md, pricing.GPU{Type: "T4", Count: 1}), "a type that is not listed")
	assert.Nil(t, listTariff("e2b").Terms(md, pricing.GPU{Type: "H100", Count: 1}), "a provider with no GPUs")
	assert.Nil(t, listTariff("daytona").Terms(pricing.Shape{}, pricing.GPU{Type: "H100", Count: 1}), "a GPU on a machine with no price")
}

func TestOwnGPUPricesReplaceOnlyTheirTypes(t *testing.T) {
	listed := pricing.GPUPrices{"RTX-4090": 0.69, "A10G": 1.05}
	require.Equal(t, pricing.GPUPrices{"rtx 4090": 0.5, "A10G": 1.05}, listed.With(pricing.GPUPrices{"rtx 4090": 0.5}))
	require.Equal(t, pricing.GPUPrices{"RTX-4090": 0.69, "A10G": 1.05}, listed)
}

// An hour of md on Vercel is 2 × $0.128 for CPU that is fully busy, and 4 × $0.0212 = $0.0848 for memory.
func TestCPUIsBilledAtTheExpectedShare(t *testing.T) {
	for want, busyPercent := range map[string]*float64{"0.3408": nil, "0.1488": new(25.0), "0.0848": new(0.0)} {
		tariff := listTariff("vercel")
		tariff.CPUBusyPercent = busyPercent
		terms := tariff.Terms(md, pricing.GPU{})
		assert.Equal(t, want, terms.Cost(time.Hour).String())
		assert.Equal(t, busyPercent == nil, terms.AssumesFullCPU, want)
	}
}

func TestReportedCPUTimeReplacesTheExpectedShare(t *testing.T) {
	for _, c := range []struct {
		why       string
		provider  string
		discount  float64
		run       time.Duration
		activeCPU time.Duration
		want      string
	}{
		{why: "0.0848 + 0.128 / 2", provider: "vercel", run: time.Hour, activeCPU: 30 * time.Minute, want: "0.1488"},
		{why: "memory alone", provider: "vercel", run: time.Hour, want: "0.0848"},
		{why: "0.0848 / 60 + 0.128 × 9 / 3600", provider: "vercel", run: 10 * time.Second, activeCPU: 9 * time.Second, want: "0.001733333"},
		{why: "0.5 × (0.0848 + 0.128)", provider: "vercel", discount: 50, run: time.Hour, activeCPU: time.Hour, want: "0.1064"},
		{why: "6 × 0.009 + 0.072 / 4", provider: "cloudflare", run: time.Hour, activeCPU: 15 * time.Minute, want: "0.072"},
		{why: "idle CPU is billed too", provider: "daytona", run: time.Hour, activeCPU: time.Minute, want: "0.1656"},
	} {
		tariff := listTariff(c.provider)
		tariff.DiscountPercent = c.discount
		tariff.CPUBusyPercent = new(80.0)
		assert.Equal(t, c.want, tariff.Terms(md, pricing.GPU{}).CostWithCPU(c.run, c.activeCPU).String(), c.why)
	}
}

func TestAMachinePriceTakesTheBillingStepButNoDiscount(t *testing.T) {
	tariff := listTariff("vercel")
	tariff.DiscountPercent = 50
	tariff.MachinePrices = map[string]float64{"large": 0.6}
	require.Equal(t, "0.02", tariff.MachineTerms("Large").Cost(61*time.Second).String())
	require.Nil(t, tariff.MachineTerms("small"))
}

func TestAGPUPriceThatIsNotANumberIsNeverFree(t *testing.T) {
	for price, want := range map[string]string{"null": "rack: gpus.H100: must be from 0", `"2.5"`: "must be a number"} {
		_, err := pricing.ParseBook([]byte(`{"version":1,"sandbox_providers":[{"name":"rack",
			"usd_per_vcpu_hour":0,"usd_per_gib_hour":0,"billing_increment_ms":1000,"gpus":{"H100":`+price+`}}]}`), time.Now())
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "gpus")
	}
}
