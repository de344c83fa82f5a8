package api_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

const (
	auditPath       = "/api/v1/tenant/audit"
	auditExportPath = auditPath + "/export.csv"
	// afterNoon leaves out what a test's own users and keys put in the log.
	afterNoon = "from=2026-11-20T12:00:01Z"
)

type auditEntry struct {
	ID, Area, Subject, Title, Action string
	By                               string `json:"changed_by"`
	Changes                          []struct {
		Label, Field string
		FromText     string `json:"from_text"`
		ToText       string `json:"to_text"`
	}
}

// String returns the entry as "title [action] label: from → to; …".
func (e auditEntry) String() string {
	var changes []string
	for _, c := range e.Changes {
		changes = append(changes, strings.Join(strings.Fields(c.Label+": "+c.FromText+" → "+c.ToText), " "))
	}
	return fmt.Sprintf("%s [%s] %s", e.Title, e.Action, strings.Join(changes, "; "))
}

type auditPage struct {
	Entries []auditEntry
	Next    string `json:"next_cursor"`
}

func readAudit(reader *apptest.Client, query string) (page auditPage) {
	reader.Get(auditPath + "?" + query).Into(&page)
	return page
}

func (p auditPage) subjects() []string {
	return domain.Map(p.Entries, func(e auditEntry) string { return e.Subject })
}

func TestAnAuditEntryHasTheFormsWordsAndTheStoredValues(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		reader := m.Key(account.ScopeAuditRead)
		m.admin().Put(providersPath, fields{"provider": "warpbuild", "daily_spend_cap": 5, "allow_secrets": false}).Data()

		entries := reader.Get(auditPath + "?area=ci").Data()["entries"].([]any)
		require.Len(t, entries, 1)
		entry := entries[0].(map[string]any)
		require.NotEmpty(t, entry["id"])
		delete(entry, "id")
		text, err := json.Marshal(entry)
		require.NoError(t, err)
		require.JSONEq(t, `{
			"changed_at": "2026-11-20T12:00:00Z", "changed_by": "owner@acme.example", "area": "ci",
			"subject": "Provider warpbuild", "title": "Provider WarpBuild", "action": "",
			"changes": [
				{"label": "Daily cap", "from_text": "No limit", "to_text": "$5", "field": "daily_spend_cap", "from": null, "to": 5},
				{"label": "Allow secrets", "from_text": "On", "to_text": "Off", "field": "allow_secrets", "from": true, "to": false}
			]}`, string(text))
		require.Empty(t, readAudit(m.KeyIn("Rival", account.ScopeAuditRead), "area=ci").Entries)
	})
}

func TestOnlyAdminsAndTheirKeysReadTheAuditLog(t *testing.T) {
	m := newTeam(t)
	for _, path := range []string{auditPath, auditExportPath} {
		m.SignedIn(account.Member).Get(path).Refused(http.StatusForbidden)
		require.Contains(t, m.Key(account.ScopeRead, account.ScopeSettingsWrite).Get(path).Refused(http.StatusForbidden), "audit:read")
		require.Equal(t, http.StatusOK, m.SignedIn(account.Admin).Get(path).Status)
	}

	open := []audit.Area{audit.Sandboxes, audit.CI, audit.Budgets}
	for _, area := range audit.Areas {
		_, err := m.Audit.Latest(t.Context(), m.Caller(apptest.Org, account.Member), area, 1)
		assert.Equal(t, slices.Contains(open, area), err == nil, area)
	}

	m.Record(audit.Organization, noon, "ann@example.com", "Organization", `{"name":"Acme"}`, `{"name":"Acme Inc"}`)
	m.admin().Post(suggestionsPath, fields{"provider": "cirrus"}).Data()
	require.Empty(t, m.key.Get(changesPath).Data()["changes"])
}

