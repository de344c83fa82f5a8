package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
)

func TestAnInvisibleNameIsRefusedEverywhere(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		invisible := []string{"\u200b", "\u200d \u200c", "\ufeff", "\u00a0", "\u00ad", "\u3164", "\u2800", "\ufe0f", "\u202e", "\u0301", "\U000e0041"}
		link, err := f.Setup.NewLink(ctx)
		require.NoError(t, err)
		for _, name := range invisible {
			requireInvalid(t, errorOf(f.Setup.Complete(ctx, link, account.NewUser{Email: "ada@example.com", Password: password, Org: name}, home)), "org")
		}

		ada := f.member("ada", "Acme", account.Owner)
		for _, name := range invisible {
			requireInvalid(t, f.Team.UpdateOrganization(ctx, ada, name, "UTC"), "name")
			requireInvalid(t, errorOf(f.Keys.Create(ctx, ada, account.NewKey{Name: name, Scopes: []string{"ci:route"}})), "name")
			requireInvalid(t, errorOf(f.Operator.AddUser(ctx, account.NewUser{Email: "bob@example.com", Org: name}, "owner")), "org")
		}
		for _, email := range []string{"\u200b@example.com", "ada\u200b@example.com", "\u3164@example.com"} {
			requireInvalid(t, errorOf(f.Invitations.Create(ctx, ada, email, "member")), "email")
		}
	})
}

func TestANameKeepsOnlyTheInvisibleCharactersThatItNeeds(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		f.member("bob", "Beta", account.Owner)
		token := f.signIn(ada)
		require.ErrorIs(t, f.Team.UpdateOrganization(t.Context(), ada, "Beta\u200b", "UTC"), account.ErrNameTaken)

		for typed, want := range map[string]string{
			"\ufeff\u202aAcme \u00a0Labs\u202c": "Acme Labs",
			"👩\u200d💻":                          "👩\u200d💻",
			"株式会社":                              "株式会社",
		} {
			require.NoError(t, f.Team.UpdateOrganization(t.Context(), ada, typed, "UTC"))
			require.Equal(t, want, f.session(token).Caller.Org.Name)
		}
	})
}
