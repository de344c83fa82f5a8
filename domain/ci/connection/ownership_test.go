package connection_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
	"autopilot/handlers/github/githubtest"
)

const ownerID = 1000

// asOrganization returns the fixture as the admin of a new organization has it.
func (f *fixture) asOrganization(name string) *fixture {
	user := account.NewUser{Email: name + "@example.com", Password: "correct horse battery", Org: name}
	_, err := f.Accounts.Operator.AddUser(f.t.Context(), user, string(account.Owner))
	require.NoError(f.t, err)

	other := *f
	other.admin, err = f.Accounts.Operator.ActAs(f.t.Context(), user.Email, name)
	require.NoError(f.t, err)
	return &other
}

func (f *fixture) tryConnect(grant githubtest.Grant) error {
	return f.CI.Connection.ConnectToken(f.t.Context(), f.admin, connection.TokenInput{Owner: "acme", Token: f.hub.NewToken(grant)})
}

// requireKeyless also requires that the organization holds the owner exactly when its status says so.
func (f *fixture) requireKeyless(want connection.KeylessState) {
	f.t.Helper()
	f.CI.Connection.EnableKeyless()
	status, err := f.CI.Connection.Status(f.t.Context(), f.admin)
	require.NoError(f.t, err)
	require.Equal(f.t, want, status.Keyless.State)

	holder, _, err := f.CI.Connection.Holder(f.t.Context(), ownerID)
	require.NoError(f.t, err)
	require.Equal(f.t, want == connection.KeylessAvailable, holder.ID == f.admin.Org.ID)
}

func TestOnlyAnOwnersTokenIsProof(t *testing.T) {
	for name, test := range map[string]struct {
		personal bool
		grant    githubtest.Grant
		want     connection.KeylessState
	}{
		"an admin":           {false, githubtest.Grant{}, connection.KeylessAvailable},
		"a member":           {false, githubtest.Grant{Role: "member"}, connection.KeylessImportsOnly},
		"an invited admin":   {false, githubtest.Grant{Role: "invited"}, connection.KeylessImportsOnly},
		"an outsider":        {false, githubtest.Grant{Role: "none"}, connection.KeylessImportsOnly},
		"a hidden role":      {false, githubtest.Grant{Lacks: []string{githubtest.Members}}, connection.KeylessImportsOnly},
		"the account's user": {true, githubtest.Grant{}, connection.KeylessAvailable},
		"a collaborator":     {true, githubtest.Grant{User: "octocat"}, connection.KeylessImportsOnly},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, dbtest.SQLite(t), githubtest.Options{Personal: test.personal})
			f.addRuns("api", 1, day)
			f.connect(test.grant)
			f.requireKeyless(test.want)
			f.syncFor(6 * time.Minute)
			f.requireKeyless(test.want)
			f.requireDone(1)
		})
	}
}

func TestASecondClaimIsRefusedButAMembersTokenImports(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{})
		rival := f.asOrganization("rival")
		require.Equal(t, domain.CodeConflict, domain.CodeOf(rival.tryConnect(githubtest.Grant{})))
		rival.requireKeyless(connection.KeylessNotConnected)

		token := rival.connect(githubtest.Grant{Role: "member"})
		rival.sync()
		rival.requireDone(1)

		// Its user is promoted on a server whose clock is behind, and the holder's token is replaced after that.
		f.hub.SetGrant(token, githubtest.Grant{})
		f.advance(-time.Minute)
		require.NoError(t, f.CI.Connection.Retry(t.Context(), rival.admin))
		rival.sync()
		f.advance(time.Hour)
		f.connect(githubtest.Grant{})
		rival.requireKeyless(connection.KeylessHeldElsewhere)
		f.requireKeyless(connection.KeylessAvailable)

		require.NoError(t, f.CI.Connection.Disconnect(t.Context(), f.admin))
		rival.requireKeyless(connection.KeylessAvailable)
	})
}

func TestClaimsAtOnceGiveOneHolder(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var claimants []*fixture
		for i := range 4 {
			claimants = append(claimants, f.asOrganization(fmt.Sprint("claimant", i)))
		}

		for range 10 {
			codes := make([]domain.Code, len(claimants))
			var claims sync.WaitGroup
			for i, claimant := range claimants {
				claims.Go(func() { codes[i] = domain.CodeOf(claimant.tryConnect(githubtest.Grant{})) })
			}
			claims.Wait()
			require.ElementsMatch(t, []domain.Code{"", domain.CodeConflict, domain.CodeConflict, domain.CodeConflict}, codes)

			winner := claimants[slices.Index(codes, "")]
			winner.requireKeyless(connection.KeylessAvailable)
			require.NoError(t, f.CI.Connection.Disconnect(t.Context(), winner.admin))
		}
	})
}

