package account_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestAnInvitationAddsOneMemberOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		link, err := f.Invitations.Create(ctx, ada, " New@Example.com", "Admin")
		require.NoError(t, err)
		details, err := f.Invitations.Find(ctx, link)
		require.NoError(t, err)
		require.False(t, details.HasAccount)

		_, err = f.Invitations.Accept(ctx, details, "short", home)
		requireInvalid(t, err, "password")
		require.Len(t, f.roles(ada), 1)

		token, err := f.Invitations.Accept(ctx, details, newPassword, home)
		require.NoError(t, err)
		require.Equal(t, ada.Org, f.session(token).Caller.Org)

		_, err = f.Invitations.Accept(ctx, details, password, home)
		requireCode(t, domain.CodeNotFound, err)
		f.requireNoInvitation(link)
		require.Equal(t, map[string]account.Role{"ada@example.com": account.Owner, "new@example.com": account.Admin}, f.roles(ada))
	})
}

func TestAnInvitationToAnExistingUserNeedsTheirPassword(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		bob := f.member("bob", "Beta", account.Owner)
		details, err := f.Invitations.Find(t.Context(), f.invite(ada, bob.User.Email))
		require.NoError(t, err)

		_, err = f.Invitations.Accept(t.Context(), details, newPassword, home)
		requireInvalid(t, err, "password")
		require.NotContains(t, f.roles(ada), bob.User.Email)

		token, err := f.Invitations.Accept(t.Context(), details, password, home)
		require.NoError(t, err)
		require.Equal(t, account.Caller{User: bob.User, Org: ada.Org, Role: account.Member}, f.session(token).Caller)
	})
}

func TestWhoMayInviteWhom(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		admin := f.member("ada", "Acme", account.Admin)
		member := f.member("bob", "Acme", account.Member)
		create := func(by account.Caller, email, role string) error {
			_, err := f.Invitations.Create(t.Context(), by, email, role)
			return err
		}

		requireCode(t, domain.CodeForbidden, create(member, "new@example.com", "member"))
		requireCode(t, domain.CodeForbidden, create(admin, "new@example.com", "owner"))
		requireInvalid(t, create(admin, "BOB@example.com", "member"), "email")
		requireInvalid(t, create(admin, "not an address", "boss"), "email", "role")

		pending, err := f.Invitations.Pending(t.Context(), admin)
		require.NoError(t, err)
		require.Empty(t, pending)
	})
}

func TestAnInvitationIsReplacedWithdrawnOrExpires(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		rival := f.member("bob", "Rival", account.Owner)
		replaced := f.invite(ada, "a@example.com")
		withdrawn := f.invite(ada, "a@example.com")
		expiring := f.invite(ada, "b@example.com")
		f.requireNoInvitation(replaced)

		pending, err := f.Invitations.Pending(ctx, ada)
		require.NoError(t, err)
		require.Len(t, pending, 2)
		requireCode(t, domain.CodeNotFound, f.Invitations.Withdraw(ctx, rival, pending[0].ID))
		require.NoError(t, f.Invitations.Withdraw(ctx, ada, pending[0].ID))
		f.requireNoInvitation(withdrawn)

		f.advance(7*24*time.Hour - time.Millisecond)
		_, err = f.Invitations.Find(ctx, expiring)
		require.NoError(t, err)
		f.advance(time.Millisecond)
		f.requireNoInvitation(expiring)
	})
}

func TestOnlyAnOwnerWithdrawsOrReplacesAnInvitationForOwner(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		owner := f.member("ada", "Acme", account.Owner)
		admin := f.member("bob", "Acme", account.Admin)
		link := f.inviteAs(owner, "new@example.com", account.Owner)
		details, err := f.Invitations.Find(ctx, link)
		require.NoError(t, err)

		requireCode(t, domain.CodeForbidden, f.Invitations.Withdraw(ctx, admin, details.ID))
		requireInvalid(t, errorOf(f.Invitations.Create(ctx, admin, "NEW@example.com", "member")), "email")
		require.NoError(t, f.Invitations.Withdraw(ctx, owner, details.ID))
		f.requireNoInvitation(link)
	})
}

func TestAddingSomeoneEndsTheirInvitation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		link := f.invite(f.member("ada", "Acme", account.Owner), "bob@example.com")
		require.NoError(t, errorOf(f.Invitations.Find(t.Context(), link)))
		require.NoError(t, errorOf(f.Operator.AddUserWithoutPassword(t.Context(), account.NewUser{Email: "bob@example.com", Org: "Acme"}, "member")))
		f.requireNoInvitation(link)
	})
}
