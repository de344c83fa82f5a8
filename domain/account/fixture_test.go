package account_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/argon2"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/background/backgroundtest"
)

const (
	password    = "correct horse battery"
	newPassword = "a different password"
)

var (
	startTime = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	home      = netip.MustParseAddr("192.0.2.1")
)

// fixture is the account services over a real database, with a clock that the test moves.
type fixture struct {
	account.Services
	t        *testing.T
	database *db.DB
	store    *faultyStore
	elapsed  atomic.Int64
}

// faultyStore lets a test make the lookup of keys fail or hang.
type faultyStore struct {
	*accountstore.Store
	fault atomic.Pointer[func(context.Context) error]
}

func (s *faultyStore) KeyIdentity(ctx context.Context, hash string) (*account.KeyIdentity, error) {
	if fault := s.fault.Load(); fault != nil {
		return nil, (*fault)(ctx)
	}
	return s.Store.KeyIdentity(ctx, hash)
}

// eachDatabase runs test with a new fixture on each database.
func eachDatabase(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		f := &fixture{t: t, database: database, store: &faultyStore{Store: accountstore.New(database)}}
		f.Services = f.newServer()
		test(t, f)
	})
}

// newServer returns services that share the fixture's database and clock, but not its memory.
func (f *fixture) newServer() account.Services {
	return account.NewServices(f.store, backgroundtest.Group(f.t), f.now)
}

func (f *fixture) now() time.Time {
	return startTime.Add(time.Duration(f.elapsed.Load()))
}

func (f *fixture) advance(d time.Duration) {
	f.elapsed.Add(int64(d))
}

// cheapHash hashes password at Argon2id's lowest cost, which keeps the tests quick. A stored hash states its own cost.
func cheapHash() string {
	salt := []byte("sixteen byte salt")
	key := argon2.IDKey([]byte(password), salt, 1, 8, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$m=8,t=1,p=1$%s$%s", encode(salt), encode(key))
}

// member adds name@example.com to org, creating either if it is new.
func (f *fixture) member(name, org string, role account.Role) account.Caller {
	f.t.Helper()
	ctx := f.t.Context()
	email := name + "@example.com"
	user, err := f.store.Credentials(ctx, email)
	require.NoError(f.t, err)
	if user == nil {
		user = &account.Credentials{User: account.User{ID: uuid.NewString(), Email: email}, PasswordHash: cheapHash()}
	}

	require.NoError(f.t, f.store.Write(ctx, func(tx account.Tx) error {
		existing, err := tx.OrganizationNamed(ctx, org)
		require.NoError(f.t, err)
		organization := *cmp.Or(existing, &account.Organization{ID: uuid.NewString(), Name: org, Zone: time.UTC})
		return errors.Join(
			tx.SaveOrganization(ctx, organization, f.now()),
			tx.SaveUser(ctx, *user, f.now()),
			tx.SaveMember(ctx, organization.ID, account.TeamMember{User: user.User, Role: role, JoinedAt: f.now()}),
		)
	}))
	caller, err := f.Operator.ActAs(ctx, email, org)
	require.NoError(f.t, err)
	return caller
}

func (f *fixture) trySignIn(email, password string, from netip.Addr) error {
	_, err := f.SignIns.Start(f.t.Context(), account.PasswordAttempt{Email: email, Password: password, From: from})
	return err
}

func (f *fixture) signIn(caller account.Caller) (token string) {
	f.t.Helper()
	token, err := f.SignIns.Start(f.t.Context(), account.PasswordAttempt{Email: caller.User.Email, Password: password, From: home})
	require.NoError(f.t, err)
	return token
}

func (f *fixture) session(token string) account.Session {
	f.t.Helper()
	session, err := f.SignIns.Resume(f.t.Context(), token)
	require.NoError(f.t, err)
	return session
}

func (f *fixture) requireSignedOut(token string) {
	f.t.Helper()
	session, err := f.SignIns.Resume(f.t.Context(), token)
	requireCode(f.t, domain.CodeUnauthenticated, err)
	require.Zero(f.t, session)
}

func (f *fixture) createKey(caller account.Caller) (secret string) {
	f.t.Helper()
	secret, err := f.Keys.Create(f.t.Context(), caller, account.NewKey{Name: "Test", Scopes: []string{"sandbox:route"}})
	require.NoError(f.t, err)
	return secret
}

func (f *fixture) invite(by account.Caller, email string) (token string) {
	f.t.Helper()
	return f.inviteAs(by, email, account.Member)
}

func (f *fixture) inviteAs(by account.Caller, email string, role account.Role) (token string) {
	f.t.Helper()
	token, err := f.Invitations.Create(f.t.Context(), by, email, string(role))
	require.NoError(f.t, err)
	return token
}

func (f *fixture) requireNoInvitation(token string) {
	f.t.Helper()
	_, err := f.Invitations.Find(f.t.Context(), token)
	requireCode(f.t, domain.CodeNotFound, err)
}

// roles returns the role of each member of the caller's organization, by email.
func (f *fixture) roles(caller account.Caller) map[string]account.Role {
	f.t.Helper()
	members, err := f.Team.Members(f.t.Context(), caller)
	require.NoError(f.t, err)
	roles := map[string]account.Role{}
	for _, member := range members {
		roles[member.User.Email] = member.Role
	}
	return roles
}

// errorOf returns the error of a call whose result does not matter.
func errorOf[T any](_ T, err error) error {
	return err
}

func requireCode(t *testing.T, want domain.Code, err error) {
	t.Helper()
	require.Equal(t, want, domain.CodeOf(err), "error: %v", err)
}

func requireInvalid(t *testing.T, err error, fields ...string) {
	t.Helper()
	got := domain.Map(domain.FieldErrorsOf(err), func(problem domain.FieldError) string { return problem.Field })
	require.ElementsMatch(t, fields, got, "error: %v", err)
}
