package cistore_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"autopilot/db/cistore"
	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
)

var zones = rapid.SampledFrom([]string{"Asia/Kathmandu", "America/St_Johns", "Pacific/Kiritimati", "UTC", "Pacific/Chatham", "America/Los_Angeles"})

// row is a row of ci_jobs. A plain scan of them is what every kept sum must equal.
type row struct {
	ci.Figures
	Provider, Repository, Workflow, Job string
	At, Moved, Holds                    int64
	RoutedAt                            int64 `db:"routed_at"`
}

func (s *shop) scan() (rows []row) {
	s.must.NoError(s.database.Select(s.ctx, &rows, `
		SELECT jobs, routed, unpriced, run_ms AS runms, cost, saved, overhead, provider, repository, job_key AS job, counted_at AS at, moved, holds,
			coalesce(nullif(workflow_path, ''), workflow_name) AS workflow, coalesce(routed_at, 0) AS routed_at
		FROM ci_jobs WHERE org_id = ?`, s.owner.Org.ID))
	return rows
}

func TestKeptSumsEqualAScanOfTheJobs(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newShop func() *shop) {
		const span = 4 * 24 * time.Hour
		s := newShop()
		stories := drawStories(t, span, func(string) time.Duration { return time.Duration(rapid.IntRange(0, 4000).Draw(t, "run")) * time.Second })
		for _, story := range stories {
			s.route(story)
			s.deliver(rapid.Permutation(story.deliveries).Draw(t, "order")...)
			s.checkUsage(zones.Draw(t, "zone"), story.at.Add(rapid.SampledFrom([]time.Duration{time.Minute, time.Hour, 6 * time.Hour}).Draw(t, "later")))
		}

		rows := s.scan()
		edges := []time.Time{epoch.Add(-time.Hour), epoch.Add(2 * span)}
		for _, r := range rows {
			edges = append(edges, time.UnixMilli(r.At), time.UnixMilli(r.At).Add(time.Microsecond))
		}
		edge := rapid.OneOf(rapid.SampledFrom(edges), momentWithin(span))
		for range 8 {
			ends := rapid.SliceOfNDistinct(edge, 2, 2, time.Time.UnixNano).Draw(t, "period")
			slices.SortFunc(ends, time.Time.Compare)
			layout := rapid.SampledFrom([]string{time.RFC3339Nano, time.DateOnly}).Draw(t, "layout")
			s.checkReport(rows, domain.PeriodQuery{From: ends[0].UTC().Format(layout), To: ends[1].UTC().Format(layout), Zone: zones.Draw(t, "zone")})
		}
	})
}

func (s *shop) checkUsage(zone string, now time.Time) {
	var err error
	s.owner.Org.Zone, err = time.LoadLocation(zone)
	s.must.NoError(err)
	s.setNow(now)

	want := map[string]ci.Usage{}
	local := now.In(s.owner.Org.Zone)
	for _, r := range s.scan() {
		u := want[r.Provider]
		routed := time.UnixMilli(r.RoutedAt).In(s.owner.Org.Zone)
		if now.Sub(routed) < 6*time.Hour {
			u.Concurrent += r.Holds
		}
		if now.Sub(routed) < time.Hour {
			u.LastHour += r.Moved
		}
		if routed.Format(time.DateOnly) == local.Format(time.DateOnly) {
			u.Today += r.Cost
		}
		if routed.Format("2006-01") == local.Format("2006-01") {
			u.Month += r.Cost
		}
		want[r.Provider] = u
	}
	providers, err := s.Providers(s.ctx, s.owner)
	s.must.NoError(err)
	for _, p := range providers {
		s.must.Equal(want[p.Name], p.Usage, p.Name)
	}
}

func (s *shop) checkReport(rows []row, query domain.PeriodQuery) {
	report, err := s.Report(s.ctx, s.owner, query)
	s.must.NoError(err)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Figures == ci.Figures{} || !report.Period.Contains(time.UnixMilli(r.At)) })

	breakdown := func(listed []ci.Row, key func(row) [3]string) {
		want := map[[3]string]ci.Figures{}
		got := map[[3]string]ci.Figures{}
		var total ci.Figures
		for _, r := range rows {
			want[key(r)] = want[key(r)].Plus(r.Figures, 1)
		}
		for _, r := range listed {
			got[key(row{Provider: r.Provider, Repository: r.Repository, Workflow: r.Workflow.Key(), Job: r.Job})] = r.Figures
			total = total.Plus(r.Figures, 1)
		}
		s.must.Equal(want, got)
		s.must.Equal(report.Totals, total)
		s.must.True(slices.IsSortedFunc(listed, func(a, b ci.Row) int { return int(b.Cost - a.Cost) }), "dearest first")
	}
	breakdown(report.ByProvider, func(r row) [3]string { return [3]string{r.Provider} })
	breakdown(report.ByRepository, func(r row) [3]string { return [3]string{r.Repository} })
	breakdown(report.ByWorkflow, func(r row) [3]string { return [3]string{r.Repository, r.Workflow} })
	breakdown(report.ByJob, func(r row) [3]string { return [3]string{r.Repository, r.Workflow, r.Job} })

	s.must.NoError(cistore.New(s.database).View(s.ctx, s.owner.Org.ID, func(r ci.Reader) error {
		totals, err := r.Totals(s.ctx, report.Period)
		s.must.Equal(report.Totals, totals)
		return err
	}))

	for i, bucket := range report.Period.Buckets() {
		want := map[string]pricing.Money{}
		for _, r := range rows {
			if r.Cost != 0 && bucket.Contains(time.UnixMilli(r.At)) {
				want[r.Provider] += r.Cost
			}
		}
		s.must.Equal(want, report.Series[i].ByProvider, bucket.From)
	}
}
