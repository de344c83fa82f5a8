package pricing_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

var md = pricing.Shape{VCPUs: 2, MemoryMiB: 4096}

func TestCosts(t *testing.T) {
	for _, c := range []struct {
		why, provider string
		shape         pricing.Shape
		run           time.Duration
		want          string
	}{
		{"by CPU and memory", "daytona", md, time.Hour, "0.1656"},
		{"a part of a step is a step", "daytona", md, 1001 * time.Millisecond, "0.000092"},
		{"no time, no minimum", "daytona", md, 0, "0"},
		{"the minimum", "vercel", md, 0, "0.00568"},
		{"a whole step is not rounded up", "vercel", md, 2 * time.Minute, "0.01136"},
		{"memory is raised to the least per vCPU", "vercel", pricing.Shape{VCPUs: 2, MemoryMiB: 512}, time.Hour, "0.3408"},
		{"the cheapest plan that fits", "northflank", pricing.Shape{VCPUs: 0.75, MemoryMiB: 1500}, time.Hour, "0.0333"},
		{"rounded once, to the nearest nano-dollar", "beam", md, time.Millisecond, "0.000000039"},
		{"at the most vCPUs", "superserve", pricing.Shape{VCPUs: 4, MemoryMiB: 8192}, time.Hour, "0.3312"},
	} {
		terms := listTerms(pricing.Embedded().Sandbox(c.provider), c.shape)
		require.NotNil(t, terms, c.why)
		assert.Equal(t, c.want, terms.Cost(c.run).String(), c.why)
	}
}

func TestNoPriceIsNeverFree(t *testing.T) {
	book := pricing.Embedded()
	assert.Nil(t, listTerms(book.Sandbox("mystery"), md))
	assert.Nil(t, listTerms(book.Sandbox("daytona"), pricing.Shape{}))
	assert.Nil(t, listTerms(book.Sandbox("superserve"), pricing.Shape{VCPUs: 4.5, MemoryMiB: 1024}), "above max_vcpus")
	assert.Nil(t, listTerms(book.Sandbox("namespace"), pricing.Shape{VCPUs: 1, MemoryMiB: 1 << 20}), "above every plan")
}

func TestTheMostExpensiveDayDoesNotOverflow(t *testing.T) {
	terms := pricing.Terms{Hourly: pricing.PerHour(10_000), Increment: time.Millisecond}
	require.Equal(t, "240000", terms.Cost(24*time.Hour).String())
}

func TestMoneyIsWrittenExactly(t *testing.T) {
	for want, amount := range map[string]pricing.Money{
		"0": 0, "0.000000001": 1, "-0.01206": -12_060_000, "100": 100 * pricing.Dollar, "9007199.254740993": 1<<53 + 1,
	} {
		assert.Equal(t, want, amount.String())
	}
}

func listTerms(entry pricing.SandboxProvider, shape pricing.Shape) *pricing.Terms {
	return pricing.Tariff{SandboxProvider: entry}.Terms(shape, pricing.GPU{})
}
