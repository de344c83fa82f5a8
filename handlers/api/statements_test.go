package api_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/statementstore"
	"autopilot/domain/account"
	"autopilot/domain/billing/statements"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
	"autopilot/handlers"
)

const statementsPath = "/api/v1/tenant/statements"

type statement struct {
	Number      int64
	Value       *string
	Month       string
	Usage       pricing.Money `json:"usage_usd"`
	Adjusted    pricing.Money `json:"adjustments_usd"`
	Markup      pricing.Money `json:"markup_usd"`
	Total       pricing.Money `json:"total_usd"`
	Unpriced    int64
	Lines       []fields
	Adjustments []fields
}

func (s statement) name() string {
	if s.Value == nil {
		return "null"
	}
	return *s.Value
}

func (s statement) String() string {
	return fmt.Sprintf("%d %s: %s + %s + %s = %s", s.Number, s.name(), s.Usage, s.Adjusted, s.Markup, s.Total)
}

type sheets struct {
	Statements []statement
	Closings   []struct {
		From, To time.Time
		Doubts   []fields
	}
}

func (s sheets) summary() (lines []string) {
	for _, statement := range s.Statements {
		lines = append(lines, statement.String())
	}
	return lines
}

func on(month time.Month, day, hour int) time.Time {
	return time.Date(2026, month, day, hour, 0, 0, 0, time.UTC)
}

// used is a Daytona md, at $0.1656 an hour.
func used(id, customer string, from time.Time, hours int) []fields {
	start := started("daytona", id, from)
	if customer != "" {
		start["metadata"] = fields{"customer": customer}
	}
	return []fields{start, stopped("daytona", id, from.Add(time.Duration(hours)*time.Hour))}
}

func closing(month string, more ...any) fields {
	return fields{"month": month, "group_by": "customer"}.with(more...)
}

func closeMonth(admin *apptest.Client, request fields) (s sheets) {
	admin.Post(statementsPath, request).Into(&s)
	return s
}

func TestLaterChangesAreBilledAsAdjustmentsAtTheirOwnMonthsMarkup(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.record(used("across", "acme", on(9, 30, 23), 10)...)
		m.record(used("forgotten", "globex", on(9, 10, 0), 0)[0])
		m.record(used("nobody's", "", on(9, 12, 0), 2)...)

		september := closeMonth(admin, closing("2026-09", "markup_percent", 25, "markups", fields{"globex": 10, "initech": 50}))
		assert.Equal(t, []string{
			"1 acme: 0.1656 + 0 + 0.0414 = 0.21",
			"2 globex: 3.9744 + 0 + 0.39744 = 4.37",
			"3 null: 0.3312 + 0 + 0.0828 = 0.41",
		}, september.summary())
		assert.Equal(t, []fields{{"provider": "daytona", "size": "md", "count": 1.0, "unpriced": 0.0, "run_seconds": 3600.0, "usage_usd": 0.1656}},
			september.Statements[0].Lines)

		m.record(stopped("daytona", "forgotten", on(9, 10, 1)))
		m.record(used("late", "initech", on(9, 20, 0), 10)...)
		admin.Post(voidPath, fields{"provider": "daytona", "sandbox_id": "nobody's"}).Data()

		october := closeMonth(admin, closing(" October 2026", "markup_percent", 100))
		assert.Equal(t, []string{
			"4 acme: 1.4904 + 0 + 1.4904 = 2.98",
			"5 globex: 0 + -3.8088 + -0.38088 = -4.19",
			"6 initech: 0 + 1.656 + 0.828 = 2.48",
			"7 null: 0 + -0.3312 + -0.0828 = -0.41",
		}, october.summary())
		assert.Equal(t, []fields{{"month": "2026-09", "amount_usd": -3.8088, "markup_percent": 10.0, "markup_usd": -0.38088}}, october.Statements[1].Adjustments)

		var stored sheets
		m.restarted().key.Get(statementsPath + "?month=2026-09").Into(&stored)
		assert.Equal(t, september, stored)
		m.rival().key.Get(statementsPath + "/1").Refused(http.StatusNotFound)
		m.key.Get(statementsPath + "/8").Refused(http.StatusNotFound)
	})
}

