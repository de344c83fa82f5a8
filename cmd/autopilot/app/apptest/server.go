// Package apptest serves the whole product inside a test, on a real database.
package apptest

import (
	"cmp"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers"
)

// Org is the organization that a Server's helpers act in, and Password is every test user's.
const (
	Org      = "Acme"
	Password = "correct horse battery"
)

// Server is the product, listening on loopback.
type Server struct {
	*app.App
	URL  string
	Echo *echo.Echo
	t    testing.TB
	now  atomic.Pointer[time.Time]
}

// New serves a new SQLite database.
func New(t testing.TB) *Server {
	t.Helper()
	return On(t, dbtest.SQLite(t))
}

// On serves database. A second Server on the same one stands for a restart, or for another machine.
func On(t testing.TB, database *db.DB) *Server {
	t.Helper()
	return Configured(t, database, handlers.Config{})
}

// Configured is like On, with the settings that an operator gives as flags.
func Configured(t testing.TB, database *db.DB, config handlers.Config) *Server {
	t.Helper()
	return start(t, database, config, nil)
}

// At is like On, with the clock stopped at now from the start. Background work would otherwise see the real time first,
// and drop what has lapsed by then.
func At(t testing.TB, database *db.DB, now time.Time) *Server {
	t.Helper()
	return start(t, database, handlers.Config{}, &now)
}

func start(t testing.TB, database *db.DB, config handlers.Config, now *time.Time) *Server {
	t.Helper()
	s := &Server{t: t}
	s.now.Store(now)
	var err error
	s.App, err = app.New(t.Context(), database, s.clock)
	require.NoError(t, err)
	s.Echo, err = s.Handler(t.Context(), config)
	require.NoError(t, err)
	s.Start()
	t.Cleanup(s.Close)
	t.Cleanup(s.checkAuditWording)

	server := httptest.NewServer(s.Echo)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) clock() time.Time {
	if now := s.now.Load(); now != nil {
		return *now
	}
	return time.Now()
}

// SetNow stops the server's clock at now.
func (s *Server) SetNow(now time.Time) {
	s.now.Store(&now)
}

// Email returns the address of the test user who has role in org.
func Email(org string, role account.Role) string {
	return string(role) + "@" + domain.Normalize(org) + ".example"
}

// Caller returns the user who has role in org, adding either if new.
func (s *Server) Caller(org string, role account.Role) account.Caller {
	s.t.Helper()
	ctx := s.t.Context()
	email := Email(org, role)
	if caller, err := s.Accounts.Operator.ActAs(ctx, email, org); err == nil {
		return caller
	}
	_, err := s.Accounts.Operator.AddUser(ctx, account.NewUser{Email: email, Password: Password, Org: org}, string(role))
	require.NoError(s.t, err)
	caller, err := s.Accounts.Operator.ActAs(ctx, email, org)
	require.NoError(s.t, err)
	return caller
}

// Anonymous returns a client with no key and no sign-in.
func (s *Server) Anonymous() *Client {
	return NewClient(s.t, s.URL)
}

// SignedIn returns a client signed in to Org with role.
func (s *Server) SignedIn(role account.Role) *Client {
	s.t.Helper()
	return s.SignedInTo(Org, role)
}

// SignedInTo is SignedIn for any organization.
func (s *Server) SignedInTo(org string, role account.Role) *Client {
	s.t.Helper()
	return s.Anonymous().SignIn(s.Caller(org, role).User.Email, Password)
}

// Key returns a client with a key of the owner of Org. With no scopes, it has all that a member can grant.
func (s *Server) Key(scopes ...account.Scope) *Client {
	s.t.Helper()
	return s.KeyIn(Org, scopes...)
}

// KeyIn is Key for any organization.
func (s *Server) KeyIn(org string, scopes ...account.Scope) *Client {
	s.t.Helper()
	if len(scopes) == 0 {
		scopes = []account.Scope{account.ScopeSandboxRoute, account.ScopeCIRoute, account.ScopeRead}
	}
	return s.NewKey(s.Caller(org, account.Owner), account.NewKey{}, scopes...)
}

// OrganizationKey returns a client with a key that belongs to Org, and to no person.
func (s *Server) OrganizationKey(scopes ...account.Scope) *Client {
	s.t.Helper()
	return s.NewKey(s.Caller(Org, account.Owner), account.NewKey{ForOrganization: true}, scopes...)
}

// NewKey returns a client with a key that caller makes.
func (s *Server) NewKey(caller account.Caller, input account.NewKey, scopes ...account.Scope) *Client {
	s.t.Helper()
	input.Name = cmp.Or(input.Name, "Test")
	input.Scopes = domain.Map(scopes, func(scope account.Scope) string { return string(scope) })
	secret, err := s.Accounts.Keys.Create(s.t.Context(), caller, input)
	require.NoError(s.t, err)
	return s.Anonymous().With("X-API-Key", secret)
}
