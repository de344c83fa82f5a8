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
	"autopilot/domain/account"
	"autopilot/domain/sandbox"
)

// recentChanges returns each row of a page's Recent changes as "what | line | line".
func (m sandboxTeam) recentChanges(path string) []string {
	return m.page(path).Find(`section[aria-label="Recent changes"] tbody tr`).Map(func(_ int, row *goquery.Selection) string {
		cells := row.Find("td:nth-child(3), li").Map(func(_ int, part *goquery.Selection) string { return shown(part) })
		return strings.Join(cells, " | ")
	})
}

func TestASaveOfARateIsOneRowOnBothPagesThatListIt(t *testing.T) {
	m := newCITeam(t)
	rates := sandboxesAPI + "/autopilot/rates"
	m.Put(rates, `{"provider":"modal","usd_per_vcpu_hour":0.05,"usd_per_gib_hour":0.0125,"billing_increment_ms":1000,
		"source":"your own rate","default_size":{"vcpus":2,"memory_mib":4096}}`).Data()
	m.advanceClock(time.Minute)
	m.Put(rates, `{"provider":"e2b","discount_percent":12.25}`).Data()
	m.advanceClock(time.Minute)
	m.Put(rates, `{"provider":"e2b","discount_percent":0,"gpus":{"H100":3.5,"L4":1},"reprice_only":"unpriced"}`).Data()
	m.advanceClock(time.Minute)
	owner := m.server.Caller(apptest.Org, account.Owner)
	require.NoError(t, m.server.Sandboxes.RemoveRate(t.Context(), owner, "e2b", sandbox.RepriceInput{}))
	m.advanceClock(time.Minute)
	m.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true,"policy":"fastest"}`).Data()

	rows := []string{
		"Routing | Enabled: Off → On | Routing policy: Cheapest → Fastest",
		"Rate for E2B Removed | GPU prices: H100 at $3.50 an hour; L4 at $1.00 an hour",
		"Rate for E2B | Discount: 12.25% → None | GPU prices: H100 at $3.50 an hour; L4 at $1.00 an hour | Repriced: Unpriced runs",
		"Rate for E2B Added | Discount: 12.25%",
		"Rate for Modal Added | Price per vCPU-hour: $0.05 | Price per GiB-hour: $0.0125 | Billing step: 1000 ms | Default size: 2 vCPU, 4 GiB",
	}
	require.Equal(t, rows, m.recentChanges("/autopilot/sandboxes/settings"))
	require.Equal(t, rows[1:], m.recentChanges("/settings/prices"))
}

func TestCorrectionsAreInTheAuditLogAndNotAmongTheSettings(t *testing.T) {
	m := newCITeam(t)
	m.Post(sandboxesAPI+"/events", `{"events":[{"type":"started","provider":"e2b","sandbox_id":"a","at":"2026-11-20T09:00:00Z"}]}`).Data()
	owner := m.server.Caller(apptest.Org, account.Owner)
	end := sandbox.EndRunInput{Provider: "e2b", SandboxID: "a", At: "2026-11-20T10:30:00Z"}
	require.NoError(t, m.server.Sandboxes.EndRun(t.Context(), owner, end))
	m.advanceClock(time.Minute)
	require.NoError(t, m.server.Sandboxes.SetVoided(t.Context(), owner, sandbox.Key{Provider: "e2b", ID: "a"}, true))

	require.Equal(t, []string{
		"Sandbox a on E2B Voided | Voided: No → Yes",
		"Sandbox a on E2B Ended | Ended by an admin: Nov 20, 2026, 10:30",
	}, auditRows(m.page(auditPage+"?area=corrections")))
	require.Empty(t, m.recentChanges("/autopilot/sandboxes/settings"))
}

func TestChangesToCIReadAsTheirFormsDoInTheOrganizationsZone(t *testing.T) {
	m := newCITeam(t)
	zone := url.Values{"name": {apptest.Org}, "time_zone": {"Asia/Kolkata"}}
	require.Equal(t, http.StatusSeeOther, m.Post("/settings/organization", zone).Status)
	for _, save := range [][2]string{
		{"/settings", `{"enabled":false,"paused_until":"2026-11-21T12:00:00Z","allowed_providers":["github","warpbuild"],"allowed_os":[]}`},
		{"/settings", `{"repository":"acme/api","policy":"cheapest","max_cores":8}`},
		{"/providers", `{"provider":"warpbuild","daily_spend_cap":5,"allow_secrets":false}`},
		{"/own-runners", `{"label":"release","provider":"rack","os":"macos","arch":"arm64","vcpus":4,"usd_per_minute":0.002}`},
		{"/labels", `{"labels":[{"label":"release","enabled":false}]}`},
		{"/pins", `{"repository":"acme/api","workflow_path":"ci.yml","job":"unit_tests"}`},
		{"/assignments", `{"repository":"acme/api","workflow_path":"ci.yml","job":"deploy","key":"allowed"}`},
	} {
		m.advanceClock(time.Minute)
		m.Put(ciAPI+save[0], save[1]).Data()
	}

	require.Equal(t, []string{
		"acme/api › ci.yml | Key of deploy: Not assigned → allowed",
		"acme/api › ci.yml | Job unit_tests: Not pinned → Pinned to its default",
		"Organization's CI settings | Runner release: Default → Blocked",
		"Runner release Added | Price a minute: $0.002 | Provider: rack | Operating system: macOS | Architecture: arm64 | vCPUs: 4",
		"Provider WarpBuild | Daily cap: No limit → $5 | Allow secrets: On → Off",
		"acme/api | Policy: Inherited → Cheapest | Maximum vCPUs: Inherited → 8",
		"Organization's CI settings | Enabled: Default → Off | Paused until: Not paused → Nov 21, 2026, 17:30 | " +
			"Allowed providers: Default → GitHub-hosted, WarpBuild | Allowed operating systems: Default → None",
		"Provider Ubicloud | Connected: Off → On",
		"GitHub webhook | Secret: A new one",
	}, m.recentChanges(ciSettings))
	require.Contains(t, m.Get(ciAPI+"/changes").Body, `"subject":"Provider warpbuild","field":"daily_spend_cap"`)
}

func TestALargeSaveIsWholeAndHidesNoEarlierOne(t *testing.T) {
	m := newCITeam(t)
	var labels []string
	for cores := range 30 {
		labels = append(labels, fmt.Sprintf("blacksmith-%dvcpu-ubuntu-2404", cores+1))
	}
	m.advanceClock(time.Minute)
	m.Post(ciOverview+"/runners", url.Values{"labels": labels, "choice": {"block"}})

	rows := m.recentChanges(ciSettings)
	require.Len(t, rows, 3)
	require.Equal(t, 30, strings.Count(rows[0], "Blocked"))
	require.Equal(t, "22 more", shown(m.page(ciSettings).Find(`section[aria-label="Recent changes"] summary`)))
}