func TestHalfACentRoundsAwayFromZero(t *testing.T) {
	m := newTeam(t)
	admin := m.admin()
	admin.Put(ratesPath, fields{"provider": "own", "usd_per_vcpu_hour": 0.0025, "usd_per_gib_hour": 0, "billing_increment_ms": 1000}).Data()
	m.record(started("own", "a", on(9, 1, 0)).with("metadata", fields{"customer": "acme"}), stopped("own", "a", on(9, 1, 1)))
	assert.Equal(t, []string{"1 acme: 0.005 + 0 + 0 = 0.01"}, closeMonth(admin, closing("2026-09")).summary())

	admin.Post(voidPath, fields{"provider": "own", "sandbox_id": "a"}).Data()
	assert.Equal(t, []string{"2 acme: 0 + -0.005 + 0 = -0.01"}, closeMonth(admin, closing("2026-10")).summary())
}

func TestMonthsCloseOnceAndInOrder(t *testing.T) {
	m := newTeam(t)
	admin := m.admin()
	m.record(used("a", "acme", on(8, 1, 0), 1)...)
	refused := func(status int, request fields) string {
		return admin.WithoutRequestValidation().Post(statementsPath, request).Refused(status)
	}

	for want, request := range map[string]fields{
		"month: has not ended":              closing("2026-11"),
		"month: must be a year and a month": closing("11/26"),
		"group_by: is needed":               closing("2026-08", "group_by", " "),
		`but some have "customer"`:          closing("2026-08", "group_by", "Customer"),
		"markup_percent: must be from 0":    closing("2026-08", "markup_percent", -1),
		"at most four decimals":             closing("2026-08", "markups", fields{"acme": 0.00001}),
		`"ACME" has no statement`:           closing("2026-08", "markups", fields{"ACME": 5}),
		"markup":                            closing("2026-08", "markup", 25),
		`that of "acme" must be`:            closing("2026-08", "markups", fields{"acme": nil}),
		"product":                           closing("2026-08", "product", "all"),
	} {
		assert.Contains(t, refused(http.StatusBadRequest, request), want)
	}

	closeMonth(admin, closing("2026-08"))
	assert.Contains(t, refused(http.StatusConflict, closing("2026-08", "markup_percent", 5)), "already closed")
	assert.Contains(t, refused(http.StatusConflict, closing("2026-07")), "began with August 2026")
	assert.Contains(t, refused(http.StatusConflict, closing("2026-10")), "Close September 2026 first")
	assert.Empty(t, closeMonth(admin, closing("2026-09")).Statements)
	assert.Equal(t, []string{"2 null: 0.1656 + 0 + 0 = 0.17"}, closeMonth(admin, closing("2026-08", "group_by", "team")).summary())

	for query, want := range map[string]int{"2026-08": 2, "2026-08&group_by=team": 1, "2026-08&product=ci": 0, "2026-10": 0} {
		var listed sheets
		m.key.Get(statementsPath + "?month=" + query).Into(&listed)
		assert.Len(t, listed.Statements, want, query)
	}
}

func TestAClosedMonthKeepsItsBoundariesWhenTheZoneChanges(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(used("a", "acme", on(9, 30, 12), 20)...)
		closeMonth(m.admin(), closing("2026-09"))
		require.NoError(t, m.Accounts.Team.UpdateOrganization(t.Context(), m.Caller(apptest.Org, account.Owner), apptest.Org, "Asia/Tokyo"))

		october := closeMonth(m.admin(), closing("2026-10"))
		assert.Equal(t, []string{"2 acme: 1.3248 + 0 + 0 = 1.32"}, october.summary())
		assert.Equal(t, []time.Time{on(10, 1, 0), on(10, 31, 15)}, []time.Time{october.Closings[0].From.UTC(), october.Closings[0].To.UTC()})
	})
}

func TestAdminsWhoCloseAtOnceGetOneSetOfStatements(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		for i := range 30 {
			m.record(used(fmt.Sprint(i), fmt.Sprint("customer-", i), on(10, 1, i), 1)...)
		}
		admins := []*apptest.Client{m.admin(), m.SignedIn(account.Admin), m.restarted().admin(), m.restarted().admin()}
		statuses := make([]int, len(admins))
		var closers sync.WaitGroup
		for i, admin := range admins {
			closers.Go(func() { statuses[i] = admin.Post(statementsPath, closing("2026-10", "markup_percent", i)).Status })
		}
		closers.Wait()

		assert.ElementsMatch(t, []int{200, 409, 409, 409}, statuses)
		var stored sheets
		m.key.Get(statementsPath + "?month=2026-10").Into(&stored)
		require.Len(t, stored.Statements, 30)
		assert.EqualValues(t, 30, stored.Statements[29].Number)
		assert.Equal(t, 30, m.storedStatements())
	})
}

func (m team) storedStatements() int {
	count, err := db.Get[int](m.t.Context(), m.DB, "count statements", `SELECT COUNT(*) FROM billing_statements`)
	require.NoError(m.t, err)
	return count
}

func TestAClosingThatWasCutOffLeavesNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		orgID := m.Caller(apptest.Org, account.Owner).Org.ID
		id := fmt.Sprintf("%015d-cut", on(11, 1, 0).UnixMilli())
		require.NoError(t, statementstore.New(m.DB).Stage(t.Context(), orgID, id, make([]statements.Statement, 600)))
		m.record(used("a", "acme", on(10, 1, 0), 1)...)

		assert.Equal(t, []string{"1 acme: 0.1656 + 0 + 0 = 0.17"}, closeMonth(m.admin(), closing("2026-10")).summary())
		assert.Equal(t, 1, m.storedStatements())
	})
}

func TestAPreviewListsWhatIsInDoubt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		tagged := fields{"customer": "acme"}
		m.record(used("upper", "Acme ", on(10, 1, 0), 1)...)
		m.record(used("untagged", "", on(10, 2, 0), 2)...)
		m.record(used("capped", "acme", on(10, 3, 0), 0)[0])
		m.record(started("homegrown", "unpriced", on(10, 4, 0)).with("metadata", tagged), stopped("homegrown", "unpriced", on(10, 4, 1)))
		m.record(started("e2b", "unsized", on(10, 5, 0)).with("metadata", tagged, "size_class", nil), stopped("e2b", "unsized", on(10, 5, 1)))

		var preview sheets
		m.key.Post(statementsPath+"/preview", closing("2026-10")).Into(&preview)
		assert.Equal(t, []fields{
			{"kind": "unpriced", "count": 1.0, "cost_usd": nil},
			{"kind": "capped", "count": 1.0, "cost_usd": 3.9744},
			{"kind": "default_size", "count": 1.0, "cost_usd": 0.1089},
			{"kind": "untagged", "cost_usd": 0.3312},
			{"kind": "case_variants", "count": 2.0, "cost_usd": 4.2489, "names": []any{"Acme ", "acme"}},
		}, preview.Closings[0].Doubts)
		assert.Zero(t, m.storedStatements())

		closed := closeMonth(m.admin(), closing("2026-10"))
		assert.Equal(t, preview.Closings, closed.Closings)
		assert.EqualValues(t, 1, closed.Statements[1].Unpriced)
		assert.Contains(t, closed.Statements[1].Lines[1]["size"], "(assumed)")
	})
}

func TestCIStatementsFollowARenamedRepository(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		play := func(repository string, id int64, at time.Time, label string) {
			r := s.newRun()
			r.Repository, r.RepositoryID = repository, id
			job := r.job("test", label, 100*time.Minute)
			job.Created, job.Started, job.Completed = at, at, at.Add(100*time.Minute)
			s.deliver(job.Event("completed"))
		}
		play("acme/api", 1, on(9, 1, 0), hosted)
		play("acme/api", 1, on(9, 2, 0), ubicloud)
		play("acme/web", 2, on(9, 3, 0), "gpu-pool")

		september := closeMonth(s.admin, fields{"month": "2026-09", "product": "CI", "markups": fields{"Acme/API": 10}})
		assert.Equal(t, []string{"1 acme/api: 0.725 + 0 + 0.0725 = 0.8", "2 acme/web: 0 + 0 + 0 = 0"}, september.summary())
		assert.Equal(t, []any{hosted, ubicloud}, []any{september.Statements[0].Lines[0]["size"], september.Statements[0].Lines[1]["size"]})
		assert.Equal(t, []fields{{"kind": "unpriced", "count": 1.0, "cost_usd": nil}}, september.Closings[0].Doubts)

		play("acme/server", 1, on(10, 1, 0), hosted)
		play("acme/api", 3, on(10, 2, 0), ubicloud)
		play("acme/server", 1, on(9, 4, 0), hosted)
		october := closeMonth(s.admin, fields{"month": "2026-10", "product": "ci"})
		assert.Equal(t, []string{"3 acme/api: 0.125 + 0 + 0 = 0.13", "4 acme/server: 0.6 + 0.6 + 0.06 = 1.26"}, october.summary())

		play("acme/backend", 1, on(11, 1, 0), hosted)
		var november sheets
		s.key.Post(statementsPath+"/preview", fields{"month": "2026-11", "product": "ci", "markups": fields{"acme/server": 50, "acme/typo": 5}}).Into(&november)
		assert.Equal(t, []string{"0 acme/backend: 0.6 + 0 + 0.3 = 0.9"}, november.summary())
		assert.Equal(t, []fields{
			{"kind": "unpriced", "count": 1.0, "cost_usd": nil, "closed_months_since": "2026-09-01T00:00:00Z"},
			{"kind": "unused_markups", "count": 1.0, "cost_usd": 0.0, "names": []any{"acme/typo"}},
		}, november.Closings[0].Doubts)
	})
}

