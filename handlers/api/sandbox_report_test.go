package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

// recordAMix gives every filter something to tell apart.
func (m team) recordAMix() {
	m.configure(fields{"enabled": true})
	m.record(slices.Concat(
		ran("daytona", "routed", 4*time.Hour, "metadata", fields{"customer": "acme"}, "decision_id", m.route("modal", "daytona").ID),
		ran("modal", "large", time.Hour, "metadata", fields{"customer": "Acme"}, "size_class", "lg"),
		ran("mystery", "unpriced", time.Minute, "metadata", fields{"customer": ""}),
		[]fields{started("daytona", "running", ago(2*time.Hour)), started("e2b", "expired", ago(3*time.Hour)).with("expires_at", ago(2*time.Hour))},
	)...)
}

func idsOf(rows []fields) (ids []string) {
	for _, row := range rows {
		ids = append(ids, row["sandbox_id"].(string))
	}
	return ids
}

func TestFiltersNarrowTheReportTheHistoryAndTheExportAlike(t *testing.T) {
	m := newTeam(t)
	m.key = m.key.WithoutRequestValidation()
	m.recordAMix()
	for query, want := range map[string][]string{
		"provider=&state=&routed=":         {"unpriced", "large", "running", "expired", "routed"},
		"provider=+Daytona":                {"running", "routed"},
		"provider=daytona&routed=false":    {"running"},
		"routed=TRUE":                      {"routed"},
		"size_class=LG":                    {"large"},
		"state=Running":                    {"running"},
		"state=expired":                    {"expired"},
		"sandbox_id=+large%0A":             {"large"},
		"tag_key=customer&tag_value=acme":  {"routed"},
		"tag_key=customer&tag_value=":      {"unpriced"},
		"tag_key=customer&tag_value=a%25":  nil,
		"provider=daytona%27+OR+1%3D1+--+": nil,
	} {
		assert.Equal(t, want, idsOf(m.history(query)), query)
		assert.Equal(t, len(want), m.report(query).Totals.Sandboxes, query)
		assert.Len(t, m.export(query), len(want), query)
	}
}

func TestGroupsOtherAndUntaggedAreTheBill(t *testing.T) {
	m := newTeam(t)
	m.recordAMix()
	require.NotContains(t, m.key.Get(sandboxReportPath).Data(), "groups")

	report := m.report("group_by=customer&limit=1")
	require.Equal(t, []reportRow{{Key: "customer", Value: "acme", Sandboxes: 1, RunSeconds: 14400, Cost: pricing.USD(0.6624)}}, report.Groups)
	require.Equal(t, reportRow{Sandboxes: 2, RunSeconds: 3660, Cost: pricing.USD(0.47592)}, report.Other)
	require.Equal(t, reportRow{Sandboxes: 2, RunSeconds: 10800, Cost: pricing.USD(0.4968)}, report.Untagged)
	require.Equal(t, sandboxTotals{Sandboxes: 5, Routed: 1, Running: 1, Unpriced: 1, Expired: 1, Cost: pricing.USD(1.63512), Saved: pricing.USD(0.28944)}, report.Totals)
	require.Equal(t, reportRow{Provider: "daytona", Sandboxes: 2, RunSeconds: 21600, Cost: pricing.USD(0.9936)}, report.ByProvider[0])
	require.Equal(t, 5, m.report("group_by=nobody").Untagged.Sandboxes)
}

func TestAnotherOrganizationSeesNoneOfIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.recordAMix()
		m.admin().Put(ratesPath, fields{"provider": "daytona", "discount_percent": 50}).Data()
		rival := m.rival()
		report := rival.report("group_by=customer")
		require.Zero(t, report.Totals)
		require.Empty(t, slices.Concat(report.ByProvider, report.ByTag, report.Groups))
		require.Empty(t, rival.history("sandbox_id=routed"))
		require.Empty(t, rival.export("tag_key=customer&tag_value=acme"))
		require.Empty(t, rival.key.Get(ratesPath).Data()["rates"])
		require.Zero(t, rival.simulate(fields{"providers": []string{"modal"}}).Actual.Sandboxes)

		rival.record(ran("daytona", "running", time.Hour)...)
		rival.shows("running", fields{"estimated_cost_usd": 0.1656})
		m.shows("running", fields{"state": "running"})
	})
}

