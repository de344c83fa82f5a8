package retention_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
)

var zones = []string{"Asia/Kathmandu", "America/Los_Angeles", "Australia/Lord_Howe", "UTC"}

// activity is untidy use of both products, from January to today.
type activity struct {
	*rand.Rand
	*fixture
	events     []object
	deliveries []citest.Delivery
}

func (a *activity) upTo(d time.Duration) time.Duration {
	return time.Duration(a.Int64N(d.Milliseconds())) * time.Millisecond
}

func pick[T any](a *activity, choices ...T) T {
	return choices[a.IntN(len(choices))]
}

// moment crowds around the two horizons that the test reaches.
func (a *activity) moment() time.Time {
	near := func(t time.Time) time.Time { return t.Add(a.upTo(2*day) - day) }
	return pick(a, near(horizon), near(horizon.AddDate(0, 0, -16)), january.Add(a.upTo(60*day)), january.Add(a.upTo(120*day)))
}

func (a *activity) addSandbox(id string) {
	at := a.moment()
	provider := pick(a, "modal", "e2b", "vercel", "nobody")
	add := func(kind string, more ...any) {
		a.events = append(a.events, event(kind, id, at, append(more, "provider", provider)...))
	}
	length := func() time.Duration { return a.upTo(pick(a, time.Minute, time.Hour, time.Hour, 30*time.Hour)) }

	details := []any{"size_class", pick(a, "sm", "md", "xl"), "metadata", pick(a, object{"customer": pick(a, "acme", "Ünï", `"q"`), "run": id}, object{})}
	switch a.IntN(12) {
	case 0: // its stop is lost
		add("started", details...)
	case 1: // its start is
		add("stopped")
	case 2:
		add("started", append(details, "expires_at", at.Add(length()))...)
	case 3:
		add("failed", "failure_class", "quota")
	case 4, 5:
		add("started", details...)
		for range 1 + a.IntN(3) {
			at = at.Add(length())
			add("paused")
			at = at.Add(a.upTo(pick(a, time.Hour, 6*day)))
			add("resumed")
		}
		at = at.Add(length())
		add(pick(a, "paused", "stopped"))
	default:
		add("started", details[pick(a, 0, 0, 2):]...)
		at = at.Add(length())
		add("stopped")
	}
}

func (a *activity) addRun(id int64) {
	at := a.moment()
	j := job(id, 10*id, at.Add(time.Minute), a.upTo(40*time.Minute))
	j.Conclusion = pick(a, "success", "success", "failure", "cancelled")
	switch a.IntN(6) {
	case 0: // it is only ever placed
		a.route(pick(a, id, 0), at)
		return
	case 1, 2:
		j.Labels = []string{a.route(id, at)}
	default:
		j.Repository, j.RepositoryID = "acme/web", 2
		j.Labels = []string{pick(a, "ubuntu-24.04", "macos-15", "mystery")}
	}

	a.deliveries = append(a.deliveries, j.RunEvent("requested"), j.Event(pick(a, "completed", "completed", "completed", "in_progress")))
	if a.IntN(4) == 0 { // a re-run, days later
		later := a.upTo(5 * day)
		j.Attempt, j.JobID = 2, j.JobID+1
		j.Created, j.Started, j.Completed = j.Created.Add(later), j.Started.Add(later), j.Completed.Add(later)
		a.deliveries = append(a.deliveries, j.Event("completed"))
	}
}

// figures returns every answer that a purge must leave alone, by what was asked.
func figures(f *fixture, queries []string) map[string]string {
	answers := map[string]string{}
	keep := func(path string, fields ...string) {
		data := f.key.Get(path).Data()
		for _, field := range fields {
			require.Contains(f.t, data, field, path)
			answers[path+" "+field] = asJSON(f.t, withoutPercentiles(data[field]))
		}
	}

	for _, query := range queries {
		keep(tenantPath+"/spend"+query, "total_usd", "saved_usd", "by_provider", "series", "unpriced", "estimated")
		keep(ciPath+"/report"+query, "totals", "by_provider", "series", "trend")
		keep(ciPath+"/report"+query+"&provider=ubicloud", "totals")
		for _, filter := range []string{"&basis=started", "&basis=accrued", "&basis=accrued&provider=e2b&state=paused", "&state=voided"} {
			keep(sandboxesPath+"/report"+query+filter, "totals", "by_provider", "series")
		}
	}
	keep(sandboxesPath+"/report?from=2026-03-18&to=2026-05-31&basis=accrued&group_by=customer", "groups", "untagged", "by_tag")
	keep(ciPath+"/report?from=2026-03-18&to=2026-05-31", "by_repository", "by_job")
	for _, month := range []string{"2026-01", "2026-02", "2026-03"} {
		keep(tenantPath+"/statements?month="+month, "statements", "closings")
		keep(tenantPath+"/bills/reconciliation?month="+month, "without_bill")
	}

	overview, err := f.Overview.Summary(f.t.Context(), f.owner)
	require.NoError(f.t, err)
	answers["overview"] = fmt.Sprint(overview.AllTime, overview.LastMonth, overview.Products)
	return answers
}

