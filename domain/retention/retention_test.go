package retention_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/sandboxstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/ci/citest"
	"autopilot/domain/retention"
	"autopilot/domain/sandbox"
	"autopilot/views/citab"
)

func onEach(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newFixture(t, database)) })
}

func TestSettingRetention(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.send(anHour("old", january)...)
		rival := f.KeyIn("Rival")
		rival.Post(tenantPath+"/sandboxes/events", object{"events": anHour("theirs", january)}).Data()
		f.purge()
		assert.Nil(t, f.key.Get(retentionPath).Data()["days"])

		for _, body := range []string{`{}`, `{"days":89}`, `{"days":0}`, `{"days":3651}`, `{"days":90.5}`, `{"days":"soon"}`, `{"day":90}`} {
			assert.Contains(t, f.key.Put(retentionPath, body).Refused(http.StatusBadRequest), "day", body)
		}
		f.Key().Put(retentionPath, object{"days": 90}).Refused(http.StatusForbidden)

		preview := f.key.Get(retentionPath + "/preview?days=90").Data()["products"].([]any)
		assert.Equal(t, object{
			"product": "sandboxes", "would_purge_before": "2026-03-17T00:00:00Z", "would_delete": 1.0, "unfinished_runs": 0.0, "held_by": nil,
		}, preview[0])
		assert.Nil(t, preview[1].(object)["would_purge_before"], "CI has nothing to purge")
		require.Equal(t, []string{"old", "theirs"}, f.storedSandboxes())

		// The server's own worker does the purge.
		f.Key(account.ScopeSettingsWrite).Put(retentionPath, object{"days": 90}).Data()
		require.Eventually(t, func() bool { return len(f.storedSandboxes()) == 1 }, time.Minute, 20*time.Millisecond)
		assert.Equal(t, []string{"theirs"}, f.storedSandboxes())

		for _, days := range []any{400, nil} {
			f.keep(days)
			assert.Len(t, f.send(anHour("old", january)...).Rejected, 2, "purged time stays closed")
		}
		changes, err := db.Select[string](t.Context(), f.DB, "list changes",
			`SELECT field || ' ' || from_value || ' ' || to_value FROM changes WHERE area = 'organization' AND subject = 'Retention'`)
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"retention_days null 90", "retention_days 90 400", "retention_days 400 null"}, changes)
	})
}

func TestWhichSandboxesAreSpared(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.send(slices.Concat(anHour("gone", january), anHour("across", horizon.Add(-time.Minute)), anHour("recent", horizon), []object{
			started("forgotten", january),
			started("expired", january, "expires_at", january.Add(time.Hour)),
			started("paused", january), event("paused", "paused", january.Add(time.Hour)),
			started("resumed", january), event("paused", "resumed", january.Add(time.Hour)), event("resumed", "resumed", today),
			event("stopped", "stray", january), event("failed", "", january),
		})...)
		require.NoError(t, f.Sandboxes.Finalize(t.Context())) // or the server might, after the purge
		f.keep(90)

		assert.Equal(t, []string{"across", "forgotten", "recent", "resumed"}, f.storedSandboxes())
		assert.Equal(t, 5*2, f.rows("sandbox_run_tags"))
		assert.Zero(t, f.rows("sandbox_failures"))
		assert.Zero(t, f.rows(fmt.Sprint("sandbox_segments WHERE ends_at < ", january.Add(7*day).UnixMilli())))
		status := f.sandboxStatus()
		assert.Equal(t, retention.ProductStatus{
			Purge: retention.Purge{Product: "sandboxes", Horizon: domain.Horizon{Time: horizon}, Deleted: 3}, Unfinished: 1,
		}, status)

		// A spared sandbox still takes its events, and goes once it has ended.
		result := f.send(event("stopped", "forgotten", january.Add(time.Hour)), started("new", january), event("failed", "", january))
		assert.Equal(t, 1, result.Accepted)
		assert.Zero(t, result.Duplicates)
		require.Len(t, result.Rejected, 2)
		assert.Equal(t, 1, result.Rejected[0].Index)
		assert.Contains(t, result.Rejected[0].Message, "before 2026-03-17T00:00:00Z, and retention has purged")

		before := f.spend()
		f.SetNow(today.Add(day))
		f.purge()
		assert.Equal(t, []string{"resumed"}, f.storedSandboxes())
		assert.Contains(t, before, asJSON(t, f.key.Get(tenantPath + "/spend" + wholeYear).Data()["series"].([]any)[0]))
	})
}

