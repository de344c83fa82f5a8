package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/handlers/github/githubtest"
	"autopilot/views"
	"autopilot/views/citab"
)

const auditPage = "/settings/audit"

// auditRows returns each row of the Audit log page as "what | line | line".
func auditRows(page *goquery.Document) []string {
	return page.Find(`section[aria-label="Audit log"] tbody tr`).Map(func(_ int, row *goquery.Selection) string {
		texts := func(selector string) []string {
			return row.Find(selector).Map(func(_ int, part *goquery.Selection) string { return shown(part) })
		}
		return strings.Join(append([]string{strings.Join(texts("td:nth-child(3) > span"), " ")}, texts("li")...), " | ")
	})
}

func TestTheAuditLogIsInTheMenuOfAdminsOnly(t *testing.T) {
	s := apptest.New(t)
	const entry = `#menu a[href^="/settings/audit"]`
	member := s.SignedIn(account.Member)
	require.Zero(t, member.Get("/settings/account").Page(http.StatusOK).Find(entry).Length())
	require.Equal(t, http.StatusForbidden, member.Get(auditPage).Status)

	page := s.SignedIn(account.Admin).Get(auditPage).Page(http.StatusOK)
	require.Equal(t, "true", page.Find(entry).AttrOr("aria-current", ""))
	require.Empty(t, views.SectionOf(auditPage), "a switch must not lead here, since an admin may be only a member elsewhere")
}

func TestTheAuditPageKeepsItsFiltersAcrossPagesAndInTheExport(t *testing.T) {
	m := newCITeam(t)
	for i := range 52 {
		m.server.Record(audit.Budgets, m.now.Add(time.Duration(i)*time.Second), "ann@example.com", fmt.Sprintf("<b>Team %d", i), `{"limit_usd":1}`, `{"limit_usd":2}`)
	}
	first := m.page(auditPage + "?area=budgets&search=team")
	require.Len(t, auditRows(first), 50)
	require.Equal(t, "Nov 20, 2026, 12:00:51", shown(first.Find("tbody time").First()))

	second := m.page(first.Find("a[rel=next]").AttrOr("href", ""))
	require.Equal(t, []string{"<b>Team 1 | Limit: $1 → $2", "<b>Team 0 | Limit: $1 → $2"}, auditRows(second))
	require.Equal(t, "team", second.Find("input[name=search]").AttrOr("value", ""))
	require.Equal(t, 1+52, strings.Count(m.Get(second.Find("a[download]").AttrOr("href", "")).Body, "\n"))

	require.Contains(t, m.page(auditPage+"?who=nobody").Text(), "Nothing matches")
	refused := m.Get(auditPage + "?search=team&from=soon").Page(http.StatusUnprocessableEntity)
	require.Contains(t, shown(refused.Find("[role=alert]")), "From: must be")
	require.Equal(t, "soon", refused.Find("input[name=from][type=text]").AttrOr("value", ""))
	require.Empty(t, auditRows(refused))
}

func TestAnAppThatIsDroppedBeforeItIsInstalledIsInTheAuditLog(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	c.connectToken(githubtest.Grant{})
	c.pendingApp()
	c.pendingApp()
	require.Equal(t, http.StatusSeeOther, c.Post(citab.GitHubPath+"/disconnect", url.Values{}).Status)

	titles := domain.Map(auditRows(c.Get(auditPage+"?area=ci").Page(http.StatusOK)), func(row string) string { return strings.Split(row, " | ")[0] })
	require.Equal(t, []string{
		"GitHub connection Disconnected", "New GitHub App Discarded", "New GitHub App Created",
		"New GitHub App Discarded", "New GitHub App Created", "GitHub connection Connected",
	}, titles)
}
