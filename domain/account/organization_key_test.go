package account_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func (f *fixture) makeKey(caller account.Caller, input account.NewKey) (secret string, key account.Key) {
	f.t.Helper()
	if input.Scopes == nil {
		input.Scopes = []string{"sandbox:route"}
	}
	input.Name = "Test"
	f.advance(time.Second) // The newest is listed first.
	secret, err := f.Keys.Create(f.t.Context(), caller, input)
	require.NoError(f.t, err)
	keys, err := f.Keys.List(f.t.Context(), caller)
	require.NoError(f.t, err)
	return secret, keys[0]
}

func (f *fixture) callerOf(secret string) account.Caller {
	f.t.Helper()
	caller, err := f.Keys.Authenticate(f.t.Context(), account.KeyRequest{Secret: secret})
	require.NoError(f.t, err)
	return caller
}

func TestOnlyAnAdminMakesOrManagesKeysBeyondTheirOwn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		admin, member := f.member("ada", "Acme", account.Admin), f.member("bob", "Acme", account.Member)
		for _, input := range []account.NewKey{
			{Name: "Shared", Scopes: []string{"focus:read"}, ForOrganization: true},
			{Name: "Settings", Scopes: []string{" Settings:Write"}},
			{Name: "Audit", Scopes: []string{"focus:read", "audit:read"}},
		} {
			requireCode(t, domain.CodeForbidden, errorOf(f.Keys.Create(ctx, member, input)))
		}

		secret, shared := f.makeKey(admin, account.NewKey{ForOrganization: true, Scopes: []string{"settings:write"}})
		_, personal := f.makeKey(member, account.NewKey{})
		require.Equal(t, personal, f.onlyKey(member))
		all, err := f.Keys.List(ctx, admin)
		require.NoError(t, err)
		require.Equal(t, []account.Key{personal, shared}, all)

		byKey := f.callerOf(secret)
		require.NoError(t, byKey.RequireAdmin())
		require.Equal(t, "Organization key "+shared.Label(), byKey.Name())
		requireCode(t, domain.CodeForbidden, errorOf(f.Keys.List(ctx, byKey)))
		requireCode(t, domain.CodeForbidden, errorOf(f.Invitations.Create(ctx, byKey, "eve@example.com", "member")))
		requireCode(t, domain.CodeForbidden, errorOf(f.Team.Remove(ctx, byKey, "")))

		requireCode(t, domain.CodeNotFound, f.Keys.Revoke(ctx, member, shared.ID))
		requireCode(t, domain.CodeForbidden, f.Keys.GiveToOrganization(ctx, member, personal.ID))
		requireCode(t, domain.CodeForbidden, errorOf(f.Team.Remove(ctx, member, member.User.ID, personal.ID)))
		requireCode(t, domain.CodeNotFound, f.Keys.GiveToOrganization(ctx, f.member("ada", "Beta", account.Owner), personal.ID))
		require.NoError(t, f.Keys.Revoke(ctx, admin, personal.ID))
		require.Equal(t, shared, f.onlyKey(admin))
	})
}

func TestARemovalStopsOnlyThePersonalKeysThatAreNotKept(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		owner, leaver := f.member("ada", "Acme", account.Owner), f.member("bob", "Acme", account.Admin)
		sharedSecret, shared := f.makeKey(leaver, account.NewKey{ForOrganization: true})
		keptSecret, kept := f.makeKey(leaver, account.NewKey{})
		stoppedSecret, stopped := f.makeKey(leaver, account.NewKey{})
		othersSecret, others := f.makeKey(owner, account.NewKey{})
		require.Equal(t, leaver.User, f.callerOf(keptSecret).User)

		preview, err := f.Team.PreviewRemoval(t.Context(), owner, leaver.User.ID)
		require.NoError(t, err)
		require.Equal(t, []account.Key{stopped, kept}, preview.Stopped)

		change, err := f.Team.Remove(t.Context(), owner, leaver.User.ID, kept.ID, others.ID)
		require.NoError(t, err)
		require.Equal(t, [][]account.Key{{stopped}, {kept}, {shared}}, [][]account.Key{change.Stopped, change.Kept, change.Known})
		require.Zero(t, f.callerOf(sharedSecret).User)
		require.Zero(t, f.callerOf(keptSecret).User)
		require.Equal(t, owner.User, f.callerOf(othersSecret).User)
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(f.Services, stoppedSecret, true))
	})
}

func TestADemotedAdminsKeyChangesNoSetting(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		owner, admin := f.member("ada", "Acme", account.Owner), f.member("bob", "Acme", account.Admin)
		secret, key := f.makeKey(admin, account.NewKey{Scopes: []string{"settings:write", "ci:route"}})
		require.NoError(t, f.callerOf(secret).RequireAdmin())

		require.NoError(t, errorOf(f.Team.SetRole(t.Context(), owner, admin.User.ID, "member")))
		require.ErrorContains(t, f.callerOf(secret).RequireAdmin(), "only while its holder is an admin")
		require.NoError(t, f.callerOf(secret).Require(account.ScopeCIRoute))

		require.NoError(t, f.Keys.GiveToOrganization(t.Context(), owner, key.ID))
		require.Equal(t, []account.Scope{account.ScopeCIRoute}, f.callerOf(secret).Scopes)
	})
}

func TestAKeyStopsAtItsExpiryEvenFromTheCache(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		require.NoError(t, f.Team.UpdateOrganization(t.Context(), ada, "Acme", "America/New_York"))
		ada, err := f.Operator.ActAs(t.Context(), ada.User.Email, "Acme")
		require.NoError(t, err)

		// The clocks go forward on that day.
		endOfMarch8 := time.Date(2026, time.March, 9, 4, 0, 0, 0, time.UTC)
		for text, want := range map[string]time.Time{
			"": {}, " Never": {}, "2026-03-08": endOfMarch8, " 2026/03/08 ": endOfMarch8, "2026-03-09T04:00:00Z": endOfMarch8,
		} {
			_, key := f.makeKey(ada, account.NewKey{Expires: text})
			require.Equal(t, want, key.ExpiresAt, text)
		}
		for _, text := range []string{"2026-02-28", "0d", "soon", "03/04/2026", "90", "-1d", "3m"} {
			input := account.NewKey{Name: "Test", Scopes: []string{"ci:route"}, Expires: text}
			requireInvalid(t, errorOf(f.Keys.Create(t.Context(), ada, input)), "expires")
		}

		secret, _ := f.makeKey(ada, account.NewKey{Expires: "1 Day"})
		f.advance(24*time.Hour - time.Millisecond)
		require.NoError(t, f.authenticate(f.Services, secret, true))
		f.store.fault.Store(new(func(context.Context) error { return errOutage }))
		f.advance(time.Millisecond)
		require.ErrorContains(t, f.authenticate(f.Services, secret, true), "expired at 2026-03-02T12:00:06Z")
	})
}
