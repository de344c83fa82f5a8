package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
)

type levelSettings struct {
	Own, Effective fields
	From           fields `json:"inherited_from"`
}

func (s ciServer) settings(query string) (got levelSettings) {
	s.t.Helper()
	s.key.Get(ciSettingsPath + query).Into(&got)
	return got
}

// These requests are those of the hosted product's manual, byte for byte.
func TestTheDocumentedRequestsWorkAsWritten(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.admin.Put("/api/v1/tenant/ci/autopilot/settings",
			`{"repository": "acme/api", "workflow_path": ".github/workflows/ci.yml", "policy": "cheapest", "allowed_providers": ["ubicloud", "blacksmith"]}`).Data()
		var settings levelSettings
		s.Key(account.ScopeRead).With("X-CostGraph-Tenant-ID", s.key.Get("/api/v1/tenant").Data()["id"].(string)).
			Get("/api/v1/tenant/ci/autopilot/settings?repository=acme/api&workflow_path=.github/workflows/ci.yml").Into(&settings)
		set := fields{"policy": "cheapest", "allowed_providers": []any{"ubicloud", "blacksmith"}}
		require.Subset(t, settings.Own, set)
		require.Subset(t, settings.Effective, set.with("enabled", true))
		require.Subset(t, settings.From, fields{"policy": "workflow", "allowed_providers": "workflow", "enabled": "default"})

		s.admin.Put("/api/v1/tenant/ci/autopilot/labels", `{"repository": "acme/api", "labels": [
  {"label": "warp-ubuntu-latest-x64-4x", "enabled": true},
  {"label": "ubicloud-standard-2", "enabled": false}
]}`).Data()
		require.Subset(t, s.runners("?repository=acme/api")["warp-ubuntu-latest-x64-4x"], fields{
			"state": "allowed", "source": "set", "level": "repository",
		})
		require.Subset(t, s.runners(atWorkflow)["warp-ubuntu-latest-x64-4x"], fields{"state": "provider_off"})
		require.Subset(t, s.runners(atWorkflow)["ubicloud-standard-2"], fields{"state": "blocked", "level": "repository"})
		s.admin.Delete("/api/v1/tenant/ci/autopilot/labels?repository=acme/api&label=ubicloud-standard-2").Data()
		require.Subset(t, s.runners(atWorkflow)[ubicloud], fields{"state": "allowed", "source": "connected", "level": "default"})

		s.admin.Put("/api/v1/tenant/ci/autopilot/providers",
			`{"provider": "blacksmith", "max_concurrent": 20, "max_per_hour": 200, "daily_spend_cap": 50, "monthly_spend_cap": 800, "allow_secrets": true}`).Data()
		require.Subset(t, s.providerFields()["blacksmith"], fields{
			"max_concurrent":    20.0,
			"max_per_hour":      200.0,
			"daily_spend_cap":   50.0,
			"monthly_spend_cap": 800.0,
			"allow_secrets":     true,
			"connected":         false,
		})
	})
}

func TestEachSettingNamesTheLevelThatItComesFrom(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Equal(t, fields{
			"policy": "balanced", "release": false, "enabled": true, "allow_gpu": true, "rollout_percent": 100.0, "rescue": false,
			"allowed_providers": nil, "allowed_os": nil, "allowed_arch": nil, "paused_until": nil, "max_cores": nil,
		}, s.settings(atWorkflow).Effective)

		s.configure("policy", "cheapest", "release", true, "enabled", true, "allow_gpu", false, "max_cores", 8, "paused_until",
			"2026-11-20T13:00:00Z",
			"allowed_providers", []string{"github", "ubicloud"}, "allowed_arch", []string{"arm64"})
		s.configure("repository", "acme/api", "policy", "fastest", "allow_gpu", false, "max_cores", 8, "paused_until",
			"2026-11-20T14:00:00Z", "allowed_os", []string{})
		s.configure("repository", "acme/api", "workflow_path", "ci.yml", "release", false, "enabled", true, "allow_gpu", true, "max_cores", 16,
			"paused_until", "2026-11-20T14:00:00Z", "allowed_providers", []string{"ubicloud", "depot"})

		settings := s.settings(atWorkflow)
		require.Equal(t, fields{
			"policy": "fastest", "release": false, "enabled": true, "allow_gpu": false, "max_cores": 8.0, "paused_until": "2026-11-20T14:00:00Z",
			"allowed_providers": []any{"ubicloud"}, "allowed_os": []any{}, "allowed_arch": []any{"arm64"}, "rollout_percent": 100.0, "rescue": false,
		}, settings.Effective)
		require.Equal(t, fields{
			"policy": "repository", "release": "workflow", "enabled": "workflow", "allow_gpu": "organization", "max_cores": "organization",
			"paused_until": "repository", "allowed_providers": "workflow", "allowed_os": "repository", "allowed_arch": "organization",
			"rollout_percent": "default", "rescue": "default",
		}, settings.From)
		require.Equal(t, "organization", s.settings("?repository=acme/web").From["policy"])

		s.advanceClock(2 * time.Hour)
		settings = s.settings(atWorkflow)
		require.Nil(t, settings.Effective["paused_until"], "the pause has passed")
		require.Equal(t, "2026-11-20T14:00:00Z", settings.Own["paused_until"])

		s.configure("repository", "acme/api", "max_cores", 4)
		require.Subset(t, s.settings(atWorkflow).Effective, fields{"policy": "cheapest", "max_cores": 4.0, "allowed_os": nil}, "a PUT replaces")
	})
}

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.admin.WithoutRequestValidation().Put(ciSettingsPath, "\uFEFF"+`{"repository":"https://github.com/Acme/API","workflow_path":"./.github/workflows/ci.yml","policy":" Cheapest",`+"\r\n"+
			`"allowed_providers":["GitHub ","github"],"allowed_os":["macOS"],"allowed_arch":["x64","amd64","aarch64"],"paused_until":"2026-11-21 09:00+01:00"}`).Data()
		require.Subset(t, s.settings(atWorkflow).Own, fields{
			"policy": "cheapest", "allowed_providers": []any{"github"}, "allowed_os": []any{"macos"},
			"allowed_arch": []any{"x86_64", "arm64"}, "paused_until": "2026-11-21T08:00:00Z",
		})
	})
}

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.configure("policy", "fastest")
		for body, message := range map[string]string{
			`{"allowed_providers":["ubiclod"]}`: `"ubiclod" is not one of github, blacksmith, ubicloud`,
			`{"workflow_path":"ci.yml"}`:        "repository",
			`{"max_core":4}`:                    "max_core",
			`{"max_cores":0}`:                   "max_cores",
			`{"enabled":"no"}`:                  "enabled",
			`{"paused_until":"soon"}`:           "paused_until",
			`{"allowed_os":"linux"}`:            "allowed_os",
			`null`:                              "object",
		} {
			assert.Contains(t, s.admin.Put(ciSettingsPath, body).Refused(http.StatusBadRequest), message)
		}
		require.Contains(t, s.admin.Put(ciSettingsPath+atWorkflow, `{"enabled":false}`).Refused(http.StatusBadRequest), "goes in the body")
		require.Contains(t, s.key.Get(ciSettingsPath+"?workflow_path=ci.yml").Refused(http.StatusBadRequest), "repository")
		require.Subset(t, s.settings("").Own, fields{"policy": "fastest", "enabled": nil})
	})
}

