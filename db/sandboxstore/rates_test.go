package sandboxstore_test

import (
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/task"
)

const longAgo = "2020-01-01"

func (m *team) setRate(rate sandbox.RateInput, since string) {
	rate.RepriceSince = since
	m.must.NoError(m.SetRate(m.ctx, m.owner, rate))
}

func discount(provider string, percent float64) sandbox.RateInput {
	return sandbox.RateInput{Provider: provider, DiscountPercent: &percent}
}

func randomRate(random *rand.Rand) sandbox.RateInput {
	provider := oneOf(random, providers...)
	if provider != "own-cluster" && random.IntN(3) == 0 {
		return discount(provider, oneOf(random, 12.5, 33.3, 100))
	}
	return sandbox.RateInput{Provider: provider, SandboxProvider: pricing.SandboxProvider{
		USDPerVCPUHour: new(random.Float64()), USDPerGiBHour: new(0.01), MaxVCPUs: oneOf(random, 0, 1.0),
		BillingIncrementMS: oneOf[int64](random, 1, 60_000), MinimumBilledMS: oneOf[int64](random, 0, 90_000),
		DefaultSize: oneOf(random, nil, new(sandbox.SizeNamed("md").Shape)),
	}}
}

func TestRepricingEqualsHavingRecordedAtThoseRates(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		repriced := newTeam(presents[0])
		fresh := newTeam(presents[0])
		lives := drawLives(t, fresh.now())
		since := oneOf(random, oneOf(random, lives...).started, fresh.now().AddDate(-1, 0, 0))
		isEarlier := func(l life) bool { return l.started.Before(since) }
		repriced.live(lives)
		decision := fresh.decide()
		fresh.liveWith(slices.DeleteFunc(slices.Clone(lives), func(l life) bool { return !isEarlier(l) }), decision)
		repriced.finalize()
		for range 3 {
			rate := randomRate(random)
			fresh.setRate(rate, "")
			repriced.setRate(rate, since.Format(time.RFC3339Nano))
			if random.IntN(4) == 0 {
				repriced.finishRepricing()
				require.NoError(t, fresh.RemoveRate(fresh.ctx, fresh.owner, rate.Provider, sandbox.RepriceInput{}))
				require.NoError(t, repriced.RemoveRate(fresh.ctx, repriced.owner, rate.Provider, sandbox.RepriceInput{RepriceSince: since.Format(time.RFC3339Nano)}))
			}
		}
		fresh.liveWith(slices.DeleteFunc(slices.Clone(lives), isEarlier), decision)
		fresh.finalize()
		repriced.finishRepricing()

		require.Equal(t, fresh.entries(everything()), repriced.entries(everything()))
		for _, query := range []sandbox.ReportRequest{everything(), randomQuery(random, fresh.now(), lives)} {
			require.Equal(t, fresh.report(query), repriced.report(query))
		}
	})
}

func TestRepricingShowsProgressLetsEventsInAndFinishesAfterARestart(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		fresh := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(4, 4)), m.now(), 500)
		m.live(lives[:600])
		m.setRate(discount("daytona", 20), longAgo)

		require.ErrorIs(t, m.Reprice(m.ctx, task.Task{OrgID: m.owner.Org.ID, Key: "daytona"}), task.ErrUnfinished)
		m.restart()
		unfinished, err := m.Repricings(m.ctx, m.owner)
		require.NoError(t, err)
		require.Len(t, unfinished, 1)
		require.Positive(t, unfinished[0].Progress())
		require.Less(t, unfinished[0].Progress(), 1.0)
		others, err := m.Repricings(m.ctx, fresh.owner)
		require.NoError(t, err)
		require.Empty(t, others)

		m.live(lives[600:])
		m.finishRepricing()
		fresh.setRate(discount("daytona", 20), "")
		fresh.live(lives)
		require.Equal(t, fresh.report(everything()), m.report(everything()))
	})
}

func TestAnUnfinishedRepricingSparesWhatANewerRatePriced(t *testing.T) {
	m := newTeam(t, t, dbtest.SQLite(t), presents[0])
	anHourOnDaytona := func(id string) {
		m.live([]life{{provider: "daytona", id: id, size: "md", started: m.now(), stopped: m.now().Add(time.Hour)}})
		m.wait(time.Second)
	}
	anHourOnDaytona("before")
	m.setRate(discount("daytona", 50), longAgo)
	m.setRate(discount("daytona", 75), "")
	anHourOnDaytona("after")
	m.finishRepricing()

	for id, want := range map[string]string{"before": "0.0828", "after": "0.0414"} {
		require.Equal(t, want, m.report(sandbox.ReportRequest{Params: url.Values{"sandbox_id": {id}}}).Totals.Cost.String(), id)
	}
}

