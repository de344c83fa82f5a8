package auth

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/ci/keyless"
	"autopilot/views/ui"
)

// The headers of the JSON API, in canonical case.
const (
	KeyHeader    = "X-Api-Key"
	TenantHeader = "X-Costgraph-Tenant-Id"
)

const (
	callerKey  = "auth.caller"
	sessionKey = "auth.session"
	namedKey   = "auth.named_organization"
)

// Guard rejects unauthenticated requests. The domain decides what an authenticated caller may do.
type Guard struct {
	Cookies   *Cookies
	SignIns   *account.SignIns
	Keys      *account.Keys
	Workflows *keyless.Service
}

// KeyOrSignIn is the JSON API's middleware. On the routes named, a key in recent use survives a database outage.
func (g Guard) KeyOrSignIn(staleRoutes ...string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			caller, err := g.apiCaller(c, slices.Contains(staleRoutes, c.Path()))
			if err != nil {
				return err
			}
			c.Set(callerKey, caller)
			return next(c)
		}
	}
}

func (g Guard) apiCaller(c echo.Context, allowStale bool) (account.Caller, error) {
	request := c.Request()
	tenantID := takeOrganization(c)
	if secret := apiKey(request.Header); secret != "" {
		key := account.KeyRequest{Secret: secret, TenantID: tenantID, AllowStale: allowStale}
		if keyless.IsKey(secret) {
			return g.Workflows.Authenticate(request.Context(), key)
		}
		return g.Keys.Authenticate(request.Context(), key)
	}
	session, err := g.session(c)
	if err != nil {
		return account.Caller{}, err
	}
	return session.CallerIn(tenantID)
}

// apiKey returns the key that a request carries, or "". A proxy may add an Authorization header of its own to any request,
// so X-API-Key comes first, and a bearer token counts only if it has the form of a key.
func apiKey(header http.Header) string {
	if secret := header.Get(KeyHeader); secret != "" {
		return secret
	}
	for _, value := range header.Values(echo.HeaderAuthorization) {
		words := strings.Fields(value)
		if len(words) == 2 && strings.EqualFold(words[0], "Bearer") && account.LooksLikeKey(words[1]) {
			return words[1]
		}
	}
	return ""
}

// SignIn is the pages' middleware. An API key opens no page.
func (g Guard) SignIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		session, err := g.session(c)
		if err != nil {
			return err
		}
		session.Caller, err = session.CallerIn(takeOrganization(c))
		if err != nil {
			return err
		}
		c.Set(sessionKey, session)
		c.Set(callerKey, session.Caller)
		return next(c)
	}
}

// takeOrganization returns the organization that a request names in its address or its header, or "". It removes the
// parameter from the address, since it is no part of any handler's query.
func takeOrganization(c echo.Context) string {
	if taken, ok := c.Get(namedKey).(string); ok {
		return taken
	}

	request := c.Request()
	orgID := request.Header.Get(TenantHeader)
	if strings.Contains(request.URL.RawQuery, ui.OrganizationParam) {
		query := c.QueryParams()
		orgID = cmp.Or(query.Get(ui.OrganizationParam), orgID)
		query.Del(ui.OrganizationParam)
		request.URL.RawQuery = query.Encode()
	}
	if orgID != "" {
		c.Set(namedKey, orgID)
	}
	return orgID
}

// NamedOrganization reports whether a request said which organization it is for.
func NamedOrganization(c echo.Context) bool {
	return c.Get(namedKey) != nil
}

func (g Guard) session(c echo.Context) (account.Session, error) {
	return g.SignIns.Resume(c.Request().Context(), g.Cookies.read(c, signInCookie))
}

// Admin is route middleware that rejects a caller who may not change settings, before the body is read.
// The domain checks again; this makes sure that such a caller gets 403, not a validation error.
func Admin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		caller := Caller(c)
		if err := caller.RequireAdmin(); err != nil {
			return err
		}

		// A change reads what it replaces and answers with what it saved, which takes no second scope.
		c.Set(callerKey, caller.WithReadScope())
		return next(c)
	}
}

// Scope is route middleware that rejects a caller without scope before the body is read.
func Scope(scope account.Scope) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := Caller(c).Require(scope); err != nil {
				return err
			}
			return next(c)
		}
	}
}

// Caller returns who is asking. Outside a guarded route that is the zero Caller, who may do nothing.
func Caller(c echo.Context) account.Caller {
	caller, _ := c.Get(callerKey).(account.Caller)
	return caller
}

// HasCaller reports whether a request's key or sign-in has been accepted.
func HasCaller(c echo.Context) bool {
	return c.Get(callerKey) != nil
}

// Session returns a page's session, if it has one.
func Session(c echo.Context) (account.Session, bool) {
	session, ok := c.Get(sessionKey).(account.Session)
	return session, ok
}

// Address returns where a request comes from, past any trusted proxy.
func Address(c echo.Context) netip.Addr {
	address, _ := netip.ParseAddr(c.RealIP()) // the zero Addr is throttled like any other
	return address
}
