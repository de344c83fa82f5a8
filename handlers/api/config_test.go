package api_test

import (
	"context"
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
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/runners"
	"autopilot/domain/config"
	"autopilot/domain/pricing"
	"autopilot/handlers/api"
	"autopilot/handlers/configfile"
)

func TestConfigAppliesAsTheSameChangesOneByOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		ctx := t.Context()
		sample := sampleConfig(t)
		byFile := newConfigClient(s, apptest.Org)
		byFile.apply(t, sample, false)
		require.Equal(t, sample, byFile.export())

		byHand := newConfigClient(s, "Rival")
		const workflow = `"repository":"acme/api","workflow_path":"ci.yml"`
		for _, put := range [][2]string{
			{"/sandboxes/autopilot/settings", `{"enabled":true,"policy":"balanced"}`},
			{"/sandboxes/autopilot/rates", `{"provider":"modal","discount_percent":12.5,"gpus":{"H100":3.1},"machine_prices":{"Big Box":1e-9}}`},
			{"/sandboxes/autopilot/rates", `{"provider":"in-house","display_name":"Zürich rack","as_of":"2026-09-01","note":"Contract 7: renewed each year",
				"plans":[{"name":"small","vcpus":2,"memory_mib":4096,"usd_per_hour":0.0625}],"billing_increment_ms":1000,
				"default_size":{"vcpus":2,"memory_mib":4096}}`},
			{"/ci/autopilot/own-runners", `{"label":"gpu-*","provider":"rack","os":"linux","arch":"x86_64","vcpus":16,"memory_gib":64,"gpu":true,"usd_per_minute":0.0125}`},
			{"/ci/autopilot/providers", `{"provider":"blacksmith","max_concurrent":0,"monthly_spend_cap":1500.25,"allow_secrets":false,"connected":true}`},
			{"/ci/autopilot/providers", `{"provider":"rack","max_per_hour":40,"connected":true}`},
			{"/ci/autopilot/settings", `{"policy":"cheapest","allowed_providers":["github","blacksmith","rack"]}`},
			{"/ci/autopilot/labels", `{"labels":[{"label":"gpu-*","enabled":false}]}`},
			{"/ci/autopilot/settings", `{"repository":"acme/api","rollout_percent":0,"paused_until":"2999-01-02T03:04:00Z","allowed_os":[],"max_cores":8}`},
			{"/ci/autopilot/settings", `{` + workflow + `,"rescue":true}`},
			{"/ci/autopilot/labels", `{` + workflow + `,"labels":[{"label":"ubuntu-latest","enabled":true}]}`},
			{"/ci/autopilot/pins", `{` + workflow + `,"job":"deploy"}`},
			{"/ci/autopilot/pins", `{` + workflow + `,"job":"no"}`},
			{"/ci/autopilot/assignments", `{` + workflow + `,"job":"Lint","key":""}`},
			{"/ci/autopilot/assignments", `{` + workflow + `,"job":"Test: unit","key":"test"}`},
			{"/budgets", `{"name":"1e3","product":"ci","repository":"acme/api","period":"week","limit_usd":123456789.01}`},
			{"/budgets", `{"name":"Kunde Müller 東京","tag_key":"customer","tag_value":"007","period":"month","limit_usd":250.1,"max_running":5,"action":"block"}`},
		} {
			response := byHand.Put(api.TenantPath+put[0], put[1])
			require.Equal(t, http.StatusOK, response.Status, "%s: %s", put[0], response.Body)
		}
		require.Equal(t, sample, byHand.export())

		orgID := s.Caller(apptest.Org, account.Owner).Org.ID
		require.ElementsMatch(t, auditOf(t, database, s.Caller("Rival", account.Owner).Org.ID), auditOf(t, database, orgID))
		authors, err := db.Select[string](ctx, database, "list authors",
			`SELECT DISTINCT changed_by FROM changes WHERE org_id = ? AND area IN ('sandboxes', 'ci', 'budgets')`, orgID)
		require.NoError(t, err)
		require.Len(t, authors, 1)
		require.Contains(t, authors[0], "with key Test")
	})
}

