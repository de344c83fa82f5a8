package cistore_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

var zones = rapid.SampledFrom([]string{
	"Asia/Kathmandu", "America/St_Johns", "Pacific/Kiritimati", "UTC", "Pacific/Chatham", "America/Los_Angeles",
})

// scannedJob is a row of ci_jobs. A plain scan of them is what every rollup must equal.
type scannedJob struct {
	routing.Totals
	Provider, Repository, Workflow, Job string
	Reserved                            pricing.Money
	At, Moved, Holds                    int64
	RoutedAt                            int64 `db:"routed_at"`
}

func (f *fixture) scan() []scannedJob {
	rows, err := db.Select[scannedJob](f.ctx, f.database, "scan jobs", `
		SELECT jobs, routed, unpriced, estimated, run_ms AS runms, cost, saved, overhead, reserved,
			provider, repository, job_key AS job, counted_at AS at, moved, holds,
			coalesce(nullif(workflow_path, ''), workflow_name) AS workflow, coalesce(routed_at, 0) AS routed_at
		FROM ci_jobs WHERE org_id = ?`, f.owner.Org.ID)
	f.must.NoError(err)
	return rows
}

func TestRollupsEqualAScanOfTheJobs(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newFixture func() *fixture) {
		const span = 4 * 24 * time.Hour
		f := newFixture()
		scenarios := drawScenarios(t, span, func(string) time.Duration {
			return time.Duration(rapid.IntRange(0, 4000).Draw(t, "run")) * time.Second
		})
		for _, scenario := range scenarios {
			f.route(scenario)
			f.deliver(rapid.Permutation(scenario.deliveries).Draw(t, "order")...)
			f.checkUsage(zones.Draw(t, "zone"), scenario.at.Add(rapid.SampledFrom([]time.Duration{
				time.Minute, time.Hour, 6 * time.Hour,
			}).Draw(t, "later")))
		}

		rows := f.scan()
		edges := []time.Time{epoch.Add(-time.Hour), epoch.Add(2 * span)}
		for _, r := range rows {
			edges = append(edges, time.UnixMilli(r.At), time.UnixMilli(r.At).Add(time.Microsecond))
		}
		edge := rapid.OneOf(rapid.SampledFrom(edges), timeWithin(span))
		for range 8 {
			ends := rapid.SliceOfNDistinct(edge, 2, 2, time.Time.UnixNano).Draw(t, "period")
			slices.SortFunc(ends, time.Time.Compare)
			layout := rapid.SampledFrom([]string{time.RFC3339Nano, time.DateOnly}).Draw(t, "layout")
			f.checkReport(rows, domain.PeriodQuery{
				From: ends[0].UTC().Format(layout), To: ends[1].UTC().Format(layout), Zone: zones.Draw(t, "zone"),
			})
		}
	})
}

func (f *fixture) checkUsage(zone string, now time.Time) {
	var err error
	f.owner.Org.Zone, err = time.LoadLocation(zone)
	f.must.NoError(err)
	f.setNow(now)

	want := map[string]routing.Usage{}
	local := now.In(f.owner.Org.Zone)
	for _, r := range f.scan() {
		u := want[r.Provider]
		routed := time.UnixMilli(r.RoutedAt).In(f.owner.Org.Zone)
		if now.Sub(routed) < 6*time.Hour {
			u.Concurrent += r.Holds
		}
		if now.Sub(routed) < time.Hour {
			u.LastHour += r.Moved
		}
		if routed.Format(time.DateOnly) == local.Format(time.DateOnly) {
			u.Today += r.Cost + r.Reserved
		}
		if routed.Format("2006-01") == local.Format("2006-01") {
			u.Month += r.Cost + r.Reserved
		}
		want[r.Provider] = u
	}
	providers, err := f.Routing.ProviderStatuses(f.ctx, f.owner)
	f.must.NoError(err)
	for _, p := range providers {
		f.must.Equal(want[p.Name], p.Usage, p.Name)
	}
}

func (f *fixture) checkReport(rows []scannedJob, query domain.PeriodQuery) {
	report, err := f.Reports.Report(f.ctx, f.owner, reports.Query{Period: query})
	f.must.NoError(err)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r scannedJob) bool {
		return r.Totals == routing.Totals{} || !report.Period.Contains(time.UnixMilli(r.At))
	})

	breakdown := func(listed []reports.Row, key func(scannedJob) [3]string) {
		want := map[[3]string]routing.Totals{}
		got := map[[3]string]routing.Totals{}
		var total routing.Totals
		for _, r := range rows {
			want[key(r)] = want[key(r)].Plus(r.Totals, 1)
		}
		for _, r := range listed {
			got[key(scannedJob{Provider: r.Provider, Repository: r.Repository, Workflow: r.Workflow.Key(), Job: r.Job})] = r.Totals
			total = total.Plus(r.Totals, 1)
		}
		f.must.Equal(want, got)
		f.must.Equal(report.Totals, total)
		f.must.True(slices.IsSortedFunc(listed, func(a, b reports.Row) int { return int(b.Cost - a.Cost) }), "most expensive first")
	}
	breakdown(report.ByProvider, func(r scannedJob) [3]string { return [3]string{r.Provider} })
	breakdown(report.ByRepository, func(r scannedJob) [3]string { return [3]string{r.Repository} })
	breakdown(report.ByWorkflow, func(r scannedJob) [3]string { return [3]string{r.Repository, r.Workflow} })
	breakdown(report.ByJob, func(r scannedJob) [3]string { return [3]string{r.Repository, r.Workflow, r.Job} })

	f.must.NoError(cistore.New(f.database).Reports.View(f.ctx, f.owner.Org.ID, func(r reports.Reader) error {
		totals, err := r.Totals(f.ctx, report.Period, report.Filter)
		f.must.Equal(report.Totals, totals)
		return err
	}))

	for i, bucket := range report.Period.Buckets() {
		want := map[string]pricing.Money{}
		for _, r := range rows {
			if r.Cost != 0 && bucket.Contains(time.UnixMilli(r.At)) {
				want[r.Provider] += r.Cost
			}
		}
		f.must.Equal(want, report.Series[i].ByProvider, bucket.From)
	}
}