func TestEveryChangeIsRecorded(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for _, change := range []func(){
			func() { s.configure("repository", "acme/api", "policy", "cheapest") },
			func() { s.configure("repository", "acme/api", "policy", "fastest") },
			func() { s.configure("repository", "acme/api", "policy", "fastest") },
			func() { s.setLabel("", "ubicloud", false) },
			func() { s.setProvider("depot", "max_per_hour", 5) },
		} {
			s.advanceClock(time.Minute)
			change()
		}
		var record struct{ Changes []fields }
		response := s.key.Get(changesPath)
		response.Into(&record)
		require.Len(t, record.Changes, 5, "with the webhook's secret, and without the change that changed nothing")
		require.Subset(t, record.Changes[0], fields{"subject": "Provider depot", "field": "max_per_hour", "from": nil, "to": 5.0})
		require.Subset(t, record.Changes[1], fields{"subject": "Organization", "field": "ubicloud", "from": nil, "to": "blocked"})
		require.Equal(t, fields{
			"changed_by": "owner@acme.example",
			"changed_at": "2026-11-20T12:02:00Z",
			"subject":    "acme/api",
			"field":      "policy",
			"from":       "cheapest",
			"to":         "fastest",
		}, record.Changes[2])
		require.NotContains(t, response.Body, "Everybody")
	})
}

func TestLevelsAreListedOnceSeenOrSet(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.route()
		s.setLabel("acme/web", hosted, false)
		s.configure("repository", "acme/gone", "release", true)
		s.configure("repository", "acme/gone")
		var list struct{ Levels []fields }
		s.key.Get(levelsPath).Into(&list)
		require.Len(t, list.Levels, 3)
		require.Subset(t, list.Levels[0], fields{"repository": "acme/api", "workflow_path": "", "labels": 0.0})
		require.Subset(t, list.Levels[1], fields{"repository": "acme/api", "workflow_path": workflowPath})
		require.Subset(t, list.Levels[2], fields{"repository": "acme/web", "labels": 1.0})
	})
}

func TestNoCIDataCrossesOrganizations(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		rival := s.forOrg("Rival")
		paths := []string{
			ciSettingsPath + atWorkflow, labelsPath + atWorkflow, levelsPath, changesPath, ownRunnersPath,
			providersPath, suggestionsPath, githubPath, decisionsPath, ciReportPath,
		}
		seen := func() (answers []string) {
			for _, path := range paths {
				answers = append(answers, rival.key.Get(path).Body)
			}
			return answers
		}
		before := seen()
		estimates := rival.preview()

		s.configure("policy", "cheapest")
		s.setLabel("acme/api", "ubuntu-latest", false)
		s.admin.Put(ownRunnersPath, pool).Data()
		s.admin.Post(suggestionsPath, fields{"provider": "cirrus"}).Data()
		s.reportPastRuns(3, hosted, time.Minute, "success")
		run := s.newRun()
		run.Public = true
		id := run.route().ID
		s.finish(run.job("test", ubicloud, time.Minute))

		require.Equal(t, before, seen())
		require.Equal(t, estimates, rival.preview())
		run.server = rival
		require.NotEqual(t, id, run.route().ID)
	})
}

func TestTheLatestSavesAreWholeAndCanBeLimitedToASubject(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for i, repository := range []string{"acme/api", "acme/web", "acme/docs", "other/api"} {
			s.SetNow(time.Date(2026, time.November, 21, i, 0, 0, 0, time.UTC))
			s.admin.Put("/api/v1/tenant/ci/autopilot/settings", fields{"repository": repository, "policy": "fastest", "max_cores": 4}).Data()
		}

		query := auditlog.EntryQuery{Area: audit.CI, SubjectPrefix: "acme/", Limit: 2}
		entries, err := s.Audit.Entries(t.Context(), s.Caller(apptest.Org, "member"), query)
		require.NoError(t, err)
		require.Len(t, entries, 2)
		for i, subject := range []string{"acme/docs", "acme/web"} {
			require.Equal(t, subject, entries[i].Subject)
			require.Len(t, entries[i].Changes, 2)
		}
	})
}
