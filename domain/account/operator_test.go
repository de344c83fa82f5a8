package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestAddUserReusesTheUserAndTheOrganization(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)

		_, err := f.Operator.AddUser(ctx, account.NewUser{}, "boss")
		requireInvalid(t, err, "email", "org", "role")
		_, err = f.Operator.AddUser(ctx, account.NewUser{Email: ada.User.Email, Org: "Acme"}, "member")
		require.ErrorIs(t, err, account.ErrAlreadyMember)

		added, err := f.Operator.AddUser(ctx, account.NewUser{Email: "Bob@example.com", Password: password, Org: " ACME "}, "admin")
		require.NoError(t, err)
		require.Equal(t, account.AddedUser{User: added.User, Org: ada.Org, Role: account.Admin, OrgHasOwner: true}, added)
		require.Equal(t, map[string]account.Role{ada.User.Email: account.Owner, "bob@example.com": account.Admin}, f.roles(ada))

		added, err = f.Operator.AddUser(ctx, account.NewUser{Email: ada.User.Email, Password: newPassword, Org: "Beta"}, "member")
		require.NoError(t, err)
		require.Equal(t, account.AddedUser{User: ada.User, Org: added.Org, Role: account.Member, HadAccount: true, CreatedOrg: true}, added)
		requireCode(t, domain.CodeUnauthenticated, f.trySignIn(ada.User.Email, newPassword, home))
		require.Len(t, f.session(f.signIn(ada)).Memberships, 2)

		_, err = f.Operator.ActAs(ctx, "bob@example.com", "Beta")
		requireInvalid(t, err, "org")
	})
}

func TestResetPasswordEndsSignIns(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		token := f.signIn(ada)

		requireInvalid(t, f.Operator.ResetPassword(t.Context(), "nobody@example.com", newPassword), "email")
		requireInvalid(t, f.Operator.ResetPassword(t.Context(), ada.User.Email, "short"), "password")
		require.Equal(t, ada, f.session(token).Caller)

		require.NoError(t, f.Operator.ResetPassword(t.Context(), "ADA@example.com", "caf\u00e9 au lait"))
		f.requireSignedOut(token)
		require.NoError(t, f.trySignIn(ada.User.Email, "cafe\u0301 au lait", home), "either encoding of an accent matches")
	})
}