func TestATokensProofEnds(t *testing.T) {
	for name, test := range map[string]struct {
		end  func(f *fixture, token string)
		want connection.KeylessState
	}{
		"revoked":  {func(f *fixture, token string) { f.hub.Revoke(token) }, connection.KeylessBroken},
		"demoted":  {func(f *fixture, token string) { f.hub.SetGrant(token, githubtest.Grant{Role: "member"}) }, connection.KeylessImportsOnly},
		"replaced": {func(f *fixture, _ string) { f.connect(githubtest.Grant{Role: "member"}) }, connection.KeylessImportsOnly},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(_ *testing.T, f *fixture) {
				token := f.connect(githubtest.Grant{})
				f.sync()
				test.end(f, token)
				f.syncFor(5 * time.Minute)
				f.requireKeyless(test.want)

				rival := f.asOrganization("rival")
				rival.connect(githubtest.Grant{})
				rival.requireKeyless(connection.KeylessAvailable)
			})
		})
	}
}

func TestConnectingToAnotherOwnerGivesUpTheFirst(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.connect(githubtest.Grant{})
		input := connection.TokenInput{Owner: "octocat", Token: f.hub.NewToken(githubtest.Grant{})}
		require.NoError(t, f.CI.Connection.ConnectToken(t.Context(), f.admin, input))

		rival := f.asOrganization("rival")
		rival.connect(githubtest.Grant{})
		rival.requireKeyless(connection.KeylessAvailable)
	})
}

func TestAnAppIsProofWhileItIsInstalled(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		app := f.connectApp()
		f.requireKeyless(connection.KeylessChecking)
		f.sync()
		f.requireKeyless(connection.KeylessAvailable)

		for _, end := range []func(*githubtest.App){f.hub.Suspend, f.hub.Uninstall} {
			end(app)
			f.syncFor(time.Minute)
			f.requireKeyless(connection.KeylessBroken)

			f.hub.Install(app)
			f.syncFor(5 * time.Minute)
			f.requireKeyless(connection.KeylessAvailable)
		}
	})
}

func TestProofOutlastsTroubleAtGitHub(t *testing.T) {
	for name, fault := range map[string]githubtest.Fault{
		"an outage":           {Status: http.StatusBadGateway, RetryAfter: time.Second},
		"a rate limit":        {SecondaryLimit: true},
		"one failing address": {Path: "/memberships", Status: http.StatusBadGateway, RetryAfter: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, dbtest.SQLite(t), githubtest.Options{})
			f.connect(githubtest.Grant{})
			f.hub.Inject(fault)
			f.syncFor(15 * time.Minute)
			f.requireKeyless(connection.KeylessAvailable)

			require.Equal(t, domain.CodeUnavailable, domain.CodeOf(f.tryConnect(githubtest.Grant{})))
			f.requireKeyless(connection.KeylessAvailable)
		})
	}
}

func TestProofFollowsTheOwnerAndNotItsName(t *testing.T) {
	for role, want := range map[string]connection.KeylessState{"admin": connection.KeylessAvailable, "member": connection.KeylessImportsOnly} {
		for _, isOldNameTaken := range []bool{false, true} {
			f := newFixture(t, dbtest.SQLite(t), githubtest.Options{})
			f.connect(githubtest.Grant{Role: role})
			f.hub.RenameOwner("acme-inc", isOldNameTaken)
			f.advance(5 * time.Minute)
			f.step()
			f.requireKeyless(want)
		}
	}
}

func TestProofCostsOneCallInFiveMinutes(t *testing.T) {
	f := newFixture(t, dbtest.SQLite(t), githubtest.Options{})
	f.connect(githubtest.Grant{})
	f.syncFor(30 * time.Minute)
	require.Len(t, f.hub.Calls("/memberships/"), 1+6)
}

func TestAnOwnersIDBelongsToOneGitHub(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.connect(githubtest.Grant{})
		f.hub = githubtest.Start(t, githubtest.Options{OwnerID: ownerID})
		f.serve(f.DB, f.hub.APIURL)
		f.requireKeyless(connection.KeylessBroken)

		rival := f.asOrganization("rival")
		rival.connect(githubtest.Grant{})
		rival.requireKeyless(connection.KeylessAvailable)
	})
}
