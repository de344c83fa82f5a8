package api_test

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const focusPath = "/api/v1/tenant/focus.csv"

type focusRow map[string]string

// cells returns some of the row's cells.
func (r focusRow) cells(columns ...string) (cells []string) {
	for _, column := range columns {
		cells = append(cells, r[column])
	}
	return cells
}

func (s ciServer) focus(query string) (rows []focusRow, unpriced int) {
	s.t.Helper()
	response := s.key.Get(focusPath + "?" + query)
	require.Equal(s.t, http.StatusOK, response.Status, response.Body)
	unpriced, err := strconv.Atoi(response.Header.Get("X-Unpriced-Count"))
	require.NoError(s.t, err)
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(response.Body, "\uFEFF"))).ReadAll()
	require.NoError(s.t, err)
	for _, line := range lines[1:] {
		row := focusRow{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows, unpriced
}

// focusCells returns some columns of the whole export.
func (s ciServer) focusCells(query string, columns ...string) (table [][]string) {
	s.t.Helper()
	rows, _ := s.focus(query)
	for _, row := range rows {
		table = append(table, row.cells(columns...))
	}
	return table
}

func (s ciServer) sendEvents(events []fields) {
	s.t.Helper()
	require.Empty(s.t, s.key.Post(eventsPath, fields{"events": events}).Data()["rejected"])
}

func TestFocusFillsEveryColumnOrLeavesItEmpty(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.sendEvents(ran("daytona", "a", time.Hour, "size_class", "md", "metadata", fields{"customer": "acme", "other": "x"}))
		s.sendEvents(ran("own-cluster", "b", 20*time.Hour))
		r := s.newRun()
		s.finish(r.job("test", hosted, 90*time.Second), r.job("train", "no-such-pool", time.Minute))

		rows, unpriced := s.focus("group_by=customer")
		require.Equal(t, 2, unpriced, "a run over two days counts once")
		require.Len(t, rows, 2)
		require.Equal(t, focusRow{
			"BilledCost": "0.1656", "ContractedCost": "0.1656", "EffectiveCost": "0.1656", "ListCost": "0.1656", "BillingCurrency": "USD",
			"BillingAccountId": s.Caller(apptest.Org, account.Owner).Org.ID, "BillingAccountName": apptest.Org,
			"BillingPeriodStart": "2026-11-01T00:00:00Z", "BillingPeriodEnd": "2026-12-01T00:00:00Z",
			"ChargePeriodStart": "2026-11-20T00:00:00Z", "ChargePeriodEnd": "2026-11-21T00:00:00Z",
			"ChargeCategory": "Usage", "ChargeClass": "", "ChargeDescription": "Daytona sandboxes, md",
			"HostProviderName": "Daytona", "InvoiceIssuerName": "Daytona", "ServiceProviderName": "Daytona",
			"ServiceCategory": "Compute", "ServiceName": "Daytona sandboxes", "SkuId": "md", "ResourceId": "", "Tags": `{"customer":"acme"}`,
			"PricingQuantity": "", "PricingUnit": "", "ListUnitPrice": "", "ConsumedQuantity": "3600", "ConsumedUnit": "Seconds",
			"x_Estimated": "true", "x_ListCostBasis": "as_charged", "x_Product": "sandboxes", "x_Provider": "daytona",
		}, rows[1])
		require.Equal(t,
			[]string{hosted, "0.012", "0.012", "2", "Minutes", "0.006", "90", ""},
			rows[0].cells("SkuId", "BilledCost", "ListCost", "PricingQuantity", "PricingUnit", "ListUnitPrice", "ConsumedQuantity", "Tags"))

		rows, unpriced = s.forOrg("Other").focus("")
		require.Empty(t, rows)
		require.Zero(t, unpriced)
	})
}