func TestPeopleKeysAndSignInsAreInWords(t *testing.T) {
	m := newTeam(t)
	reader := m.Key(account.ScopeAuditRead)
	const ann, member, key, login = "ann@example.com", "Member bo@example.com", "Key Deploy (ap_1a2b…)", "Account ann@example.com"
	saves := []struct {
		area                             audit.Area
		by, subject, before, after, want string
	}{
		{audit.Organization, ann, "Organization", `{"name":"Acme","time_zone":"UTC"}`, `{"name":"2026-01-01T00:00:00Z","time_zone":"Asia/Tokyo"}`,
			"[] Name: Acme → 2026-01-01T00:00:00Z; Time zone: UTC → Asia/Tokyo"},
		{audit.Organization, ann, "Retention", `{"retention_days":null}`, `{"retention_days":400}`, "[] Days to keep: No limit → 400"},
		{audit.Organization, "Command line", "Unreadable secret", `{"lost":"the feed from e2b"}`, "null", "[Removed] Lost: The feed from e2b →"},
		{audit.CI, ann, "Provider Depot", "null", `{"monthly_spend_cap":1500}`, "[] Monthly cap: No limit → $1,500"},
		{audit.People, ann, "Invitation for bo@example.com", "null", `{"role":"admin"}`, "[Invited] Role: → Admin"},
		{audit.People, ann, "Invitation for bo@example.com", `{"role":"admin"}`, "null", "[Withdrawn] Role: Admin →"},
		{audit.People, "Single sign-on", member, "null", `{"role":"member","through":"single sign-on"}`, "[Joined] Role: → Member; Through: → Single sign-on"},
		{audit.People, ann, member, `{"role":"member"}`, `{"role":"owner"}`, "[] Role: Member → Owner"},
		{audit.People, ann, member, `{"role":"owner"}`, "null", "[Removed] Role: Owner →"},
		{audit.People, "bo@example.com", member, `{"role":"owner"}`, "null", "[Left] Role: Owner →"},
		{audit.Keys, ann, key, "null", `{"holder":"organization","scopes":["ci:route","focus:read"],"expires_at":"2027-01-01T00:00:00Z"}`,
			"[Created] Belongs to: → The organization; Scopes: → ci:route, focus:read; Expires: Never → Jan 1, 2027, 00:00"},
		{audit.Keys, ann, key, `{"holder":"bo@example.com"}`, `{"holder":"organization"}`, "[Handed over] Belongs to: bo@example.com → The organization"},
		{audit.Keys, "Command line", key, `{"holder":"bo@example.com"}`, "null", "[Revoked] Belongs to: bo@example.com →"},
		{audit.SignIns, ann, login, "null", `{"event":"wrong_password","address":"2001:db8::1"}`, "[Wrong password] Event: → Wrong password; Address: → 2001:db8::1"},
		{audit.SignIns, ann, login, "null", `{"event":"signed_in_with_password"}`, "[] Event: → Signed in with a password"},
		{audit.SignIns, ann, login, "null", `{"event":"signed_in_with_sso"}`, "[] Event: → Signed in with single sign-on"},
		{audit.SignIns, ann, login, "null", `{"event":"password_changed"}`, "[] Event: → Password changed"},
		{audit.SignIns, ann, login, "null", `{"event":"password_reset"}`, "[] Event: → Password reset"},
		{audit.SignIns, ann, login, "null", `{"event":"password_removed"}`, "[] Event: → Password removed"},
		{audit.SignIns, ann, login, "null", `{"event":"sso_linked"}`, "[] Event: → Single sign-on linked"},
		{audit.SignIns, "Single sign-on", login, `{"email":"a@example.com"}`, `{"email":"ann@example.com"}`, "[] Email: a@example.com → ann@example.com"},
	}
	for _, save := range saves {
		m.Record(save.area, noon.Add(time.Hour), save.by, save.subject, save.before, save.after)
	}

	entries := readAudit(reader, afterNoon).Entries
	require.Len(t, entries, len(saves))
	slices.Reverse(entries)
	for i, save := range saves {
		assert.Equal(t, save.subject+" "+save.want, entries[i].String())
		assert.Equal(t, save.by, entries[i].By)
	}
}

func TestAuditPagesNeverSplitSkipOrRepeatASave(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		reader := m.Key(account.ScopeAuditRead)
		// Many saves share a millisecond, an author and a subject, and each one's fields come after those of the one before.
		forms := []string{`{"allow_gpu":true}`, `{"enabled":true,"max_cores":2,"policy":"fastest"}`, `{"release":true,"rescue":true}`}
		var sizes []int
		for i := range 21 {
			m.Record(audit.CI, noon.Add(time.Hour+time.Duration(i/8)*time.Millisecond), "ann@example.com", "acme/api", "null", forms[i%3])
			sizes = append(sizes, strings.Count(forms[i%3], ":"))
		}
		slices.Reverse(sizes)
		all := readAudit(reader, afterNoon).Entries
		require.Equal(t, sizes, domain.Map(all, func(e auditEntry) int { return len(e.Changes) }))

		for i, filter := range []string{"limit=1", "limit=7", "limit=4&area=ci", "limit=20&search=acme", "limit=21", "limit=5&to=2026-11-20"} {
			query := afterNoon + "&who=ann@&" + filter
			page := readAudit(reader, query)
			seen := page.Entries
			for page.Next != "" {
				m.Record(audit.CI, noon.Add(2*time.Hour), "bo@example.com", "acme/api", "null", forms[i%3])
				page = readAudit(reader, query+"&cursor="+page.Next)
				require.NotEmpty(t, page.Entries, filter)
				seen = append(seen, page.Entries...)
			}
			require.Equal(t, all, seen, filter)
		}
	})
}