func TestASandboxThatComesBackIsNotCountedTwice(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		old := []object{started("sb", january), event("paused", "sb", january.Add(time.Hour))}
		f.send(old...)
		f.keep(90)
		assert.Equal(t, 1, f.send(event("resumed", "sb", today.Add(-time.Hour))).Accepted)
		before := f.spend()

		assert.Len(t, f.send(old...).Rejected, 2)
		err := f.Sandboxes.IngestFeed(t.Context(), f.owner.Org.ID, []sandbox.Event{
			{Key: sandbox.Key{Provider: "modal", ID: "sb"}, Type: sandbox.EventStarted, At: january},
		})
		assert.Equal(t, domain.CodeInvalid, domain.CodeOf(err))
		assert.Equal(t, before, f.spend())
	})
}

func TestStatementsHoldAPurgeBack(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for month := range 4 {
			f.send(anHour(fmt.Sprint("sb-", month+1), january.AddDate(0, month, 0))...)
		}
		f.send(started("forgotten", january))
		requireHeld := func(reason retention.HoldReason, month billing.Month) {
			t.Helper()
			f.purge()
			status := f.sandboxStatus()
			require.Equal(t, &retention.Hold{Reason: reason, Month: month, GroupBy: "customer"}, status.Hold)
			require.Equal(t, month.Start(time.UTC), status.Horizon.Time)
		}

		f.closeMonth("2026-01", "sandboxes")
		f.keep(90)
		requireHeld(retention.MonthNotClosed, "2026-02")

		// The purge must not slip in between the closing and the late sandbox.
		f.keep(nil)
		f.closeMonth("2026-02", "sandboxes")
		f.send(anHour("late", january.AddDate(0, 1, 1))...)
		f.keep(90)
		requireHeld(retention.UnbilledAdjustment, "2026-02")

		march := f.closeMonth("2026-03", "sandboxes")
		require.Len(t, march.Statements[0].Adjustments, 1)
		assert.Equal(t, march.Statements[0].Usage, march.Statements[0].Adjustments[0].Amount)
		requireHeld(retention.MonthPartlyKept, "2026-03")
		assert.Equal(t, []string{"forgotten", "sb-3", "sb-4"}, f.storedSandboxes())

		assert.Equal(t, 1, f.send(event("stopped", "forgotten", january.Add(time.Hour))).Accepted)
		assert.Empty(t, f.closeMonth("2026-04", "sandboxes").Statements[0].Adjustments, "January is purged")
	})
}

func TestRepricingLeavesPurgedTimeAlone(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.send(slices.Concat(anHour("gone", january), []object{
			started("spared", january), event("paused", "spared", january.Add(time.Hour)),
			event("resumed", "spared", horizon), event("stopped", "spared", horizon.Add(time.Hour)),
		})...)
		first, rerun := job(1, 1, horizon.Add(-day), time.Hour), job(1, 2, horizon.Add(day), time.Hour)
		first.Labels, rerun.Labels, rerun.Attempt = []string{"mystery"}, []string{"mystery"}, 2
		f.record(first.Event("completed"), rerun.Event("completed"))
		f.keep(90)
		costs := func(query string) object {
			return f.key.Get(tenantPath + "/spend" + query).Data()["by_product"].(object)
		}
		const purged, kept = "?from=2026-01-01&to=2026-03-16", "?from=2026-03-17&to=2026-03-31"
		purgedBefore, keptBefore := costs(purged), costs(kept)

		f.key.Put(sandboxesPath+"/rates", object{"provider": "modal", "discount_percent": 50, "reprice_since": "2026-01-01"}).Data()
		f.key.Put(ciPath+"/own-runners", object{
			"label": "mystery", "provider": "self-hosted", "os": "linux", "arch": "x64", "vcpus": 2, "memory_gib": 8, "usd_per_minute": 0.01, "reprice_since": "2026-01-01",
		}).Data()
		require.Eventually(t, func() bool { return f.rows("sandbox_repricings")+f.rows("ci_repricings") == 0 }, time.Minute, 20*time.Millisecond)

		assert.Equal(t, purgedBefore, costs(purged))
		assert.InDelta(t, keptBefore["sandboxes"].(float64)/2, costs(kept)["sandboxes"], 1e-9)
		assert.InDelta(t, 0.6, costs(kept)["ci"], 1e-9)
	})
}

