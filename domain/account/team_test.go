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

		requireCode(t, domain.CodeInvalid, errorOf(f.Team.SetRole(ctx, ada, ada.User.ID, "admin")))
		requireCode(t, domain.CodeInvalid, errorOf(f.Team.Remove(ctx, ada, ada.User.ID)))
		requireCode(t, domain.CodeForbidden, errorOf(f.Team.SetRole(ctx, bob, bob.User.ID, "owner")))
		requireCode(t, domain.CodeForbidden, errorOf(f.Team.Remove(ctx, bob, ada.User.ID)))
		require.Equal(t, map[string]account.Role{ada.User.Email: account.Owner, bob.User.Email: account.Admin}, f.roles(ada))

		// Of two owners who leave at the same time, only one succeeds.
		require.NoError(t, errorOf(f.Team.SetRole(ctx, ada, bob.User.ID, "owner")))
		codes := make([]domain.Code, 2)
		var leaving sync.WaitGroup
		for i, owner := range []account.Caller{ada, bob} {
			leaving.Go(func() { codes[i] = domain.CodeOf(errorOf(f.Team.Remove(ctx, owner, owner.User.ID))) })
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

		requireCode(t, domain.CodeNotFound, errorOf(f.Team.Remove(t.Context(), inBeta, ada.User.ID)))
		change, err := f.Team.Remove(t.Context(), ada, bob.User.ID)
		require.NoError(t, err)
		require.Equal(t, []string{"new@example.com"}, withdrawnBy(change))
		require.ErrorIs(t, errorOf(f.session(token).CallerIn(ada.Org.ID)), account.ErrOtherTenant)

		require.Equal(t, inBeta, f.session(token).Caller, "the sign-in moves to the other organization")
		f.requireNoInvitation(link)
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(f.Services, secret, true))
		require.NoError(t, f.authenticate(f.Services, betaSecret, false))
		require.Equal(t, inBeta, f.session(f.signIn(bob)).Caller)
	})
}

func TestRemovalFromTheOnlyOrganizationSignsOut(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		bob := f.member("bob", "Acme", account.Member)
		token := f.signIn(bob)
		require.NoError(t, errorOf(f.Team.Remove(t.Context(), bob, bob.User.ID)))
		f.requireSignedOut(token)
	})
}

func withdrawnBy(change account.MemberChange) []string {
	return domain.Map(change.Withdrawn, func(i account.Invitation) string { return i.Email })
}

func TestARoleChangeWithdrawsOnlyWhatTheNewRoleCouldNotInvite(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		bob := f.member("bob", "Acme", account.Admin)
		setRole := func(role string) []string {
			change, err := f.Team.SetRole(ctx, ada, bob.User.ID, role)
			require.NoError(t, err)
			return withdrawnBy(change)
		}
		byAda := f.invite(ada, "other@example.com")
		forAdmin := f.inviteAs(bob, "admin@example.com", account.Admin)

		require.Empty(t, setRole("admin"))
		require.Empty(t, setRole("owner"))
		bob.Role = account.Owner
		forOwner := f.inviteAs(bob, "owner@example.com", account.Owner)

		preview, err := f.Team.PreviewRole(ctx, bob, bob.User.ID, "member")
		require.NoError(t, err)
		require.Equal(t, []string{"admin@example.com", "owner@example.com"}, withdrawnBy(preview))
		require.Equal(t, account.Owner, f.roles(ada)[bob.User.Email])

		require.Equal(t, []string{"owner@example.com"}, setRole("admin"))
		f.requireNoInvitation(forOwner)
		require.NoError(t, errorOf(f.Invitations.Find(ctx, forAdmin)))

		require.Equal(t, []string{"admin@example.com"}, setRole("member"))
		f.requireNoInvitation(forAdmin)
		require.NoError(t, errorOf(f.Invitations.Find(ctx, byAda)))
	})
}

func TestAnOrganizationWithARefusedZoneStillOpensAndCanBeRenamed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		requireInvalid(t, f.Team.UpdateOrganization(ctx, ada, "Acme", "Factory"), "time_zone")

		old := account.Organization{ID: ada.Org.ID, Name: "Acme", Zone: domain.StoredZone("Factory")}
		require.NoError(t, f.store.Write(ctx, func(tx account.Tx) error { return tx.SaveOrganization(ctx, old, f.now()) }))
		token := f.signIn(ada)
		require.NoError(t, f.Team.UpdateOrganization(ctx, f.session(token).Caller, "Acme Labs", "Factory"))
		require.Equal(t, account.Organization{ID: old.ID, Name: "Acme Labs", Zone: old.Zone}, f.session(token).Caller.Org)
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
