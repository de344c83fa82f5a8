package account_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestAnOrganizationAlwaysHasAnOwner(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		bob := f.member("bob", "Acme", account.Admin)

		requireCode(t, domain.CodeInvalid, f.Team.SetRole(ctx, ada, ada.User.ID, "admin"))
		requireCode(t, domain.CodeInvalid, f.Team.Remove(ctx, ada, ada.User.ID))
		requireCode(t, domain.CodeForbidden, f.Team.SetRole(ctx, bob, bob.User.ID, "owner"))
		requireCode(t, domain.CodeForbidden, f.Team.Remove(ctx, bob, ada.User.ID))
		require.Equal(t, map[string]account.Role{ada.User.Email: account.Owner, bob.User.Email: account.Admin}, f.roles(ada))

		// Of two owners who leave at the same time, only one succeeds.
		require.NoError(t, f.Team.SetRole(ctx, ada, bob.User.ID, "owner"))
		codes := make([]domain.Code, 2)
		var leaving sync.WaitGroup
		for i, owner := range []account.Caller{ada, bob} {
			leaving.Go(func() { codes[i] = domain.CodeOf(f.Team.Remove(ctx, owner, owner.User.ID)) })
		}
		leaving.Wait()
		require.ElementsMatch(t, []domain.Code{"", domain.CodeInvalid}, codes)
		require.Len(t, f.roles(ada), 1)
	})
}

func TestARemovedMemberLosesAccessToThatOrganizationOnly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		bob := f.member("bob", "Acme", account.Admin)
		inBeta := f.member("bob", "Beta", account.Owner)
		token := f.signIn(bob)
		link := f.invite(bob, "new@example.com")
		secret := f.createKey(bob)
		betaSecret := f.createKey(inBeta)
		require.NoError(t, f.authenticate(f.Services, secret, false))

		requireCode(t, domain.CodeNotFound, f.Team.Remove(t.Context(), inBeta, ada.User.ID))
		require.NoError(t, f.Team.Remove(t.Context(), ada, bob.User.ID))

		f.requireSignedOut(token)
		f.requireNoInvitation(link)
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(f.Services, secret, true))
		require.NoError(t, f.authenticate(f.Services, betaSecret, false))
		require.Equal(t, inBeta, f.session(f.signIn(bob)).Caller)
	})
}

func TestARoleChangeWithdrawsTheMembersInvitations(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		bob := f.member("bob", "Acme", account.Admin)
		link := f.invite(bob, "new@example.com")

		require.NoError(t, f.Team.SetRole(t.Context(), ada, bob.User.ID, "admin"))
		_, err := f.Invitations.Find(t.Context(), link)
		require.NoError(t, err, "saving the same role changes nothing")

		require.NoError(t, f.Team.SetRole(t.Context(), ada, bob.User.ID, "member"))
		f.requireNoInvitation(link)
	})
}

func TestAnOrganizationsNewNameAndZoneReachItsKeysAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Admin)
		bob := f.member("bob", "Beta", account.Member)
		secret := f.createKey(ada)
		require.NoError(t, f.authenticate(f.Services, secret, false))

		requireCode(t, domain.CodeForbidden, f.Team.UpdateOrganization(ctx, bob, "Mine", "UTC"))
		requireInvalid(t, f.Team.UpdateOrganization(ctx, ada, "", "Mars"), "name", "time_zone")
		require.ErrorIs(t, f.Team.UpdateOrganization(ctx, ada, "BETA", "UTC"), account.ErrNameTaken)
		require.NoError(t, f.authenticate(f.Services, secret, false))
		require.NoError(t, f.Team.UpdateOrganization(ctx, ada, "Acme Labs", "europe/berlin"))

		caller, err := f.Keys.Authenticate(ctx, account.KeyRequest{Secret: secret})
		require.NoError(t, err)
		assert.Equal(t, "Acme Labs", caller.Org.Name)
		assert.Equal(t, "Europe/Berlin", caller.Org.Zone.String())
	})
}