func TestCIAfterAPurge(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.connectUbicloud()
		var history []citest.Delivery
		for i := range int64(25) {
			history = append(history, finished(job(i+1, i+1, january.Add(time.Duration(i)*time.Hour), 10*time.Minute))...)
		}
		f.record(history...)
		f.record(job(90, 90, january, 0).RunEvent("completed")) // a run that never had a job
		savingOfAMove := func(run int64, at time.Time) any {
			j := job(run, run, at.Add(time.Minute), 4*time.Minute)
			j.Labels = []string{f.route(run, at)}
			f.record(finished(j)...)
			return f.key.Get(ciPath + "/report" + between(at, at, "UTC")).Data()["totals"].(object)["saved_usd"]
		}
		savingOfAMove(100, january.AddDate(0, 1, 0))
		saving := savingOfAMove(101, today.Add(-3*day))
		require.Greater(t, saving, 0.05, "it is measured against 10 minutes on the default")
		f.keep(90)

		assert.Equal(t, 1, f.rows("ci_jobs"))
		assert.Equal(t, 1, f.rows("ci_decisions"))
		assert.Equal(t, 1, f.rows("ci_charges"))
		assert.Equal(t, 20+1, f.rows("ci_purged_successes"))
		assert.Equal(t, saving, savingOfAMove(102, today.Add(-2*day)))

		// Neither a delivery, an import nor a rename brings a purged job back.
		before := f.spend()
		_, err := f.CI.Routing.Record(t.Context(), f.owner.Org.ID, f.parse(history[1])[0])
		assert.ErrorContains(t, err, "retention has purged that time")
		f.record(history...)
		renamed := job(103, 103, today, 0)
		renamed.Repository = "acme/core"
		f.record(renamed.RunEvent("requested"))
		assert.Equal(t, before, f.spend())
		assert.Equal(t, 21, f.rows("ci_purged_successes WHERE repository = 'acme/core'"))

		for range 2 { // the first dates the empty run
			f.SetNow(f.Now().Add(100 * day))
			f.purge()
		}
		for _, table := range []string{"ci_jobs", "ci_runs", "ci_decisions", "ci_charges", "ci_facets", "ci_job_histories", "ci_purged_successes"} {
			assert.Zero(t, f.rows(table), table)
		}
		assert.Equal(t, before, f.spend())
		hasJobs, err := f.CI.Reports.HasJobs(t.Context(), f.owner)
		require.NoError(t, err)
		assert.True(t, hasJobs, "the CI tab must not go back to its setup steps")
	})
}

func TestAPurgeKeepsFewSuccessesOfAWorkflowThatNamesEachRun(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for i := range int64(25) {
			j := job(i+1, i+1, january.Add(time.Duration(i)*time.Hour), 10*time.Minute)
			j.Workflow = fmt.Sprint("Deploy number ", i)
			f.record(finished(j)...)
		}
		f.record(finished(job(100, 100, today.Add(-day), time.Minute))...) // nothing is kept of a job that no longer runs
		f.keep(90)
		assert.Equal(t, 20, f.rows("ci_purged_successes"))
	})
}

// withHistory has a sandbox and a job in January and in April, of which January's are purged.
func withHistory(t *testing.T) *fixture {
	f := newFixture(t, dbtest.SQLite(t))
	for i, at := range []time.Time{january, january.AddDate(0, 3, 0)} {
		f.send(anHour(fmt.Sprint("sb-", i), at)...)
		f.record(finished(job(int64(i+1), int64(i+1), at, time.Hour))...)
	}
	f.keep(90)
	return f
}