func withoutPercentiles(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutPercentiles(item)
		}
	case object:
		for _, name := range []string{"median_run_seconds", "p95_run_seconds", "median_wait_seconds", "p95_wait_seconds"} {
			delete(value, name)
		}
	}
	return value
}

func TestAPurgeChangesNoTotalAndNoStatement(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, database *db.DB) { checkPurge(t, database, seed) })
		})
	}
}

func checkPurge(t *testing.T, database *db.DB, seed uint64) {
	f := newFixture(t, database)
	require.NoError(t, f.Accounts.Team.UpdateOrganization(t.Context(), f.owner, apptest.Org, zones[seed%uint64(len(zones))]))
	f.owner = f.Caller(apptest.Org, account.Owner)
	f.key = f.Key(account.ScopeSandboxRoute, account.ScopeCIRoute, account.ScopeRead, account.ScopeSettingsWrite).WithoutRequestValidation()
	f.connectUbicloud()

	a := &activity{Rand: rand.New(rand.NewPCG(seed, 19)), fixture: f}
	for i := range 200 {
		a.addSandbox(fmt.Sprint("sb-", i))
	}
	for i := range int64(60) {
		a.addRun(i + 1)
	}
	// Too long for the rollups, until it is purged.
	a.events = append(a.events, started("long", january), event("stopped", "long", january.Add(11*day+time.Second)))
	a.Shuffle(len(a.events), func(i, j int) { a.events[i], a.events[j] = a.events[j], a.events[i] })

	// Every other seed uses statements, and has a tenth of its events arrive after their month was closed.
	usesStatements := seed%2 == 0
	late := len(a.events) / 10
	require.Empty(t, f.send(slices.Concat(a.events[late:], anHour("void", january))...).Rejected)
	f.key.Post(sandboxesPath+"/void", object{"provider": "modal", "sandbox_id": "void"}).Data()
	f.record(a.deliveries[10:]...)
	closeBoth := func(month string) {
		if usesStatements {
			f.closeMonth(month, "sandboxes")
			f.closeMonth(month, "ci")
		}
	}
	closeBoth("2026-01")
	closeBoth("2026-02")
	f.send(a.events[:late]...)
	f.record(a.deliveries[:10]...)
	closeBoth("2026-03")

	queries := []string{wholeYear, between(horizon.Add(-day), horizon, "Asia/Kathmandu")}
	for range 3 {
		from := a.moment()
		queries = append(queries, between(from, from.Add(a.upTo(40*day)), pick(a, zones...)))
	}
	previews := func() (statements []any) {
		for _, product := range []string{"sandboxes", "ci"} {
			statements = append(statements, f.key.Post(tenantPath+"/statements/preview", object{"month": "2026-04", "product": product, "group_by": "customer"}).Data()["statements"])
		}
		return statements
	}
	before, previewsBefore, runs, jobs := figures(f, queries), previews(), f.rows("sandbox_runs"), f.rows("ci_jobs")

	f.keep(120)
	f.keep(90)
	assert.Less(t, f.rows("sandbox_runs"), runs*3/4)
	assert.Less(t, f.rows("ci_jobs"), jobs*3/4)
	assert.Equal(t, before, figures(f, queries))
	assert.Equal(t, previewsBefore, previews())

	// Everything is sent again, in another order.
	slices.Reverse(a.events)
	resent := f.send(a.events...)
	assert.Zero(t, resent.Accepted)
	assert.NotEmpty(t, resent.Rejected)
	f.record(a.deliveries...)
	f.purge()
	assert.Equal(t, before, figures(f, queries))
	assert.Equal(t, previewsBefore, previews())
}
