package retention_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/sandboxstore"
	"autopilot/domain/account"
	"autopilot/domain/billing/statements"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/retention"
	"autopilot/domain/task"
	"autopilot/handlers/github"
)

const (
	day = 24 * time.Hour

	tenantPath    = "/api/v1/tenant"
	retentionPath = tenantPath + "/retention"
	sandboxesPath = tenantPath + "/sandboxes/autopilot"
	ciPath        = tenantPath + "/ci/autopilot"
)

// With 90 days of retention in UTC, the horizon on this day is 17 March.
var (
	today   = time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)
	horizon = time.Date(2026, time.March, 17, 0, 0, 0, 0, time.UTC)
	january = time.Date(2026, time.January, 10, 9, 0, 0, 0, time.UTC)
)

type object = map[string]any

// fixture is one organization on a server whose clock stands at today.
type fixture struct {
	*apptest.Server
	t     *testing.T
	owner account.Caller
	key   *apptest.Client
}

func newFixture(t *testing.T, database *db.DB) *fixture {
	s := apptest.On(t, database)
	s.SetNow(today)
	key := s.Key(account.ScopeSandboxRoute, account.ScopeCIRoute, account.ScopeRead, account.ScopeSettingsWrite)
	return &fixture{Server: s, t: t, owner: s.Caller(apptest.Org, account.Owner), key: key.WithoutRequestValidation()}
}

func event(kind, id string, at time.Time, more ...any) object {
	e := object{"type": kind, "provider": "modal", "sandbox_id": id, "at": at}
	for pair := range slices.Chunk(more, 2) {
		e[pair[0].(string)] = pair[1]
	}
	return e
}

func started(id string, at time.Time, more ...any) object {
	return event("started", id, at, append([]any{"size_class", "md", "metadata", object{"customer": "acme", "run": id}}, more...)...)
}

// anHour is the life of a sandbox that runs for one.
func anHour(id string, at time.Time) []object {
	return []object{started(id, at), event("stopped", id, at.Add(time.Hour))}
}

type ingested struct {
	Accepted, Duplicates int
	Rejected             []struct {
		Index   int
		Message string
	}
}

func (f *fixture) send(events ...object) (all ingested) {
	f.t.Helper()
	for batch := range slices.Chunk(events, 1000) {
		var result ingested
		f.key.Post(tenantPath+"/sandboxes/events", object{"events": batch}).Into(&result)
		all = ingested{all.Accepted + result.Accepted, all.Duplicates + result.Duplicates, append(all.Rejected, result.Rejected...)}
	}
	return all
}

func job(run, id int64, at time.Time, length time.Duration) citest.Job {
	return citest.Job{
		Run:   citest.Run{Repository: "acme/api", RepositoryID: 1, Path: ".github/workflows/ci.yml", Workflow: "CI", ID: run, Attempt: 1, UpdatedAt: at},
		JobID: id, Name: "test", Labels: []string{"ubuntu-24.04"}, Conclusion: "success",
		Created: at, Started: at.Add(5 * time.Second), Completed: at.Add(5*time.Second + length),
	}
}

func (f *fixture) parse(deliveries ...citest.Delivery) (events []routing.Event) {
	f.t.Helper()
	for _, d := range deliveries {
		e, err := github.ParseDelivery(d.Event, d.Body)
		require.NoError(f.t, err)
		events = append(events, e)
	}
	return events
}

// record stores deliveries as an import does.
func (f *fixture) record(deliveries ...citest.Delivery) {
	f.t.Helper()
	require.NoError(f.t, f.CI.Routing.RecordPolled(f.t.Context(), f.owner.Org.ID, f.parse(deliveries...)))
}

func finished(j citest.Job) []citest.Delivery {
	return []citest.Delivery{j.RunEvent("requested"), j.Event("completed"), j.RunEvent("completed")}
}

// route asks for a runner for the job "test", at some time. A run of 0 is left out.
func (f *fixture) route(run int64, at time.Time) (label string) {
	f.t.Helper()
	now := f.Now()
	f.SetNow(at)
	defer f.SetNow(now)

	request := object{"repository": "acme/api", "workflow_path": "ci.yml", "private": true, "default": "ubuntu-24.04", "jobs": object{"test": "ubuntu-24.04"}}
	if run != 0 {
		request["run_id"] = run
	}
	var decision struct {
		Jobs map[string]struct{ Runner string }
	}
	f.key.Post(tenantPath+"/ci/route", request).Into(&decision)
	return decision.Jobs["test"].Runner
}

func (f *fixture) connectUbicloud() {
	f.t.Helper()
	f.key.Put(ciPath+"/settings", object{"enabled": true}).Data()
	f.key.Put(ciPath+"/providers", object{"provider": "ubicloud", "connected": true}).Data()
}

func (f *fixture) keep(days any) {
	f.t.Helper()
	f.key.Put(retentionPath, object{"days": days}).Data()
	f.purge()
}

// purge runs the tasks to their end, beside the server's own worker, and checks the rollups.
func (f *fixture) purge() {
	f.t.Helper()
	for _, product := range retention.Products {
		err := task.ErrUnfinished
		for errors.Is(err, task.ErrUnfinished) {
			err = f.Retention.Purge(f.t.Context(), task.Task{OrgID: f.owner.Org.ID, Key: string(product)})
			if status, _ := f.Retention.Status(f.t.Context(), f.owner); err == nil && status.Products[slices.Index(retention.Products, product)].Running {
				err = task.ErrUnfinished // the worker began it meanwhile
			}
		}
		require.NoError(f.t, err)
	}
	_, err := sandboxstore.New(f.DB).Verify(f.t.Context())
	require.NoError(f.t, err)
}

func (f *fixture) sandboxStatus() retention.ProductStatus {
	f.t.Helper()
	status, err := f.Retention.Status(f.t.Context(), f.owner)
	require.NoError(f.t, err)
	return status.Products[0]
}

func (f *fixture) closeMonth(month, product string) statements.Sheet {
	f.t.Helper()
	sheet, err := f.Statements.Close(f.t.Context(), f.owner, statements.Input{Month: month, Product: product, GroupBy: "customer"})
	require.NoError(f.t, err)
	return sheet
}

func (f *fixture) rows(table string) int {
	f.t.Helper()
	count, err := db.Get[int](f.t.Context(), f.DB, "count rows", `SELECT COUNT(*) FROM `+table)
	require.NoError(f.t, err)
	return count
}

func (f *fixture) storedSandboxes() []string {
	f.t.Helper()
	ids, err := db.Select[string](f.t.Context(), f.DB, "list sandboxes", `SELECT sandbox_id FROM sandbox_ids ORDER BY sandbox_id`)
	require.NoError(f.t, err)
	return ids
}

const wholeYear = "?from=2026-01-01&to=2026-12-31"

// spend is the year's totals of both products, as text that can be compared.
func (f *fixture) spend() string {
	f.t.Helper()
	return asJSON(f.t, f.key.Get(tenantPath+"/spend"+wholeYear).Data())
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func between(from, to time.Time, zone string) string {
	return fmt.Sprintf("?from=%s&to=%s&tz=%s", from.Format(time.DateOnly), to.Format(time.DateOnly), url.QueryEscape(zone))
}