// routingPolicy returns the policy in the cache that routes sandboxes.
func routingPolicy(s *apptest.Server) any {
	return s.Key().Post(api.TenantPath+"/sandboxes/route", `{"providers":["e2b","modal"]}`).Data()["policy"]
}

func TestConfigPricesTheJobsOfANewRunner(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.finishInGroup("Default", "self-hosted", "gpu-pool")
		s.requireTotals(1, 0, 0, 0)
		configClient{s.admin}.apply(t, "ci: {runners: [{label: gpu-pool, provider: rack, os: linux, arch: x64, vcpus: 8, usd_per_minute: 0.022}]}", false)
		s.requireTotals(1, 0, 0.22, 0)
	})
}

func TestConfigFollowsARenamedRepository(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		c := configClient{s.admin}
		const file = "ci:\n  levels:\n  - {repository: acme/api, max_cores: 4}\n"
		c.apply(t, file, true)
		s.finishRunIn("acme/api", renamedID)
		s.finishRunIn("acme/service", renamedID)

		outcome := c.apply(t, file, true)
		require.Empty(t, outcome.Changes)
		require.Contains(t, outcome.Notes, "line 3: acme/api has been renamed, so these are the settings of acme/service")
		require.Contains(t, c.mistakes(t, file+"  - {repository: acme/service}", true), `line 4: "acme/service" is already in ci.levels, at line 3`)
	})
}

func TestConfigTakesEffectAtOnce(t *testing.T) {
	s := apptest.New(t)
	s.SetNow(time.Now()) // so that no cache expires by itself
	require.Equal(t, "cheapest", routingPolicy(s))

	c := newConfigClient(s, apptest.Org)
	const file = "sandboxes: {settings: {policy: fastest}}\nbudgets: [{name: all, period: day, max_running: 1, action: block}]"
	orgID := s.Caller(apptest.Org, account.Owner).Org.ID
	c.diff(file, false)
	require.Equal(t, "cheapest", routingPolicy(s))
	require.False(t, s.Enforcer.Enforces(orgID))

	c.apply(t, file, false)
	require.True(t, s.Enforcer.Enforces(orgID))
	require.Equal(t, "fastest", routingPolicy(s))
}

func TestConfigLeavesNothingWhenItsLastWriteFails(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		c := newConfigClient(s, apptest.Org)
		empty := c.export()

		// Budgets are written last, and the sample has two.
		require.NoError(t, db.Exec(t.Context(), database, "allow one budget", `CREATE UNIQUE INDEX one_budget ON budgets (org_id)`))
		c.send("apply", sampleConfig(t), false).Refused(http.StatusInternalServerError)

		orgID := s.Caller(apptest.Org, account.Owner).Org.ID
		require.Equal(t, empty, c.export())
		require.Empty(t, auditOf(t, database, orgID))
		require.False(t, s.Enforcer.Enforces(orgID))
		require.Equal(t, "cheapest", routingPolicy(s))
		for _, table := range []string{"tasks", "ci_repricings", "budget_sets"} {
			rows, err := db.Get[int](t.Context(), database, "count", `SELECT COUNT(*) FROM `+table+` WHERE org_id = ?`, orgID)
			require.NoError(t, err)
			require.Zero(t, rows, table)
		}
	})
}

// interceptedStore runs a function before each Update.
type interceptedStore struct {
	config.Store
	beforeUpdate func()
}

func (s interceptedStore) Update(ctx context.Context, orgID string, change func(config.Stores) error) error {
	s.beforeUpdate()
	return s.Store.Update(ctx, orgID, change)
}

func TestConfigThatChangesNothingOpensNoWrite(t *testing.T) {
	s := apptest.New(t)
	c := newConfigClient(s, apptest.Org)
	c.apply(t, sampleConfig(t), false)

	service := *s.Config
	service.Store = interceptedStore{Store: service.Store, beforeUpdate: func() { t.Error("it began a write") }}
	doc, err := configfile.Read([]byte(sampleConfig(t)))
	require.NoError(t, err)
	outcome, err := service.Apply(t.Context(), s.Caller(apptest.Org, account.Owner), doc, true)
	require.NoError(t, err)
	require.Empty(t, outcome.Changes)
}