func TestTheAPISaysWhatIsPartial(t *testing.T) {
	t.Parallel()
	f := withHistory(t)
	const kept = "?from=2026-03-17&to=2026-12-31"

	for _, path := range []string{sandboxesPath + "/report", sandboxesPath + "/history", ciPath + "/report", ciPath + "/jobs", ciPath + "/decisions"} {
		assert.Equal(t, "2026-03-17T00:00:00Z", f.key.Get(path + wholeYear).Data()["purged_before"], path)
		assert.NotContains(t, f.key.Get(path+kept).Data(), "purged_before", path)
	}
	report := f.key.Get(ciPath + "/report" + wholeYear).Data()
	assert.Nil(t, report["totals"].(object)["median_run_seconds"])
	assert.Equal(t, 120.0, report["totals"].(object)["billed_minutes"])
	assert.Empty(t, f.key.Get(sandboxesPath + "/report" + wholeYear).Data()["by_tag"])
	assert.Equal(t, http.StatusOK, f.key.Get(ciPath+"/export.csv"+wholeYear+"&group_by=provider").Status)

	for _, path := range []string{
		sandboxesPath + "/report%s&group_by=customer", sandboxesPath + "/report%s&tag_key=customer&tag_value=acme", sandboxesPath + "/report%s&search=sb",
		sandboxesPath + "/report%s&sandbox_id=sb-0", sandboxesPath + "/export.csv%s", sandboxesPath + "/export.csv%s&group_by=customer",
		ciPath + "/report%s&repository=acme/api", ciPath + "/export.csv%s", ciPath + "/export.csv%s&group_by=repository", ciPath + "/opportunities%s",
		tenantPath + "/focus.csv%s",
	} {
		assert.Contains(t, f.key.Get(fmt.Sprintf(path, wholeYear)).Refused(http.StatusBadRequest), "before 2026-03-17T00:00:00Z, which retention has purged", path)
		assert.Equal(t, http.StatusOK, f.key.Get(fmt.Sprintf(path, kept)).Status, path)
	}
	for _, path := range []string{sandboxesPath + "/report", ciPath + "/report", tenantPath + "/spend"} {
		for _, ragged := range []string{"?from=2026-01-10T09:01:00Z&to=2026-02-01", "?from=2026-01-01&to=2026-01-10T09:01:00Z"} {
			assert.Contains(t, f.key.Get(path+ragged).Refused(http.StatusBadRequest), "quarter hour", path)
		}
	}

	whatIf := f.key.Post(sandboxesPath+"/simulate"+wholeYear, object{"providers": []string{"modal", "e2b"}})
	assert.Contains(t, whatIf.Refused(http.StatusBadRequest), "purged")
	for _, product := range []string{"sandboxes", "ci"} {
		for _, path := range []string{"/statements", "/statements/preview"} {
			closing := f.key.Post(tenantPath+path, object{"month": "2026-03", "product": product, "group_by": "customer"})
			assert.Contains(t, closing.Refused(http.StatusBadRequest), "purged")
		}
	}
}

func TestAPurgedMonthIsStillReconciled(t *testing.T) {
	t.Parallel()
	f := withHistory(t)
	for _, provider := range []string{"modal", "github"} {
		f.key.With("Content-Type", "text/csv").Post(tenantPath+"/bills", "provider,month,amount_usd\n"+provider+",2026-01,5\n").Data()
	}

	var report struct {
		Providers []struct {
			Estimated  float64 `json:"estimated_usd"`
			Difference float64 `json:"difference_usd"`
			Rate       any     `json:"offered_rate"`
			Parts      []object
		}
	}
	f.key.Get(tenantPath + "/bills/reconciliation?month=2026-01").Into(&report)
	require.Len(t, report.Providers, 2)
	for _, c := range report.Providers {
		assert.Positive(t, c.Estimated)
		assert.Equal(t, []object{{"cause": "purged", "amount_usd": c.Difference}}, c.Parts)
		assert.Nil(t, c.Rate)
	}
}

func TestPagesSayWhatIsPartial(t *testing.T) {
	t.Parallel()
	f := withHistory(t)
	member := f.SignedIn(account.Member)

	for _, path := range []string{
		"/autopilot/sandboxes%s", "/autopilot/sandboxes%s&group_by=customer", "/autopilot/sandboxes/history%s", "/autopilot/sandboxes/history%s&search=sb",
		"/autopilot/sandboxes/what-if%s&providers=modal,e2b", "/autopilot/ci%s", "/autopilot/ci%s&repository=acme/api", "/autopilot/ci/jobs%s",
		"/autopilot/ci/history%s", "/autopilot/ci/opportunities%s", "/autopilot/billing/export%s",
	} {
		notice := member.Get(fmt.Sprintf(path, wholeYear)).Page(http.StatusOK).Find("#purged")
		assert.Contains(t, notice.Text(), "Mar 17, 2026", path)

		kept := notice.Find("a.btn").AttrOr("href", fmt.Sprintf(path, "?from=2026-03-17"))
		assert.Zero(t, member.Get(kept).Page(http.StatusOK).Find("#purged").Length(), kept)
		assert.Zero(t, member.Get(fmt.Sprintf(path, "?range=90d")).Page(http.StatusOK).Find("#purged").Length(), path)
	}
	assert.Contains(t, member.Get("/autopilot/billing?month=2026-01&group_by=customer").Page(http.StatusOK).Text(), "retention has purged")
	assert.Contains(t, member.Get(citab.RunPath+"?repository=acme/api&run_id=1").Page(http.StatusNotFound).Text(), "retention has deleted it")
}

