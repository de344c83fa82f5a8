package account_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestSignInLastsUntilItEndsOrExpires(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Admin)
		require.NoError(t, f.trySignIn(" ADA@example.com ", password, home))

		wrongPassword := f.trySignIn(ada.User.Email, "wrong", home)
		requireCode(t, domain.CodeUnauthenticated, wrongPassword)
		require.Equal(t, wrongPassword, f.trySignIn("nobody@example.com", password, home), "the error must not reveal who has an account")
		f.requireSignedOut("")
		f.requireSignedOut("not a token")

		ended := f.signIn(ada)
		kept := f.signIn(ada)
		require.NoError(t, f.SignIns.End(t.Context(), f.session(ended)))
		f.requireSignedOut(ended)

		f.advance(account.SignInLifetime - time.Millisecond)
		require.Equal(t, ada, f.session(kept).Caller)
		f.advance(time.Millisecond)
		f.requireSignedOut(kept)
	})
}

func TestASessionSwitchesOnlyToItsOwnOrganizations(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		inAcme := f.member("ada", "Acme", account.Owner)
		inBeta := f.member("ada", "Beta", account.Member)
		rival := f.member("bob", "Rival", account.Owner)
		token := f.signIn(inAcme)

		requireCode(t, domain.CodeForbidden, f.SignIns.Switch(t.Context(), f.session(token), rival.Org.ID))
		require.Equal(t, inAcme, f.session(token).Caller)

		require.NoError(t, f.SignIns.Switch(t.Context(), f.session(token), inBeta.Org.ID))
		require.Equal(t, inBeta, f.session(token).Caller)
		require.Equal(t, inBeta, f.session(f.signIn(inAcme)).Caller, "the next sign-in remembers the choice")
	})
}

func TestWrongPasswordsAreThrottledByAccountAndNetwork(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		guesser := netip.MustParseAddr("2001:db8::1")
		sameNetwork := netip.MustParseAddr("2001:db8::2")
		guess := func(name string) (email string) {
			email = f.member(name, "Acme", account.Member).User.Email
			for range 10 {
				requireCode(t, domain.CodeUnauthenticated, f.trySignIn(email, "wrong", guesser))
			}
			return email
		}
		bob := f.member("bob", "Acme", account.Member).User.Email

		ada := guess("ada")
		requireCode(t, domain.CodeRateLimited, f.trySignIn(ada, password, sameNetwork))
		require.NoError(t, f.trySignIn(ada, password, home), "a guesser cannot lock the user out")
		require.NoError(t, f.trySignIn(bob, password, guesser))

		for i := range 4 {
			guess(fmt.Sprint("user", i))
		}
		requireCode(t, domain.CodeRateLimited, f.trySignIn(bob, password, guesser))

		f.advance(time.Minute + time.Second)
		require.NoError(t, f.trySignIn(ada, password, guesser))
	})
}

func TestChangingAPasswordEndsOnlyThatUsersSignIns(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Member)
		bob := f.member("bob", "Acme", account.Member)
		adaToken := f.signIn(ada)
		bobToken := f.signIn(bob)

		_, err := f.SignIns.ChangePassword(t.Context(), ada, home, "wrong", "short")
		requireInvalid(t, err, "current_password", "password")
		require.Equal(t, ada, f.session(adaToken).Caller)

		token, err := f.SignIns.ChangePassword(t.Context(), ada, home, password, newPassword)
		require.NoError(t, err)
		require.Equal(t, ada, f.session(token).Caller)
		require.Equal(t, bob, f.session(bobToken).Caller)
		f.requireSignedOut(adaToken)
		requireCode(t, domain.CodeUnauthenticated, f.trySignIn(ada.User.Email, password, home))
		require.NoError(t, f.trySignIn(ada.User.Email, newPassword, home))
	})
}

func TestDeleteExpiredKeepsWhatIsStillValid(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		oldSignIn := f.signIn(ada)
		oldInvitation := f.invite(ada, "old@example.com")
		f.advance(account.SignInLifetime)
		newSignIn := f.signIn(ada)
		newInvitation := f.invite(ada, "new@example.com")

		require.NoError(t, f.store.DeleteExpired(t.Context(), f.now()))

		// With the clock set back, a row that had expired but was not deleted would work again.
		f.advance(-account.SignInLifetime)
		f.requireSignedOut(oldSignIn)
		f.requireNoInvitation(oldInvitation)
		require.Equal(t, ada, f.session(newSignIn).Caller)
		_, err := f.Invitations.Find(t.Context(), newInvitation)
		require.NoError(t, err)
	})
}

func TestAThrottledAttemptSaysHowLongToWait(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		email := f.member("ada", "Acme", account.Member).User.Email
		for range 10 {
			requireCode(t, domain.CodeUnauthenticated, f.trySignIn(email, "wrong", home))
		}
		require.Equal(t, account.ThrottledError{Seconds: 60}, f.trySignIn(email, password, home))
		f.advance(44500 * time.Millisecond)
		require.Equal(t, account.ThrottledError{Seconds: 16}, f.trySignIn(email, password, home))
		f.advance(16 * time.Second)
		require.NoError(t, f.trySignIn(email, password, home))
	})
}
