package cistore_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/domain"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/ci"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
)

// slowPrices takes so long to read that a caller who accepts a stale price book would get one.
type slowPrices struct{ pricing.Store }

func (s slowPrices) Imports(ctx context.Context) ([]pricing.Import, error) {
	time.Sleep(100 * time.Millisecond)
	return s.Store.Imports(ctx)
}

func TestTheFirstJobAfterAnIdleHourIsCostedAtImportedPrices(t *testing.T) {
	const tenCentsAMinute = `{"version":1,"runner_providers":[{"name":"github","billing_increment_ms":60000,"runners":[
		{"label":"ubuntu-24.04","os":"linux","arch":"x86_64","image":"ubuntu-24.04","vcpus":2,"memory_gib":8,"usd_per_minute":0.1}]}]}`
	run := citest.Run{Repository: "acme/api", Workflow: "CI", ID: 1, Attempt: 1}
	for name, fiveMinuteJob := range map[string]func(*fixture){
		"reported": func(f *fixture) {
			f.deliver(citest.Job{
				Run: run, JobID: 1, Name: "test", Labels: []string{hosted}, Conclusion: "success",
				Created: epoch, Started: epoch, Completed: epoch.Add(5 * time.Minute),
			}.Event("completed"))
		},
		"routed": func(f *fixture) {
			_, err := f.Routing.Route(f.ctx, f.owner, f.request(object{
				"repository": run.Repository, "workflow_path": "ci.yml", "run_id": run.ID, "default": hosted, "private": true,
			}))
			f.must.NoError(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			database := dbtest.SQLite(t)
			f := &fixture{must: require.New(t), ctx: t.Context(), owner: dbtest.Owner(t, database)}
			f.setNow(epoch)
			prices, err := pricing.NewService(f.ctx, slowPrices{pricestore.New(database)}, backgroundtest.Group(t), f.now)
			require.NoError(t, err)
			f.Services = ci.NewServices(cistore.New(database), prices, backgroundtest.Group(t), f.now)

			command, err := pricing.NewService(f.ctx, pricestore.New(database), backgroundtest.Group(t), f.now)
			require.NoError(t, err)
			_, err = command.Import(f.ctx, []byte(tenCentsAMinute))
			require.NoError(t, err)
			f.setNow(epoch.Add(time.Hour))
			fiveMinuteJob(f)

			report, err := f.Reports.Report(f.ctx, f.owner, reports.Query{Period: domain.PeriodQuery{From: "2026-10-29", To: "2026-10-31"}})
			require.NoError(t, err)
			require.Equal(t, pricing.USD(0.5), report.Totals.Cost)
		})
	}
}