func TestPagesOfferOnlyTheExportsThatWork(t *testing.T) {
	t.Parallel()
	member := withHistory(t).SignedIn(account.Member)

	for path, offered := range map[string]int{"/autopilot/sandboxes": 0, "/autopilot/sandboxes/history": 0, "/autopilot/ci": 1, "/autopilot/ci/jobs": 0} {
		links := member.Get(path + wholeYear).Page(http.StatusOK).Find("a[download]")
		assert.Equal(t, offered, links.Length(), path)
		for _, link := range links.EachIter() {
			assert.Equal(t, http.StatusOK, member.WithoutRequestValidation().Get(link.AttrOr("href", "")).Status, path)
		}
		assert.Positive(t, member.Get(path+"?range=90d").Page(http.StatusOK).Find("a[download]").Length(), path)
	}
}

func TestTheOrganizationPage(t *testing.T) {
	t.Parallel()
	const page, form = "/settings/organization", "/settings/organization/retention"
	f := newFixture(t, dbtest.SQLite(t))
	f.send(append(anHour("old", january), started("forgotten", january))...)
	admin, member := f.SignedIn(account.Admin), f.SignedIn(account.Member)

	assert.Zero(t, member.Get(page+"?days=90").Page(http.StatusOK).Find("#retention form").Length())
	assert.Equal(t, http.StatusForbidden, member.Post(form, url.Values{"days": {"90"}}).Status)
	for _, days := range []string{"30", "soon", ""} {
		assert.Contains(t, admin.Get(page+"?days="+days).Page(http.StatusUnprocessableEntity).Find("#retention").Text(), "ust be", days)
	}
	assert.Contains(t, admin.Get(page+"?days=1,000").Page(http.StatusUnprocessableEntity).Find("#retention").Text(), "a whole number, like 1000")
	assert.NotContains(t, admin.Get(page).Body, "from now on")
	admin.Post(form, url.Values{"days": {"30"}}).Page(http.StatusUnprocessableEntity)

	review := admin.Get(page + "?days=+90+").Page(http.StatusOK).Find("#retention-review").Text()
	assert.Contains(t, review, "Up to 1 sandbox from before Mar 17, 2026 would be deleted now.")
	assert.Contains(t, review, "1 older run never ended")
	f.purge()
	require.Len(t, f.storedSandboxes(), 2)

	assert.Equal(t, http.StatusSeeOther, admin.Post(form, url.Values{"days": {"90"}}).Status)
	f.purge()
	assert.Contains(t, member.Get(page).Page(http.StatusOK).Find("#purges").Text(), "The time before Mar 17, 2026 is purged: 1 sandbox deleted in all.")

	assert.Equal(t, http.StatusSeeOther, admin.Post(form, url.Values{}).Status)
	assert.Nil(t, f.key.Get(retentionPath).Data()["days"])
	assert.Contains(t, admin.Get(page).Body, "kept from now on")
}

func TestTheFileStopsGrowing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	f.keep(90)

	// Each round is a busy hour, with ids and names that never recur. Two rounds fit in the days that are kept.
	var pages []int
	for round := range 7 {
		at := today.Add(time.Duration(round) * 50 * day)
		f.SetNow(at.Add(2 * time.Hour))
		var events []object
		var deliveries []citest.Delivery
		for i := range 300 {
			events = append(events, anHour(fmt.Sprintf("%x-%d", i*7919%300, round), at.Add(time.Duration(i)*time.Second))...)
		}
		for i := range 40 {
			id := int64(1000*round + i + 1)
			j := job(id, id, at, time.Minute)
			j.Name = fmt.Sprint("deploy ", id)
			deliveries = append(deliveries, j.Event("completed"))
		}
		f.purge()
		f.send(events...)
		f.record(deliveries...)

		count, err := db.Get[int](t.Context(), f.DB, "count the file's pages", `SELECT page_count FROM pragma_page_count`)
		require.NoError(t, err)
		pages = append(pages, count)
	}

	oneRound := pages[1] - pages[0]
	assert.Less(t, pages[6]-pages[2], oneRound/5, "four more rounds must add a small part of what one did: %v", pages)
}

func TestAVoidedSandboxGoesWithTheNextPurge(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.send(append(anHour("gone", january), started("forgotten", january))...)
		f.keep(90)
		require.Equal(t, []string{"forgotten"}, f.storedSandboxes())

		require.NoError(t, f.Sandboxes.SetVoided(t.Context(), f.owner, sandbox.Key{Provider: "modal", ID: "forgotten"}, true))
		f.SetNow(today.Add(day))
		f.purge()
		assert.Empty(t, f.storedSandboxes())

		totals, err := sandboxstore.New(f.DB).Verify(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, 1, totals.Sandboxes, "the totals that a copy compares include what was purged")
	})
}
