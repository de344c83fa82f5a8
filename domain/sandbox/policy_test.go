package sandbox_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func ask(policy sandbox.Policy, providers ...string) sandbox.RoutingInput {
	return sandbox.RoutingInput{
		Settings: sandbox.Settings{Enabled: true, Policy: policy}, Providers: providers,
		Size: sandbox.SizeNamed("md"), ExpectedRun: 10 * time.Minute, Prices: sandbox.Prices{Book: pricing.Embedded()},
	}
}

func orderOf(candidates []sandbox.Candidate) (order []string) {
	for _, c := range candidates {
		order = append(order, c.Provider)
	}
	return order
}

// bookWith returns a copy of the embedded book with some of its providers' fields replaced.
func bookWith(t *testing.T, overrides map[string]json.RawMessage) *pricing.Book {
	t.Helper()
	text, err := json.Marshal(pricing.Embedded())
	require.NoError(t, err)
	var book pricing.Book
	require.NoError(t, json.Unmarshal(text, &book))
	for i, entry := range book.SandboxProviders {
		if fields, ok := overrides[entry.Name]; ok {
			require.NoError(t, json.Unmarshal(fields, &book.SandboxProviders[i]))
		}
	}
	return &book
}

func TestRoutingCases(t *testing.T) {
	var cases []struct {
		Why        string
		Policy     sandbox.Policy
		Providers  []string
		SizeClass  string                     `json:"size_class"`
		RunSeconds int                        `json:"expected_run_seconds"`
		Overrides  map[string]json.RawMessage `json:"price_overrides"`
		Order      []string
		Reason     sandbox.Reason
	}
	text, err := os.ReadFile("testdata/routing.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)

	for _, c := range cases {
		t.Run(c.Why, func(t *testing.T) {
			q := ask(c.Policy, c.Providers...)
			q.Size = sandbox.SizeNamed(c.SizeClass)
			q.ExpectedRun = time.Duration(c.RunSeconds) * time.Second
			q.Prices.Book = bookWith(t, c.Overrides)
			candidates, reason := q.Decide()
			require.Equal(t, c.Order, orderOf(candidates))
			require.Equal(t, c.Reason, reason)
			for _, candidate := range candidates {
				require.NotEmpty(t, candidate.Note, candidate.Provider)
			}
		})
	}
}

func TestRoutingOffComesBeforeEveryOtherReason(t *testing.T) {
	q := ask(sandbox.Cheapest, "mystery", "daytona")
	q.Size = sandbox.Size{}
	_, reason := q.Decide()
	require.Equal(t, sandbox.ReasonNoSize, reason)

	q.Settings.Enabled = false
	_, reason = q.Decide()
	require.Equal(t, sandbox.ReasonDisabled, reason)
}

func TestOnlyTheFirstTwentyProvidersArePriced(t *testing.T) {
	providers := []string{"modal"}
	for i := range 19 {
		providers = append(providers, fmt.Sprint("unknown-", i))
	}
	providers = append(providers, "daytona")

	candidates, _ := ask(sandbox.Cheapest, providers...).Decide()
	require.Equal(t, providers, orderOf(candidates))
	require.Nil(t, candidates[20].Terms)
	require.False(t, candidates[20].StartTime.Known())

	candidates, _ = ask(sandbox.Cheapest, slices.Delete(providers, 1, 2)...).Decide()
	require.Equal(t, "daytona", candidates[0].Provider)
}

func TestNotesSayWhyEachStandsThere(t *testing.T) {
	q := ask(sandbox.Cheapest, "vercel", "runloop", "mystery", "e2b", "daytona")
	q.Prices.Book = bookWith(t, map[string]json.RawMessage{"e2b": []byte(`{"success_rate":0.29}`)})
	candidates, _ := q.Decide()
	var notes []string
	for _, c := range candidates {
		notes = append(notes, c.Provider+": "+c.Note)
	}
	require.Equal(t, []string{
		"daytona: 51% cheaper than vercel",
		"vercel: your first provider",
		"runloop: takes over twice as long to start as vercel",
		"mystery: no price for this size",
		"e2b: unreliable: 29% of starts succeed",
	}, notes)
}

func TestOwnFiguresNeedTwentyCreates(t *testing.T) {
	for creates, want := range map[int]sandbox.Source{19: sandbox.FromBenchmark, 20: sandbox.FromOwn} {
		q := ask(sandbox.Fastest, "daytona")
		q.Measured = sandbox.Measurements{
			StartTimes: map[string]sandbox.StartTimes{"daytona": {Count: creates, MedianMS: 90}},
			Attempts:   map[string]sandbox.Attempts{"daytona": {Started: creates - 1, Failed: map[sandbox.FailureClass]int{"quota": 1}}},
		}
		candidates, _ := q.Decide()
		require.Equal(t, want, candidates[0].StartTime.Source)
		require.Equal(t, want, candidates[0].SuccessRate.Source)
	}
}
