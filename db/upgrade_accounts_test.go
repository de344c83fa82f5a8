package db_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/gorilla/securecookie"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

func TestKeysSignInsAndInvitationsOfRelease01KeepWorking(t *testing.T) {
	const cookieSecret = "6UAZYOK7RMLI2WKG5BH7WEX2I6O7AW4ITVLR6AO5LYJGODNPIF46" // as the fixture holds it
	hash := func(token string) string { return fmt.Sprintf("'%x'", sha256.Sum256([]byte(token))) }
	nextWeek := fmt.Sprint(time.Now().Add(7 * 24 * time.Hour).UnixMilli())
	cookie, err := securecookie.New([]byte(cookieSecret), nil).Encode("autopilot", map[any]any{"value": "sign-in"})
	require.NoError(t, err)

	eachUpgrade(t, func(t *testing.T, u upgraded) {
		ctx := t.Context()
		u.Anonymous().With("Cookie", "autopilot="+cookie).Get("/settings/keys").Page(http.StatusOK)
		require.Equal(t, http.StatusSeeOther, u.Anonymous().Post("/invitations/link", url.Values{"password": {apptest.Password}}).Status)
		key := u.Anonymous().With("X-API-Key", "ap_old")
		key.Get(sandboxesAPI + "/autopilot/settings").Data()
		key.Put(sandboxesAPI+"/autopilot/settings", `{}`).Refused(http.StatusForbidden)

		owner := u.Caller(apptest.Org, account.Owner)
		for email, mayBeInvited := range map[string]bool{owner.User.Email: false, "later@acme.example": true} {
			added, err := u.Accounts.Operator.AddUser(ctx, account.NewUser{Email: email, Org: "Beta"}, "member")
			require.NoError(t, err)
			require.Equal(t, mayBeInvited, added.InvitationToken != "", email)
		}

		_, err := u.Accounts.Team.Remove(ctx, owner, "later")
		require.NoError(t, err)
		key.Get(sandboxesAPI + "/autopilot/settings").Refused(http.StatusUnauthorized)
	},
		`INSERT INTO sign_ins SELECT `+hash("sign-in")+`, user_id, org_id, `+nextWeek+` FROM memberships`,
		`INSERT INTO invitations SELECT 'open', org_id, user_id, 'new@acme.example', 'admin', `+hash("link")+`, `+nextWeek+` FROM memberships`,
		`INSERT INTO users SELECT 'later', 'later@acme.example', password_hash, last_org_id, created_at + 1 FROM users`,
		`INSERT INTO memberships SELECT org_id, 'later', 'admin', created_at + 1 FROM memberships`,
		`INSERT INTO api_keys SELECT 'old', id, 'later', 'Old', `+hash("ap_old")+`, 'ap_old', 'focus:read', created_at, NULL FROM organizations`)
}