func TestTheAuditLogIsFilteredByWhatPeopleType(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		reader := m.admin()
		require.Equal(t, http.StatusSeeOther, reader.Post("/settings/organization", url.Values{"name": {"Acme"}, "time_zone": {"Asia/Tokyo"}}).Status)
		const rate, budget, provider, ann, joann = "Rate for e2b", "Équipe 100%", "Provider warpbuild", "Account ann@example.com", "Account joann@example.com"
		midnight := time.Date(2026, time.December, 1, 15, 0, 0, 0, time.UTC) // starts December 2 in Tokyo
		m.Record(audit.Sandboxes, midnight.Add(-time.Millisecond), "ann@example.com", rate, "null", `{"discount_percent":12}`)
		m.Record(audit.Budgets, midnight, "ann@example.com, with key Émile’s  CI (ap_1a2b…)", budget, `{"limit_usd":900}`, `{"limit_usd":1500}`)
		m.Record(audit.CI, midnight.Add(time.Hour), "Organization key Terraform (ap_9z8y…)", provider, "null", `{"daily_spend_cap":5}`)
		m.Record(audit.SignIns, midnight.Add(24*time.Hour), "ann@example.com", ann, "null", `{"event":"wrong_password","address":"203.0.113.9"}`)
		m.Record(audit.SignIns, midnight.Add(25*time.Hour), "joann@example.com", joann, "null", `{"event":"signed_in_with_sso","address":"203.0.113.7"}`)

		for filter, want := range map[[2]string][]string{
			{"area", " Sign-ins "}:                   {joann, ann},
			{"area", "CI, budgets,ci"}:               {provider, budget},
			{"area", "all_but_sign_ins"}:             {provider, budget, rate},
			{"who", " ANN@example.com"}:              {ann, budget, rate},
			{"who", "@example.com"}:                  {joann, ann, budget, rate},
			{"who", "émile’s CI"}:                    {budget},
			{"who", "ap_9z8y"}:                       {provider},
			{"search", "daily CAP $5"}:               {provider},
			{"search", "daily_spend_cap"}:            {provider},
			{"search", "ÉQUIPE"}:                     {budget},
			{"search", "$1,500"}:                     {budget},
			{"search", "%"}:                          {budget, rate},
			{"search", `"Wrong password"`}:           {ann},
			{"search", "single sign-on 203.0.113.7"}: {joann},
			{"search", "wrong 203.0.113.7"}:          nil,
			{"search", "address event"}:              {joann, ann},
			{"search", "' OR 1=1 --"}:                nil,
			{"to", "2026-12-01"}:                     {rate},
			{"to", "Dec 2, 2026"}:                    {provider, budget, rate},
			{"to", "2026-12-02 01:00"}:               {budget, rate},
			{"from", "2026-12-02"}:                   {joann, ann, provider, budget},
		} {
			query := url.Values{"from": {"2026-11-25"}}
			query.Set(filter[0], filter[1])
			assert.Equal(t, strings.Join(want, "\n"), strings.Join(readAudit(reader, query.Encode()).subjects(), "\n"), filter)
		}

		for query, want := range map[string]string{
			"area=logins":                        "sign_ins",
			"from=02/12/2026":                    "from:",
			"from=2026-12-02&to=2026-12-01":      "must come before",
			"search=" + strings.Repeat("a+", 13): "at most 12 words",
			"search=" + strings.Repeat("a", 301): "at most 300 bytes",
		} {
			assert.Contains(t, reader.Get(auditPath+"?"+query).Refused(http.StatusBadRequest), want)
			assert.Contains(t, reader.Get(auditExportPath+"?"+query).Refused(http.StatusBadRequest), want)
		}
		reader.Get(auditPath + "?cursor=junk").Refused(http.StatusBadRequest)
	})
}

func TestTheAuditExportHasEveryChangeAsText(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		reader := m.Key(account.ScopeAuditRead)
		m.Record(audit.Budgets, noon.Add(time.Minute), "+ann@example.com", "=SUM(A1), \"b\"", `{"tag_value":"@x"}`, `{"tag_value":"-1"}`)
		// These are more than are read at once.
		const later = 1100
		var changes []audit.Change
		orgID := m.Caller(apptest.Org, account.Owner).Org.ID
		for i := range later {
			change := audit.Change{OrgID: orgID, Area: audit.Corrections, At: noon.Add(time.Hour), By: "bo@example.com", Field: "voided", From: "false", To: "true"}
			change.Subject = fmt.Sprintf("Sandbox %d on e2b", i)
			changes = append(changes, change)
		}
		require.NoError(t, m.DB.Write(t.Context(), func(tx db.Tx) error { return auditstore.Insert(t.Context(), tx, changes) }))

		response := reader.Get(auditExportPath + "?" + afterNoon)
		require.Contains(t, response.Header.Get("Content-Disposition"), "audit-log_2026-11-20.csv")
		rows, err := csv.NewReader(strings.NewReader(response.Body)).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 1+later+1)
		for i, row := range rows[1 : 1+later] {
			require.Equal(t, fmt.Sprintf("Sandbox %d on E2B", later-1-i), row[4])
		}
		const name = `'=SUM(A1), "b"`
		require.Equal(t, []string{
			"2026-11-20T12:01:00Z", "'+ann@example.com", "budgets", name, "", "Tag value", "'@x", "'-1", name, "tag_value", `"@x"`, `"-1"`,
		}, rows[len(rows)-1][1:])

		require.Len(t, readAudit(reader, "search=sum(a1)&limit=1").Entries, 1, "a search reads on past its first batches")
	})
}
