package api_test

import (
	"encoding/csv"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	routePath           = "/api/v1/tenant/sandboxes/route"
	eventsPath          = "/api/v1/tenant/sandboxes/events"
	sandboxSettingsPath = "/api/v1/tenant/sandboxes/autopilot/settings"
	sandboxReportPath   = "/api/v1/tenant/sandboxes/autopilot/report"
	sandboxHistoryPath  = "/api/v1/tenant/sandboxes/autopilot/history"
	exportPath          = "/api/v1/tenant/sandboxes/autopilot/export.csv"
	ratesPath           = "/api/v1/tenant/sandboxes/autopilot/rates"
	repricePath         = "/api/v1/tenant/sandboxes/autopilot/reprice"
	unpricedPath        = "/api/v1/tenant/sandboxes/autopilot/unpriced"
	endPath             = "/api/v1/tenant/sandboxes/autopilot/end"
	voidPath            = "/api/v1/tenant/sandboxes/autopilot/void"
	restorePath         = "/api/v1/tenant/sandboxes/autopilot/restore"
	simulatePath        = "/api/v1/tenant/sandboxes/autopilot/simulate"
)

var noon = time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

// fields is a JSON object.
type fields map[string]any

// with returns a copy that has more names and values, in pairs. A nil value removes one.
func (f fields) with(pairs ...any) fields {
	f = maps.Clone(f)
	for i := 0; i < len(pairs); i += 2 {
		name := pairs[i].(string)
		f[name] = pairs[i+1]
		if f[name] == nil {
			delete(f, name)
		}
	}
	return f
}

// started is the start of an md sandbox.
func started(provider, id string, at time.Time) fields {
	return fields{"type": "started", "provider": provider, "sandbox_id": id, "at": at, "size_class": "md"}
}

func stopped(provider, id string, at time.Time) fields {
	return fields{"type": "stopped", "provider": provider, "sandbox_id": id, "at": at}
}

func paused(provider, id string, at time.Time) fields {
	return stopped(provider, id, at).with("type", "paused")
}

func resumed(provider, id string, at time.Time) fields {
	return stopped(provider, id, at).with("type", "resumed")
}

// ran is the life of an md sandbox that stopped at noon. more is as for with, and goes in its start.
func ran(provider, id string, run time.Duration, more ...any) []fields {
	return []fields{started(provider, id, ago(run)).with(more...), stopped(provider, id, noon)}
}

// team is an organization that runs sandboxes, on a server whose clock stands at noon.
type team struct {
	*apptest.Server
	t   *testing.T
	key *apptest.Client
}

func newTeam(t *testing.T) team {
	return teamOn(t, dbtest.SQLite(t))
}

func teamOn(t *testing.T, database *db.DB) team {
	server := apptest.At(t, database, noon)
	return team{server, t, server.Key()}
}

func onEachDatabase(t *testing.T, test func(t *testing.T, m team)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, teamOn(t, database)) })
}

// restarted shares only the database with m.
func (m team) restarted() team {
	return teamOn(m.t, m.DB)
}

func (m team) rival() team {
	return team{m.Server, m.t, m.KeyIn("Rival")}
}

func (m team) admin() *apptest.Client {
	return m.SignedIn(account.Owner)
}

func (m team) configure(settings fields) {
	m.t.Helper()
	m.admin().Put(sandboxSettingsPath, settings).Data()
}

type sandboxDecision struct {
	ID          string `json:"decision_id"`
	Provider    string
	Order       []string
	Reason      string
	ExpectedRun float64 `json:"expected_run_seconds"`
	Candidates  []fields
}

func (m team) ask(request fields) (decision sandboxDecision) {
	m.t.Helper()
	m.key.Post(routePath, request).Into(&decision)
	return decision
}

func (m team) route(providers ...string) sandboxDecision {
	m.t.Helper()
	return m.ask(fields{"providers": providers, "size_class": "md"})
}

type receipt struct {
	Accepted, Duplicates int
	Rejected, Warnings   []eventProblem
}

type eventProblem struct {
	Index          int
	Field, Message string
}

func (m team) send(events any) (r receipt) {
	m.t.Helper()
	m.key.Post(eventsPath, fields{"events": events}).Into(&r)
	return r
}

// record sends events that are all good and new.
func (m team) record(events ...fields) {
	m.t.Helper()
	r := m.send(events)
	require.Empty(m.t, r.Rejected)
	require.Equal(m.t, len(events), r.Accepted)
}

type reportRow struct {
	Provider, Key, Value string
	Sandboxes            int
	RunSeconds           float64       `json:"run_seconds"`
	Cost                 pricing.Money `json:"estimated_cost_usd"`
}

type sandboxTotals struct {
	Sandboxes, Routed, Running, Unpriced, Expired int
	Cost                                          pricing.Money `json:"estimated_cost_usd"`
	Saved                                         pricing.Money `json:"saved_usd"`
}

type sandboxReport struct {
	From, To        string
	Totals          sandboxTotals
	ByProvider      []reportRow `json:"by_provider"`
	ByTag           []reportRow `json:"by_tag"`
	Series          []pricing.Point
	Groups          []reportRow
	Other, Untagged reportRow
}

func (m team) report(query string) (report sandboxReport) {
	m.t.Helper()
	m.key.Get(sandboxReportPath + "?" + query).Into(&report)
	return report
}

func (m team) history(query string) []fields {
	m.t.Helper()
	var page struct{ Sandboxes []fields }
	m.key.Get(sandboxHistoryPath + "?" + query).Into(&page)
	return page.Sandboxes
}

// shows requires that History has exactly these runs of a sandbox, oldest first, each with at least these fields.
func (m team) shows(id string, want ...fields) {
	m.t.Helper()
	rows := m.history("order=oldest&sandbox_id=" + id)
	require.Len(m.t, rows, len(want), id)
	for i, row := range rows {
		require.Subset(m.t, row, want[i], "%s, run %d", id, i+1)
	}
}

// totalsAre requires that a report's totals have these fields.
func (m team) totalsAre(query string, want fields) {
	m.t.Helper()
	var report struct{ Totals fields }
	m.key.Get(sandboxReportPath + "?" + query).Into(&report)
	require.Subset(m.t, report.Totals, want, query)
}

// export returns each row of the CSV by its columns' names.
func (m team) export(query string) (rows []map[string]string) {
	m.t.Helper()
	response := m.key.Get(exportPath + "?" + query)
	require.Equal(m.t, http.StatusOK, response.Status, response.Body)
	text, marked := strings.CutPrefix(response.Body, "\uFEFF")
	require.True(m.t, marked, "a byte order mark")
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(m.t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// eventually waits for what the server does in the background. Unlike require's, its condition may fail the test.
func (m team) eventually(condition func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(m.t, time.Now().Before(deadline), "it never happened")
	}
}