func TestPeriodsAreReadAsPeopleWriteThem(t *testing.T) {
	m := newTeam(t)
	for query, want := range map[string]struct {
		from, to string
		points   int
	}{
		"":                                     {"2026-10-22T00:00:00Z", "2026-11-21T00:00:00Z", 30},
		"from=2026-11-01&to=2026-11-01":        {"2026-11-01T00:00:00Z", "2026-11-02T00:00:00Z", 24},
		"from=1+Jan+2026&to=2026/6/30":         {"2026-01-01T00:00:00Z", "2026-07-01T00:00:00Z", 6},
		"from=2021-11-21&to=2026-11-20":        {"2021-11-21T00:00:00Z", "2026-11-21T00:00:00Z", 61},
		"from=2026-11-20T22:30:00+01:00":       {"2026-11-20T21:30:00Z", "2026-11-21T00:00:00Z", 3},
		"from=2026-11-20&tz=asia/kolkata":      {"2026-11-20T00:00:00+05:30", "2026-11-21T00:00:00+05:30", 24},
		"from=2026-10-25&to=2026-10-25&tz=CET": {"2026-10-25T00:00:00+02:00", "2026-10-26T00:00:00+01:00", 25},
	} {
		report := m.report(query)
		assert.Equal(t, []any{want.from, want.to, want.points}, []any{report.From, report.To, len(report.Series)}, query)
	}

	m.record(started("daytona", "a", noon))
	assert.Equal(t, 1, m.report("from=2026-11-20T12:00:00Z").Totals.Sandboxes)
	assert.Zero(t, m.report("to=2026-11-20T12:00:00Z").Totals.Sandboxes)
}

func TestReportsNameWhatTheyCannotRead(t *testing.T) {
	m := newTeam(t)
	for query, want := range map[string]string{
		"from=yesterday":                "from: must be a date",
		"from=01/02/2026":               "from: could be day first or month first",
		"from=2026-11-02&to=2026-11-01": "from: must come before",
		"from=2020-01-01":               "at most 5 years",
		"to=9999-12-31":                 "to: must be in the years 1970 to 2999",
		"to=0000-01-01":                 "to: must be in the years 1970 to 2999",
		"tz=Mars/Olympus":               "tz: must be an IANA time zone",
		"state=asleep":                  "state: \"asleep\" is not one of",
		"basis=cash":                    "basis: \"cash\" is not one of",
		"from=20261101":                 "from: must be a date",
		"routed=maybe":                  "routed: \"maybe\" is not one of",
		"tag_key=customer":              "tag_value: must come with tag_key",
		"tag_value=acme":                "tag_key: must come with tag_value",
	} {
		for _, path := range []string{sandboxReportPath, sandboxHistoryPath, exportPath} {
			assert.Contains(t, m.key.Get(path+"?"+query).Refused(http.StatusBadRequest), want)
		}
	}
	for query, want := range map[string]string{"limit=0": "limit:", "limit=1001": "limit:", "cursor=abc": "cursor:", "order=dearest": "order:"} {
		assert.Contains(t, m.key.Get(sandboxHistoryPath+"?"+query).Refused(http.StatusBadRequest), want)
	}
}

func TestHistoryPagesAreNotShiftedByNewSandboxes(t *testing.T) {
	m := newTeam(t)
	var events []fields
	for i := range 100 {
		events = append(events, started("daytona", fmt.Sprintf("%02d", i), ago(time.Hour)))
	}
	m.record(events...)

	first := m.key.Get(sandboxHistoryPath).Data()
	require.Len(t, first["sandboxes"], 50)
	m.record(started("daytona", "newer", noon))
	rest := fmt.Sprint("cursor=", first["next_cursor"])
	ids := idsOf(m.history(rest))
	require.Equal(t, []any{50, "49", "00"}, []any{len(ids), ids[0], ids[len(ids)-1]})
	require.Nil(t, m.key.Get(sandboxHistoryPath + "?" + rest).Data()["next_cursor"])
}