func TestConfigIsCheckedAgainAfterAnEditThatCameBetween(t *testing.T) {
	s := apptest.New(t)
	owner := s.Caller(apptest.Org, account.Owner)
	c := newConfigClient(s, apptest.Org)
	c.apply(t, "ci: {runners: [{label: big, provider: rack, os: linux, arch: x64, vcpus: 8, usd_per_minute: 0}]}", false)

	service := *s.Config
	service.Store = interceptedStore{Store: service.Store, beforeUpdate: func() {
		require.NoError(t, s.CI.Runners.RemoveOwnRunner(t.Context(), owner, "big"))
	}}
	doc, err := configfile.Read([]byte("sandboxes: {settings: {enabled: true}}\nci: {organization: {labels: {big: allowed}}}"))
	require.NoError(t, err)
	_, err = service.Apply(t.Context(), owner, doc, false)
	require.ErrorContains(t, err, `line 2: labels: "big" is no label`)
	require.Contains(t, c.export(), "enabled: false")
}

func TestConfigsAppliedAtOnceAreNeverSeenMixed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c := newConfigClient(apptest.On(t, database), apptest.Org)
		var files []string
		for n := 1; n <= 2; n++ {
			c.apply(t, strings.ReplaceAll(`
sandboxes: {rates: [{provider: modal, discount_percent: N}]}
ci: {levels: [{repository: acme/rN, max_cores: N}]}
budgets: [{name: bN, period: day, limit_usd: N}]`, "N", fmt.Sprint(n)), true)
			files = append(files, c.export())
		}

		var group sync.WaitGroup
		for _, file := range files {
			group.Go(func() {
				for range 10 {
					assert.Equal(t, http.StatusOK, c.send("apply", file, true).Status)
					assert.Contains(t, files, c.export())
				}
			})
		}
		group.Wait()
	})
}

func TestConfigRemovesOnlyWithPrune(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c := newConfigClient(apptest.On(t, database), apptest.Org)
		empty := c.export()
		c.apply(t, sampleConfig(t), false)

		const file = `
sandboxes:
  rates:
    - {provider: Modal, discount_percent: 12.5, gpus: {A100: 2}}
ci:
  levels:
    - {repository: acme/api, workflow_path: ci.yml, pins: [Build], labels: }
budgets:
  - {name: Kunde Müller 東京, period: month, limit_usd: 300, max_running: null}
`
		outcome := c.apply(t, file, false)
		require.Equal(t, []string{
			"update sandboxes.rates modal, gpus.A100 <nil>>2",
			"update ci.levels acme/api .github/workflows/ci.yml, pins.build <nil>>true",
			"update budgets Kunde Müller 東京, limit_usd 250.1>300, max_running 5><nil>",
		}, summarizeChanges(outcome.Changes))

		pruned := c.apply(t, file, true)
		require.Equal(t, outcome.Kept, pruned.Changes)
		require.Equal(t, []string{
			"remove sandboxes.rates in-house",
			"update sandboxes.rates modal, gpus.H100 3.1><nil>, machine_prices.big box 1e-09><nil>",
			"remove ci.levels acme/api",
			"update ci.levels acme/api .github/workflows/ci.yml, rescue true><nil>, labels.ubuntu-latest allowed><nil>, " +
				"pins.deploy true><nil>, pins.no true><nil>, assignments.lint ><nil>, assignments.test: unit test><nil>",
			"remove budgets 1e3",
			"update budgets Kunde Müller 東京, tag_key customer><nil>, tag_value 007><nil>, action block>alert",
		}, summarizeChanges(pruned.Changes))
		require.Contains(t, pruned.Notes, "the file has no section ci.runners, so nothing is pruned there")
		require.Contains(t, c.export(), "gpu-*")

		before := c.export()
		for _, nothing := range []string{"", "\uFEFF\r\n", "# soon\n", "---\n", "{}", "version: 1\nci:\n"} {
			require.Contains(t, c.mistakes(t, nothing, true), "has no settings")
		}
		require.Equal(t, before, c.export())

		c.apply(t, empty, true)
		require.Equal(t, empty, c.export())
	})
}

