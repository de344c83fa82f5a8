package connection_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/github/githubtest"
)

func (f *fixture) connection() connection.Status {
	f.t.Helper()
	status, err := f.CI.Connection.Status(f.t.Context(), f.admin)
	require.NoError(f.t, err)
	return status
}

func (f *fixture) noticeKinds() []connection.ProblemKind {
	return domain.Map(f.status().Notices, func(p connection.Problem) connection.ProblemKind { return p.Kind })
}

func TestOnlyARecentImportedJobProvesItsLabel(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const label = "blacksmith-2vcpu-ubuntu-2404"
		_, err := f.CI.Settings.ReplaceSettings(t.Context(), f.admin, settings.ValuesInput{Enabled: new(true), Policy: "cheapest"})
		require.NoError(t, err)
		routed := func() string {
			request, err := routing.ParseRequest([]byte(`{"repository": "acme/api", "default": "ubuntu-24.04", "jobs": {"test": ""}}`))
			require.NoError(t, err)
			decision, err := f.CI.Routing.Route(t.Context(), f.admin, request)
			require.NoError(t, err)
			return decision.Jobs[0].Runner
		}
		importJob := func(repository string, ago time.Duration) {
			job := f.job(repository, ago)
			job.Labels = []string{label}
			f.hub.AddJobs(job)
			f.syncFor(2 * time.Minute)
		}
		f.connect(githubtest.Grant{})

		importJob("trial", 4*day)
		f.requireDone(1)
		require.Positive(t, f.report().Totals.Cost)
		require.NotEqual(t, label, routed())

		importJob("current", 2*day)
		require.Equal(t, label, routed())
	})
}

func TestATokenThatMayMissPrivateRepositoriesGivesANotice(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.AddRepository(githubtest.Repository{Name: "docs", Public: true})
		f.addRuns("api", 1, day)
		for kind, grant := range map[connection.ProblemKind]githubtest.Grant{
			connection.OnlyPublic:   {Only: []string{}},
			connection.MissingScope: {Scopes: []string{"public_repo", "repo:status"}},
			connection.SSOPartial:   {LacksSSO: true},
		} {
			f.connect(grant)
			f.sync()
			require.Equal(t, []connection.ProblemKind{kind}, f.noticeKinds())
			require.Equal(t, kind != connection.OnlyPublic, f.status().IsMissingRepositories())
		}

		f.connect(githubtest.Grant{Scopes: []string{"read:org", "repo"}})
		f.sync()
		f.requireDone(1)
		require.Empty(t, f.noticeKinds())
	})
}

func TestARepositoryThatLeavesIsNamedAndCountsOnceWhenItReturns(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 3, 40*day)
		f.addRuns("web", 1, day)
		f.hub.AddJobs(f.job("dormant", 40*day))
		token := f.connect(githubtest.Grant{})
		f.sync()
		f.advance(4 * time.Hour)
		f.sync()

		f.hub.SetGrant(token, githubtest.Grant{Only: []string{"web"}})
		calls := len(f.hub.Calls("/repos/acme/api"))
		f.advance(time.Hour)
		f.sync()
		require.Len(t, f.hub.Calls("/repos/acme/api"), calls)
		require.Equal(t, 1, f.status().Repositories)
		require.Equal(t, []connection.ProblemKind{connection.RepositoriesGone}, f.noticeKinds())
		require.Regexp(t, "^acme/api had", f.status().Notices[0].Message)

		f.addRuns("api", 1, day)
		f.hub.SetGrant(token, githubtest.Grant{})
		f.syncFor(2 * time.Minute)
		f.requireDone(6)
		require.Empty(t, f.noticeKinds())
	})
}

func TestATokenFollowsItsOwnerThroughRenames(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{})
		f.sync()
		for login, isOldNameTaken := range map[string]bool{"acme-inc": true, "acme-labs": false} {
			f.hub.RenameOwner(login, isOldNameTaken)
			f.syncFor(2 * time.Minute)
			f.requireDone(1)
			require.Equal(t, login, f.connection().Owner.Login)
			require.Equal(t, 1, f.status().Repositories)
		}
		require.Empty(t, f.hub.Calls("/theirs"))
	})
}

func TestAnAppFollowsARenameAndAReinstall(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		app := f.connectApp()
		f.sync()

		f.hub.RenameOwner("acme-inc", true)
		f.hub.Uninstall(app)
		id := f.hub.Install(app)
		f.advance(7 * time.Hour)
		f.sync()
		require.Equal(t, id, f.connection().App.InstallationID)
		require.Equal(t, "acme-inc", f.connection().Owner.Login)
		require.Len(t, f.hub.Calls("/orgs/acme-inc/actions/hosted-runners"), 1)

		calls := len(f.hub.Calls("/app/installations"))
		f.advance(time.Hour)
		f.sync()
		require.Len(t, f.hub.Calls("/app/installations"), calls+1)

		f.hub.RenameOwner("acme-labs", false)
		f.hub.Uninstall(app)
		id = f.hub.Install(app)
		installed, err := f.CI.Connection.CheckInstallation(t.Context(), f.admin)
		require.NoError(t, err)
		require.True(t, installed)
		require.Equal(t, id, f.connection().App.InstallationID)
		require.Equal(t, "acme-labs", f.connection().Owner.Login)
	})
}

func TestAnAppThatIsDeniedIsNotCalledSuspended(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.hub.Inject(githubtest.Fault{Path: "/access_tokens", Status: http.StatusForbidden})
		f.connectApp()
		f.sync()
		f.requireProblem(connection.Failed, connection.AppDenied)
	})
}

func TestABrokenConnectionRaisesAnAlertUntilItRecovers(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		openAfterAWhile := func() (titles []string) {
			f.advance(5 * time.Minute)
			f.sync()
			require.NoError(t, f.Monitors.CheckSources(t.Context(), f.admin.Org))
			open, err := f.Alerts.Open(t.Context(), f.admin)
			require.NoError(t, err)
			for _, alert := range open {
				titles = append(titles, alert.Title)
			}
			return titles
		}
		f.addRuns("api", 1, day)
		token := f.connect(githubtest.Grant{})
		require.Empty(t, openAfterAWhile())

		f.hub.Revoke(token)
		for range 2 {
			require.Equal(t, []string{"The connection to GitHub is broken"}, openAfterAWhile())
		}

		f.connect(githubtest.Grant{})
		require.Empty(t, openAfterAWhile())
	})
}

func TestATokenThatCannotReadRunsDoesNotReplaceAWorkingApp(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connectApp()
		f.sync()

		token := f.hub.NewToken(githubtest.Grant{Lacks: []string{githubtest.Actions}})
		err := f.CI.Connection.ConnectToken(t.Context(), f.admin, connection.TokenInput{Owner: "acme", Token: token})
		require.Contains(t, domain.FieldErrorsOf(err).For("token"), "Actions")
		require.NotNil(t, f.connection().App)
	})
}

func TestJobsWithNothingToReportMoreAreCalledStale(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		isStale := func() bool {
			status, err := f.CI.Connection.Status(t.Context(), f.admin)
			require.NoError(t, err)
			return status.Stale
		}
		require.False(t, isStale())
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{})
		f.sync()
		require.False(t, isStale())

		require.NoError(t, f.CI.Connection.Disconnect(t.Context(), f.admin))
		require.True(t, isStale())
		require.NoError(t, f.CI.Settings.SetWebhookSecret(t.Context(), f.admin, "a secret"))
		require.False(t, isStale())
	})
}