func TestFocusGivesAListCostOnlyWhereItCanBeWorkedOut(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.sendEvents(ran("daytona", "before the discount", time.Hour, "size_class", "md"))
		for _, provider := range []string{"daytona", "vercel"} {
			s.admin.Put(ratesPath, fields{"provider": provider, "discount_percent": 50}).Data()
		}
		s.admin.Put(ratesPath, fields{"provider": "homegrown", "usd_per_vcpu_hour": 1, "usd_per_gib_hour": 0, "billing_increment_ms": 1000}).Data()
		s.sendEvents(ran("daytona", "long", 2*time.Hour, "size_class", "md"))
		s.sendEvents(ran("daytona", "mostly rounding", 100*time.Millisecond, "size_class", "xs"))
		s.sendEvents(ran("vercel", "billed by busy CPU", 10*time.Hour, "size_class", "md"))
		s.sendEvents(ran("homegrown", "not listed", time.Hour, "size_class", "md"))

		r := s.newRun()
		s.finish(r.job("before", hosted, time.Minute))
		s.admin.Put(ownRunnersPath, fields{"label": hosted, "usd_per_minute": 0.001}).Data()
		s.admin.Put(ownRunnersPath, pool.with("label", "pool", "usd_per_minute", 0.5)).Data()
		s.finish(r.job("after", hosted, 150*time.Second), r.job("own", "pool", time.Minute))

		require.ElementsMatch(t, [][]string{
			{"md", "0.1656", "0.1656", "as_charged"},
			{"md", "0.1656", "0.3312", "current_list_price"},
			{"xs", "0.00000925", "", ""},
			{"md", "1.704", "", ""},
			{"md", "2", "", ""},
			{hosted, "0.006", "0.006", "as_charged"},
			{hosted, "0.003", "0.018", "current_list_price"},
			{"pool", "0.5", "", ""},
		}, s.focusCells("", "SkuId", "ContractedCost", "ListCost", "x_ListCostBasis"))
	})
}

func TestFocusCutsADayWhereAUTCMonthEnds(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		// This is 1 November in Los Angeles, which has 25 hours, and the day before it.
		from := time.Date(2026, time.October, 31, 7, 0, 0, 0, time.UTC)
		s.sendEvents([]fields{started("daytona", "a", from).with("size_class", "md"), stopped("daytona", "a", from.Add(60*time.Hour))})
		require.Equal(t, [][]string{
			{"2026-10-01T00:00:00Z", "2026-10-31T07:00:00Z", "2026-11-01T00:00:00Z", "2.8152"},
			{"2026-11-01T00:00:00Z", "2026-11-01T00:00:00Z", "2026-11-01T07:00:00Z", "1.1592"},
			{"2026-11-01T00:00:00Z", "2026-11-01T07:00:00Z", "2026-11-02T08:00:00Z", "4.14"},
		}, s.focusCells("from=2026-10-31&to=2026-11-01&tz=America/Los_Angeles", "BillingPeriodStart", "ChargePeriodStart", "ChargePeriodEnd", "BilledCost"))
	})
}

func TestFocusKeepsUsersTextAsText(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		const value = "=1+1,\"é\"\n"
		s.admin.Put(ownRunnersPath, pool.with("label", "=pool")).Data()
		s.sendEvents(ran("daytona", "a", time.Hour, "metadata", fields{"a.b": value}))
		s.finish(s.newRun().job("test", "=pool", time.Minute))

		rows, _ := s.focus("group_by=a.b")
		require.Len(t, rows, 2)
		require.Equal(t, "'=pool", rows[0]["SkuId"])
		var tags map[string]string
		require.NoError(t, json.Unmarshal([]byte(rows[1]["Tags"]), &tags))
		require.Equal(t, map[string]string{"a.b": value}, tags)

		for _, unusedKey := range []string{"a", "%00", "%FF"} {
			response := s.key.Get(focusPath + "?group_by=" + unusedKey)
			require.Less(t, response.Status, http.StatusInternalServerError, unusedKey)
			require.NotContains(t, response.Body, "1+1")
		}
	})
}

func TestFocusRefusesABadPeriodAndAKeyThatCannotRead(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Contains(t, s.key.Get(focusPath+"?tz=Mars").Refused(http.StatusBadRequest), "tz")
		s.Key(account.ScopeSandboxRoute).Get(focusPath).Refused(http.StatusForbidden)
	})
}