func TestACustomersNameStaysTextInAStatementsFiles(t *testing.T) {
	const name = "=cmd|'/c calc'!A1, \"<b>\"\r\nSet-Cookie: ../é"
	m := newTeam(t)
	m.record(used("a", name, on(9, 1, 0), 1)...)
	closeMonth(m.admin(), closing("2026-09", "markup_percent", 10))
	m.record(used("b", name, on(9, 2, 0), 2)...)
	m.record(used("c", name, on(10, 1, 0), 3)...)
	m.record(started("homegrown", "d", on(10, 4, 0)).with("metadata", fields{"customer": name}), stopped("homegrown", "d", on(10, 4, 1)))
	closeMonth(m.admin(), closing("2026-10", "markup_percent", 25))

	download := func(path string) (fileName string, rows [][]string) {
		response := m.key.Get(statementsPath + path)
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(response.Body, "\ufeff"))).ReadAll()
		require.NoError(t, err)
		for _, row := range rows[1:] {
			assert.Equal(t, "'"+strings.ReplaceAll(name, "\r", ""), row[4])
		}
		return response.Header.Get("Content-Disposition"), rows
	}

	fileName, rows := download("/2/export.csv")
	assert.Equal(t, "attachment; filename*=utf-8''statement-2_cmd-c-calc-A1-b-Set-Cookie-%C3%A9_2026-10-01_to_2026-10-31.csv", fileName)
	var amounts []string
	for _, row := range rows[1:] {
		amounts = append(amounts, row[5]+" "+row[6]+" "+row[13])
	}
	assert.Equal(t, []string{
		"usage 2026-10 0.4968", "usage 2026-10 ", "markup 2026-10 0.1242", "adjustment 2026-09 0.3312", "markup 2026-09 0.03312", "rounding 2026-10 0.00468",
	}, amounts)

	_, rows = download("/export.csv?month=2026-10")
	assert.Equal(t, []string{"0.4968", "0.3312", "0.15732", "0.99", "25", "1", "customer"}, rows[1][5:])
}

func TestATagThatArrivesLateMovesItsCost(t *testing.T) {
	m := newTeam(t)
	m.record(used("a", "", on(9, 1, 0), 1)[0])
	closeMonth(m.admin(), closing("2026-09"))
	m.send(used("a", "acme", on(9, 1, 0), 1))

	assert.Equal(t, []string{"2 acme: 0 + 0.1656 + 0 = 0.17", "3 null: 0 + -3.9744 + 0 = -3.97"}, closeMonth(m.admin(), closing("2026-10")).summary())
}

func TestAPreviewSaysThatARepricingIsUnderWay(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		m := team{s.Server, t, s.key}
		m.record(used("a", "acme", on(10, 1, 0), 1)...)
		job := s.newRun().job("test", "pool", time.Minute)
		job.Created, job.Started, job.Completed = on(10, 1, 0), on(10, 1, 0), on(10, 1, 1)
		s.deliver(job.Event("completed"))

		s.Close() // the background work, which would finish them
		s.admin.Put(ratesPath, fields{"provider": "daytona", "discount_percent": 10, "reprice_since": "2026-10-01"}).Data()
		require.NoError(t, cistore.New(s.DB).Runners.Update(t.Context(), s.Caller(apptest.Org, account.Owner).Org.ID, func(tx runners.Tx) error {
			return tx.PlanRepricing(t.Context(), "pool", on(10, 1, 0))
		}))

		for product, want := range map[string]fields{
			"sandboxes": {"kind": "repricing", "count": 1.0, "cost_usd": 0.1656, "names": []any{"daytona"}},
			"ci":        {"kind": "repricing", "count": 1.0, "cost_usd": 0.0, "names": []any{"pool"}},
		} {
			var preview sheets
			s.key.Post(statementsPath+"/preview", closing("2026-10", "product", product)).Into(&preview)
			assert.Contains(t, preview.Closings[0].Doubts, want)
		}
	})
}

func TestClosingOutlastsTheRequestTimeout(t *testing.T) {
	m := newTeam(t)
	m.record(used("a", "acme", on(9, 1, 0), 1)...)
	hasty := apptest.Configured(t, m.DB, handlers.Config{RequestTimeout: time.Nanosecond})
	hasty.SetNow(noon)

	assert.Len(t, closeMonth(m.admin().At(hasty.URL), closing("2026-09")).Statements, 1)
}