func TestWhatIfEqualsRoutingForReal(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		before := newTeam(presents[0])
		// What every provider can create and price, reported by a client alone.
		lives := slices.DeleteFunc(drawLives(t, before.now()), func(l life) bool {
			return !sandbox.SizeNamed(l.size).Valid() || l.provider == "own-cluster" || l.gpu.Count > 0 || l.clientLag > 0
		})
		list := rapid.Permutation([]string{"vercel", "modal", "daytona", "namespace", "northflank"}).Draw(t, "providers")[:4]
		rate := randomRate(random)
		rate.MaxVCPUs = 0
		column := random.IntN(len(sandbox.Policies))
		before.record(eventsOf(lives, "")...)
		before.setRate(rate, "")

		simulation, err := before.Simulate(before.ctx, before.owner, everything(), list)
		require.NoError(t, err)
		require.Equal(t, before.report(everything()).Totals.Usage, simulation.Actual.Usage)

		// The team that really routes has the same past, and so expects the same run times.
		after := newTeam(before.now())
		after.record(eventsOf(lives, "")...)
		after.setRate(rate, "")
		after.turnOn(sandbox.Policies[column])
		var events []object
		for _, l := range lives {
			decision := after.route(l.size, list...)
			l.id = l.provider + l.id
			l.provider = decision.Candidates[0].Provider
			l.decided = true
			l.tags = map[string]string{"really": "routed"}
			events = append(events, eventsOf([]life{l}, decision.ID)...)
		}
		after.record(events...)

		routed := sandbox.ReportRequest{Period: everything().Period, Params: url.Values{"basis": {"accrued"}, "tag_key": {"really"}, "tag_value": {"routed"}}}
		totals := after.report(routed).Totals
		predicted := simulation.Policies[column]
		require.Equal(t, totals.Usage, predicted.Usage)
		require.Equal(t, totals.Unpriced, predicted.Unpriced)
		require.Equal(t, totals.Saved, simulation.Baseline.Cost-predicted.Cost)
	})
}

func TestARepricingThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		broken := newTeam(t, t, database, presents[0])
		m := newTeam(t, t, database, presents[0])
		for _, each := range []*team{broken, m} {
			each.live([]life{{provider: "daytona", id: "a", size: "md", started: m.now(), stopped: m.now().Add(time.Hour)}})
			each.setRate(discount("daytona", 50), longAgo)
		}
		require.NoError(t, db.Exec(m.ctx, database, "damage a repricing",
			`UPDATE sandbox_repricings SET prices = 'not JSON' WHERE org_id = ?`, broken.owner.Org.ID))

		m.finishRepricing()
		require.Equal(t, "0.0828", m.report(everything()).Totals.Cost.String())
		require.Equal(t, "0.1656", broken.report(everything()).Totals.Cost.String())
	})
}

func TestRemovingRatesCanRestoreThePastExactly(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(presents[0])
		m.live(drawLives(t, m.now()))
		before := m.entries(everything())

		rate := randomRate(random)
		m.setRate(rate, longAgo)
		if random.IntN(2) == 0 {
			m.finishRepricing()
		}
		require.NoError(t, m.RemoveRate(m.ctx, m.owner, rate.Provider, sandbox.RepriceInput{RepriceOnly: "own_rate"}))
		m.finishRepricing()
		require.Equal(t, before, m.entries(everything()))
	})
}

func TestPricingEveryUnpricedMachineChangesNoOtherRun(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		m := newTeam(presents[0])
		m.live(drawLives(t, m.now()))
		m.setRate(discount("daytona", 50), "")
		before := m.entries(everything())

		machines, err := m.Unpriced(m.ctx, m.owner)
		require.NoError(t, err)
		var listed int64
		for _, machine := range machines {
			listed += machine.Runs
		}
		require.Equal(t, m.report(everything()).Totals.Unpriced, listed)
		for _, machine := range machines {
			require.NoError(t, m.SetMachinePrice(m.ctx, m.owner, machine.Provider, machine.Name(), 3.6))
		}
		m.finishRepricing()

		for i, after := range m.entries(everything()) {
			if before[i].Cost == nil {
				require.Equal(t, pricing.PerHour(3.6), after.Terms.Hourly)
			} else {
				require.Equal(t, before[i], after)
			}
		}
	})
}

func TestALaterEventLeavesAFreeRunFree(t *testing.T) {
	m := newTeam(t, t, dbtest.SQLite(t), presents[0])
	first := life{provider: "cloudflare", id: "a", size: "md", started: m.now().Add(-time.Hour), stopped: m.now(), activeCPU: time.Hour}
	m.setRate(discount("cloudflare", 100), "")
	m.live([]life{first})
	require.NoError(t, m.RemoveRate(m.ctx, m.owner, "cloudflare", sandbox.RepriceInput{}))
	m.live([]life{{provider: "cloudflare", id: "a", earlierRuns: 1, started: m.now().Add(time.Second)}})
	require.Zero(t, m.report(everything()).Totals.Cost)
}

func TestAMachineNearTheLimitWithADistantExpiryIsBilled(t *testing.T) {
	m := newTeam(t, t, dbtest.SQLite(t), presents[0])
	m.setRate(sandbox.RateInput{Provider: "own", GPUs: pricing.GPUPrices{"X1": 1000}, GPUIncludesMachine: new(true)}, "")
	m.live([]life{{provider: "own", id: "a", gpu: pricing.GPU{Type: "X1", Count: 4}, started: m.now().Add(-time.Hour), expires: m.now().AddDate(900, 0, 0)}})
	require.Equal(t, "4000", m.report(everything()).Totals.Cost.String())
}
