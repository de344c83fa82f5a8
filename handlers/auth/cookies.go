// Package auth finds out who is behind a request, by its API key or its cookie.
package auth

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
)

const (
	signInCookie = "autopilot"
	flashCookie  = "autopilot_notice"
	valueKey     = "value"

	flashSeconds = 60
)

// Cookies carry a sign-in's token, and a flash message for the next page. The sign-in itself lives in the database.
type Cookies struct {
	store     *sessions.CookieStore
	publicTLS bool
	path      string // keeps the cookies from other tools on the same host
	// suffix puts a path into each name. A browser sends first the cookie with the longer path, so one left from an earlier
	// address would otherwise hide the present one.
	suffix string
}

// NewCookies returns cookies signed with secret, for a site reached at public, which may be empty.
func NewCookies(secret string, public *url.URL) *Cookies {
	store := sessions.NewCookieStore([]byte(secret))
	store.MaxAge(int(account.SignInLifetime.Seconds()))
	return &Cookies{
		store:     store,
		publicTLS: public.Scheme == "https",
		path:      cmp.Or(public.Path, "/"),
		suffix:    strings.ReplaceAll(strings.TrimRight(public.Path, "/"), "/", "."),
	}
}

// SignIn gives the browser a sign-in's token.
func (k *Cookies) SignIn(c echo.Context, token string) error {
	return k.write(c, signInCookie, token, k.store.Options.MaxAge)
}

// SignOut removes the browser's token.
func (k *Cookies) SignOut(c echo.Context) error {
	return k.write(c, signInCookie, "", -1)
}

// SetFlash stores a message for the page that follows a redirect.
func (k *Cookies) SetFlash(c echo.Context, message string) error {
	return k.write(c, flashCookie, message, flashSeconds)
}

// PopFlash returns the flash message and removes it.
func (k *Cookies) PopFlash(c echo.Context) (string, error) {
	message := k.read(c, flashCookie)
	if message == "" {
		return "", nil
	}
	return message, k.write(c, flashCookie, "", -1)
}

func (k *Cookies) read(c echo.Context, name string) string {
	session, _ := k.store.New(c.Request(), name+k.suffix) // a forged or stale cookie reads as none
	value, _ := session.Values[valueKey].(string)
	return value
}

func (k *Cookies) write(c echo.Context, name, value string, maxAge int) error {
	session := sessions.NewSession(k.store, name+k.suffix)
	session.Values[valueKey] = value
	session.Options = &sessions.Options{
		Path:     k.path,
		MaxAge:   maxAge,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   k.publicTLS || c.Scheme() == "https",
	}
	return session.Save(c.Request(), c.Response())
}