func TestConfigShowsWhatGoesWithARunner(t *testing.T) {
	c := newConfigClient(apptest.New(t), apptest.Org)
	c.apply(t, sampleConfig(t), false)

	require.Contains(t, c.mistakes(t, "ci:\n  runners:\n    - label: gpu-*\n      provider: shelf\n", false), "line 4: provider: rack would be left with no runner")
	require.Equal(t, []string{
		"remove ci.runners gpu-*",
		"remove ci.providers rack",
		"update ci.organization , allowed_providers [github blacksmith rack]>[github blacksmith], labels.gpu-* blocked><nil>",
	}, summarizeChanges(c.apply(t, "ci: {runners: []}", true).Changes))
	require.NotContains(t, c.export(), "provider: rack")
}

func TestConfigLeavesGitHubsRunnersToGitHub(t *testing.T) {
	s := apptest.New(t)
	machine := runners.Machine{Provider: runners.GitHub, OS: pricing.Linux, Arch: pricing.X64, VCPUs: 8}
	orgID := s.Caller(apptest.Org, account.Owner).Org.ID
	require.NoError(t, s.CI.Runners.SaveHostedRunners(t.Context(), orgID, []runners.HostedRunner{{Label: "large", Machine: machine, MemoryGiB: 32}}))
	c := newConfigClient(s, apptest.Org)
	c.apply(t, "ci: {organization: {labels: {large: allowed}}}", false)
	exported := c.export()
	require.Contains(t, exported, "from_github: true")

	other := newConfigClient(s, "Rival")
	other.apply(t, exported, false)
	require.Equal(t, exported, other.export())

	require.Empty(t, c.apply(t, "ci: {runners: []}", true).Changes)
	edited := c.apply(t, strings.Replace(exported, "vcpus: 8", "vcpus: 4", 1), true)
	require.Empty(t, edited.Changes)
	require.Contains(t, edited.Notes[0], "stays as GitHub describes it")

	c.apply(t, "ci: {runners: [{label: large, usd_per_minute: 0.5}]}", false)
	require.NotContains(t, c.export(), "from_github")
}

func TestConfigDoesNotGoBadWithTime(t *testing.T) {
	s := apptest.New(t)
	c := newConfigClient(s, apptest.Org)
	now := time.Now().UTC()
	file := `
sandboxes: {rates: [{provider: own, usd_per_vcpu_hour: 0.05, usd_per_gib_hour: 0.01, billing_increment_ms: 1000}]}
ci: {organization: {paused_until: ` + now.Add(time.Hour).Format(time.RFC3339) + `}}`
	c.apply(t, file, true)

	later := now.AddDate(0, 0, 2)
	s.SetNow(later)
	for _, prune := range []bool{false, true} {
		outcome := c.apply(t, file, prune)
		require.Empty(t, outcome.Changes)
		require.Contains(t, outcome.Notes, "line 3: paused_until has passed, so it pauses nothing")
	}
	require.NotContains(t, c.export(), "paused_until")

	c.apply(t, strings.Replace(file, "0.05", "0.06", 1), false)
	require.Contains(t, c.export(), later.Format(time.DateOnly), "a new price is as of its own day")
}

