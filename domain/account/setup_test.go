package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestSetupLinksWorkOnlyUntilThereIsAUser(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		input := account.NewUser{Email: "ada@example.com", Password: password, Org: "Acme"}
		link, err := f.Setup.NewLink(ctx)
		require.NoError(t, err)
		spare, err := f.Setup.NewLink(ctx)
		require.NoError(t, err)

		_, err = f.Setup.Complete(ctx, "not a link", input, home)
		requireCode(t, domain.CodeNotFound, err)
		_, err = f.Setup.Complete(ctx, link, account.NewUser{}, home)
		requireInvalid(t, err, "org", "email", "password")

		token, err := f.Setup.Complete(ctx, link, input, home)
		require.NoError(t, err)
		require.Equal(t, account.Owner, f.session(token).Caller.Role)

		requireCode(t, domain.CodeNotFound, f.Setup.CheckLink(ctx, link))
		requireCode(t, domain.CodeNotFound, f.Setup.CheckLink(ctx, spare))
		link, err = f.Setup.NewLink(ctx)
		require.NoError(t, err)
		require.Empty(t, link)
	})
}
