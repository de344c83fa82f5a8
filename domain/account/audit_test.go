package account_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db/auditstore"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// logged returns an area's changes, oldest first.
func (f *fixture) logged(caller account.Caller, area audit.Area) (lines []string) {
	changes, err := auditstore.New(f.database).Latest(f.t.Context(), caller.Org.ID, area, 100)
	assert.NoError(f.t, err)
	for _, c := range slices.Backward(changes) {
		line := fmt.Sprintf("%s | %s | %s %s > %s", c.By, c.Subject, c.Field, c.From, c.To)
		lines = append(lines, strings.NewReplacer("@example.com", "", `"`, "").Replace(line))
	}
	return lines
}

func TestTheAuditLogSaysWhoChangedPeopleAndKeys(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		rival := f.member("eve", "Rival", account.Owner)
		details, err := f.Invitations.Find(ctx, f.inviteAs(ada, "bob@example.com", account.Admin))
		require.NoError(t, err)
		token, err := f.Invitations.Accept(ctx, details, password, home)
		require.NoError(t, err)
		bob := f.session(token).Caller

		f.invite(bob, "cy@example.com")
		_, key := f.makeKey(bob, account.NewKey{Expires: "2026-06-30"})
		require.NoError(t, errorOf(f.Team.SetRole(ctx, ada, bob.User.ID, "member")))
		require.NoError(t, errorOf(f.Team.SetRole(ctx, ada, bob.User.ID, "member")))
		require.Error(t, errorOf(f.Team.Remove(ctx, ada, ada.User.ID)))
		require.NoError(t, errorOf(f.Team.Remove(ctx, ada, bob.User.ID, key.ID)))
		require.NoError(t, f.Team.UpdateOrganization(ctx, ada, "Acme Labs", "UTC"))

		require.Equal(t, []string{
			"ada | Invitation for bob | role null > admin",
			"bob | Member bob | role null > admin",
			"bob | Member bob | through null > invitation",
			"bob | Invitation for cy | role null > member",
			"ada | Invitation for cy | role member > null",
			"ada | Member bob | role admin > member",
			"ada | Member bob | role member > null",
		}, f.logged(ada, audit.People))
		require.Equal(t, []string{
			"bob | Key " + key.Label() + " | expires_at null > 2026-07-01T00:00:00Z",
			"bob | Key " + key.Label() + " | holder null > bob",
			"bob | Key " + key.Label() + " | scopes null > [sandbox:route]",
			"ada | Key " + key.Label() + " | holder bob > organization",
		}, f.logged(ada, audit.Keys))
		require.Equal(t, []string{"ada | Organization | name Acme > Acme Labs"}, f.logged(ada, audit.Organization))
		require.Empty(t, f.logged(rival, audit.People))
	})
}

func TestASignInIsLoggedInEachOfItsOrganizations(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		acme, beta := f.member("ada", "Acme", account.Owner), f.member("ada", "Beta", account.Member)
		rival := f.member("eve", "Rival", account.Owner)
		f.signIn(acme)
		require.NoError(t, f.Operator.ResetPassword(t.Context(), acme.User.Email, newPassword))
		require.Error(t, f.trySignIn("nobody@example.com", password, home))
		require.Error(t, f.trySignIn(acme.User.Email, password, home))

		for _, caller := range []account.Caller{acme, beta} {
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				assert.Equal(t, []string{
					"ada | Account ada | address null > 192.0.2.1",
					"ada | Account ada | event null > signed_in_with_password",
					"Command line | Account ada | event null > password_reset",
					"Not signed in | Account ada | address null > 192.0.2.1",
					"Not signed in | Account ada | event null > wrong_password",
				}, f.logged(caller, audit.SignIns))
			}, time.Minute, 5*time.Millisecond)
		}
		require.Empty(t, f.logged(rival, audit.SignIns))
	})
}