func TestConfigNamesEveryMistakeWithItsLine(t *testing.T) {
	c := newConfigClient(apptest.New(t), apptest.Org)
	empty := c.export()
	message := c.mistakes(t, `sandboxes:
  settings:
    enabled: true
    policy: cheep
  rates:
    - provider: modal
      discount_percent: 110
      gpus:
        H100: -1
ci:
  providers:
    - provider: blacksmith
      max_concurrent: many
      premium: true
  levels:
    - max_cores: 4
    - repository: acme/api
      pins: [build]
      allowed_os:
        - linux
        - plan9
      labels:
        ubuntu-latest: maybe
        nonsense: allowed
    - repository: https://github.com/Acme/API
budgets:
  - name: a
    period: month
    limit_uds: 5
  - name: b
    limit_usd: 0
  - name: " A"
`, false)

	want := []string{
		`line 4: policy: "cheep" is not one of`,
		`line 7: discount_percent: must be from 0 to 100`,
		`line 9: gpus.H100: must be from 0 to`,
		`line 13: max_concurrent: must be a whole number`,
		`line 14: premium: applies only to ubicloud`,
		`line 16: repository: is needed`,
		`line 17: workflow_path: is needed for pins`,
		`line 21: allowed_os: "plan9"`,
		`line 23: labels.ubuntu-latest: "maybe" is not one of allowed, blocked`,
		`line 24: labels: "nonsense" is no label`,
		`line 25: "acme/api" is already in ci.levels, at line 17`,
		`line 29: "limit_uds" is not a field of budgets; did you mean limit_usd?`,
		`line 30: period: is needed`,
		`line 31: limit_usd: must be more than 0`,
		`line 32: "a" is already in budgets, at line 27`,
	}
	got := strings.Split(message, "\n")
	require.Len(t, got, len(want), message)
	for i := range want {
		assert.Contains(t, got[i], want[i])
	}
	require.Equal(t, empty, c.export())

	brokenRunner := strings.Replace(sampleConfig(t), "vcpus: 16", "vcpus: 0", 1)
	require.Equal(t, "line 35: vcpus: must be from 1 to 1024", c.mistakes(t, brokenRunner, false), "what names the runner is not blamed too")
}

func TestConfigPastALimitIsRefused(t *testing.T) {
	c := newConfigClient(apptest.New(t), apptest.Org)
	for _, route := range []string{"diff", "apply"} {
		require.Contains(t, c.send(route, strings.Repeat("#", configfile.MaxBytes+1), false).Refused(http.StatusRequestEntityTooLarge), "4 MiB")
	}
	tooMany := "budgets:\n" + repeatLine("- {name: b%d, period: day, limit_usd: 1}\n", config.MaxChanges+1)
	require.Contains(t, c.send("apply", tooMany, false).Refused(http.StatusRequestEntityTooLarge), "10001 items")

	rates := "sandboxes:\n  rates:\n" + repeatLine("  - {provider: p%d, gpus: {H100: 1}}\n", 201)
	require.Equal(t, "line 2: sandboxes.rates: an organization can have 200, and this would make 201", c.mistakes(t, rates, false))
	pins := "ci:\n  levels:\n  - repository: a/b\n    workflow_path: c.yml\n    pins:\n" + repeatLine("    - job%d\n", 501)
	require.Contains(t, c.mistakes(t, pins, false), "line 5: pins: a workflow can have 500")
}

func repeatLine(format string, times int) string {
	var lines strings.Builder
	for i := range times {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}

func TestConfigScopes(t *testing.T) {
	s := apptest.New(t)
	reader := configClient{s.Key(account.ScopeRead)}
	require.NotEmpty(t, reader.diff(sampleConfig(t), true).Changes)
	reader.send("apply", reader.export(), false).Refused(http.StatusForbidden)

	router := configClient{s.Key(account.ScopeSandboxRoute, account.ScopeCIRoute)}
	router.Get(configPath).Refused(http.StatusForbidden)
	router.send("diff", "not YAML: [", false).Refused(http.StatusForbidden)
}

func TestConfigNeverListsAsKeptAFieldThatIsInTheFile(t *testing.T) {
	c := newConfigClient(apptest.New(t), apptest.Org)
	c.apply(t, "budgets: [{name: X, period: month, limit_usd: 9, max_running: 3, product: sandboxes}]", false)

	for _, file := range []string{"budgets: [{name: X, limit_usd: 5}]", "budgets: [{name: X, limit_usd: 9}]"} {
		kept := summarizeChanges(c.diff(file, false).Kept)
		require.Len(t, kept, 1, file)
		require.Regexp(t, `^update budgets X, .*period month><nil>, max_running 3><nil>`, kept[0])
		require.NotRegexp(t, `limit_usd|name`, kept[0])
		require.Contains(t, c.mistakes(t, file, true), "period")
	}
}
