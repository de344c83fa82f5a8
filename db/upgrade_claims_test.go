package db_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
	"autopilot/domain/task"
	"autopilot/handlers/github"
	"autopilot/handlers/github/githubtest"
)

const versionBeforeClaims = 22

func TestAnUpgradeGivesAnOwnerToTheEarliestConnectionThatProvesIt(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		ctx := t.Context()
		hub := githubtest.Start(t, githubtest.Options{})
		old, err := db.OpenAt(ctx, target, versionBeforeClaims)
		require.NoError(t, err)

		addOrganization := func(name string) account.Caller {
			require.NoError(t, db.Exec(ctx, old, "add an organization", `INSERT INTO organizations VALUES (?, ?, ?, 'UTC', 0)`, name, name, name))
			return account.Caller{Org: account.Organization{ID: name, Name: name, Zone: time.UTC}, Role: account.Owner, ByOperator: true}
		}
		addConnected := func(name, role string, connectedAt int64) account.Caller {
			admin := addOrganization(name)
			require.NoError(t, db.Exec(ctx, old, "add a connection",
				`INSERT INTO ci_github_connections VALUES (?, ?, ?, 1000, 'acme', TRUE, ?, 'null', ?, '', '{}')`,
				admin.Org.ID, name, hub.APIURL, hub.NewToken(githubtest.Grant{Role: role}), connectedAt))
			return admin
		}
		later := addConnected("later", "admin", 3000)
		earlier := addConnected("earlier", "admin", 2000)
		member := addConnected("member", "member", 1000)
		newcomer := addOrganization("newcomer")
		require.NoError(t, old.Close())

		a, err := app.New(ctx, dbtest.Open(t, target), time.Now)
		require.NoError(t, err)
		t.Cleanup(a.Close)
		connections := a.CI.Connection
		connections.UseGitHub(github.NewClient(hub.APIURL, time.Now))
		connections.EnableKeyless()
		stateOf := func(admin account.Caller) connection.KeylessState {
			status, err := connections.Status(ctx, admin)
			require.NoError(t, err)
			return status.Keyless.State
		}

		err = connections.ConnectToken(ctx, newcomer, connection.TokenInput{Owner: "acme", Token: hub.NewToken(githubtest.Grant{})})
		require.Equal(t, domain.CodeUnavailable, domain.CodeOf(err), "a new claim cannot overtake those that are not yet checked")

		for _, admin := range []account.Caller{later, earlier, member} {
			_, isHeld, err := connections.Holder(ctx, 1000)
			require.NoError(t, err)
			require.False(t, isHeld)
			require.Equal(t, connection.KeylessChecking, stateOf(earlier))
			require.ErrorIs(t, connections.Sync(ctx, task.Task{Kind: connection.SyncTask, OrgID: admin.Org.ID}), task.ErrUnfinished)
		}

		holder, _, err := connections.Holder(ctx, 1000)
		require.NoError(t, err)
		require.Equal(t, earlier.Org, holder)
		require.Equal(t, connection.KeylessAvailable, stateOf(earlier))
		require.Equal(t, connection.KeylessHeldElsewhere, stateOf(later))
		require.Equal(t, connection.KeylessImportsOnly, stateOf(member))
	})
}
