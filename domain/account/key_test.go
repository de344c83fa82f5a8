package account_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/background/backgroundtest"
)

// keyMaxAge is how long a server may accept a key without asking the database.
const keyMaxAge = 2 * time.Second

var errOutage = errors.New("the database is down")

func (f *fixture) authenticate(server account.Services, secret string, allowStale bool) error {
	f.t.Helper()
	caller, err := server.Keys.Authenticate(f.t.Context(), account.KeyRequest{Secret: secret, AllowStale: allowStale})
	require.Equal(f.t, err == nil, caller.ByKey, "a caller is returned only without an error")
	return err
}

func (f *fixture) onlyKey(caller account.Caller) account.Key {
	f.t.Helper()
	keys, err := f.Keys.List(f.t.Context(), caller)
	require.NoError(f.t, err)
	require.Len(f.t, keys, 1)
	return keys[0]
}

func TestAKeyHasItsScopesInItsOrganization(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ada := f.member("ada", "Acme", account.Owner)
		inBeta := f.member("ada", "Beta", account.Owner)

		_, err := f.Keys.Create(ctx, ada, account.NewKey{Name: " ", Scopes: []string{"everything"}})
		requireInvalid(t, err, "name", "scopes")
		secret, err := f.Keys.Create(ctx, ada, account.NewKey{Name: " My  key ", Scopes: []string{"focus:read", " CI:Route", "focus:read"}})
		require.NoError(t, err)
		key := f.onlyKey(ada)
		assert.Equal(t, "My key", key.Name)
		assert.Equal(t, secret[:7], key.Hint)
		assert.Zero(t, key.LastUsedAt)

		caller, err := f.Keys.Authenticate(ctx, account.KeyRequest{Secret: secret + "\n", TenantID: strings.ToUpper(ada.Org.ID)})
		require.NoError(t, err)
		assert.Equal(t, ada.Org, caller.Org)
		assert.Equal(t, []account.Scope{account.ScopeCIRoute, account.ScopeRead}, caller.Scopes)

		_, err = f.Keys.Create(ctx, caller, account.NewKey{Name: "Made by a key", Scopes: []string{"sandbox:route"}})
		requireCode(t, domain.CodeForbidden, err)
		_, err = f.Keys.Authenticate(ctx, account.KeyRequest{Secret: secret, TenantID: inBeta.Org.ID})
		requireCode(t, domain.CodeForbidden, err)
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(f.Services, key.Hint, false))
		keys, err := f.Keys.List(ctx, inBeta)
		require.NoError(t, err)
		assert.Empty(t, keys)
	})
}

func TestAKeysUseIsSavedInTheBackground(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		require.NoError(t, f.authenticate(f.Services, f.createKey(ada), false))
		require.Zero(t, f.onlyKey(ada).LastUsedAt, "the request itself does not write")

		backgroundtest.Group(t).Loop("key usage writer", f.Keys.Run)
		require.Eventually(t, func() bool { return f.onlyKey(ada).LastUsedAt.Equal(startTime) }, time.Minute, 5*time.Millisecond)
	})
}

func TestARevokedKeyStopsAtOnceHereAndSoonElsewhere(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Member)
		bob := f.member("bob", "Acme", account.Member)
		secret := f.createKey(ada)
		bobsSecret := f.createKey(bob)
		id := f.onlyKey(ada).ID
		other := f.newServer()

		requireCode(t, domain.CodeNotFound, f.Keys.Revoke(t.Context(), bob, id))
		require.NoError(t, f.authenticate(f.Services, secret, false))
		require.NoError(t, f.authenticate(other, secret, false))

		require.NoError(t, f.Keys.Revoke(t.Context(), ada, id))
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(f.Services, secret, true))
		require.NoError(t, f.authenticate(f.Services, bobsSecret, false))
		f.advance(keyMaxAge)
		requireCode(t, domain.CodeUnauthenticated, f.authenticate(other, secret, false))

		// An outage does not bring the key back on either server.
		f.store.fault.Store(new(func(context.Context) error { return errOutage }))
		require.ErrorIs(t, f.authenticate(f.Services, secret, true), errOutage)
		require.ErrorIs(t, f.authenticate(other, secret, true), errOutage)
	})
}

func TestOnlyARecentlyUsedKeySurvivesAnOutage(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		ada := f.member("ada", "Acme", account.Owner)
		used := f.createKey(ada)
		unused := f.createKey(ada)
		require.NoError(t, f.authenticate(f.Services, used, false))

		f.store.fault.Store(new(func(context.Context) error { return errOutage }))
		f.advance(keyMaxAge)
		require.NoError(t, f.authenticate(f.Services, used, true))
		require.ErrorIs(t, f.authenticate(f.Services, used, false), errOutage)
		require.ErrorIs(t, f.authenticate(f.Services, unused, true), errOutage)

		f.advance(24*time.Hour - keyMaxAge - time.Millisecond)
		require.NoError(t, f.authenticate(f.Services, used, true))
		f.advance(time.Millisecond)
		require.ErrorIs(t, f.authenticate(f.Services, used, true), errOutage)

		f.store.fault.Store(nil)
		require.NoError(t, f.authenticate(f.Services, used, false))
	})
}

func TestARecentlyUsedKeyDoesNotWaitForAHungDatabase(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		secret := f.createKey(f.member("ada", "Acme", account.Owner))
		require.NoError(t, f.authenticate(f.Services, secret, false))

		// The lookup cannot end until the test does, so any result comes from the cache.
		f.store.fault.Store(new(func(context.Context) error {
			<-t.Context().Done()
			return errOutage
		}))
		f.advance(keyMaxAge)
		require.NoError(t, f.authenticate(f.Services, secret, true))
	})
}
