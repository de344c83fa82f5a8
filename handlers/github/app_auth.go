package github

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"autopilot/domain/ci/connection"
)

const (
	// GitHub takes a JWT that lasts 10 minutes at most. Each end leaves a minute for clocks that differ.
	jwtBackdating = time.Minute
	jwtLifetime   = 9 * time.Minute
	// tokenMargin is how long before its expiry an installation's token is renewed.
	tokenMargin = 5 * time.Minute
)

var (
	appRefused = connection.Problem{
		Kind:    connection.AppRefused,
		Message: "GitHub refuses the App's key. The App or its key was deleted, or this server's clock is wrong.",
		Fix:     "Check the clock, or create a new App.",
	}
	appDenied = connection.Problem{
		Kind:    connection.AppDenied,
		Message: "GitHub denies the App access.",
		Fix:     "If the account has an IP allow list, add this server's address to it. Otherwise check its policies for Apps, and any proxy.",
	}
	installationRemoved = connection.Problem{
		Kind:    connection.InstallationRemoved,
		Message: "The App is not installed on the account.",
		Fix:     "Install it from its page on GitHub.",
	}
	installationSuspended = connection.Problem{
		Kind:    connection.InstallationSuspended,
		Message: "The App's installation is suspended.",
		Fix:     "Unsuspend it under GitHub Apps in the account's settings.",
	}
)

type installationToken struct {
	Token     connection.Secret `json:"token"`
	ExpiresAt time.Time         `json:"expires_at"`

	installationID int64
}

// installationToken returns the token of a connection's App, and gets a new one if that is about to expire.
func (c *Client) installationToken(ctx context.Context, conn connection.Connection) (installationToken, error) {
	if token, found := c.tokens.Get(conn.ID); found && token.ExpiresAt.Sub(c.now()) > tokenMargin {
		return token, nil
	}

	var token installationToken
	create := func(installationID int64) (answer, error) {
		token.installationID = installationID
		path := fmt.Sprintf("/app/installations/%d/access_tokens", installationID)
		return c.doAsApp(ctx, *conn.App, call{method: http.MethodPost, path: path}, &token)
	}
	a, err := create(conn.App.InstallationID)
	if a.status == http.StatusNotFound {
		// An App that is installed again has a new installation.
		var installation connection.Installation
		if installation, err = c.installationOn(ctx, *conn.App, conn.Owner); err == nil {
			_, err = create(installation.ID)
		}
	}
	if err != nil {
		return installationToken{}, err
	}
	c.tokens.Add(conn.ID, token)
	return token, nil
}

// installationOn returns an App's installation on an account. It goes by the account's id, since its name can change hands.
// A private App can have no other installation, so one page is enough.
func (c *Client) installationOn(ctx context.Context, app connection.App, owner connection.Account) (connection.Installation, error) {
	var installations []struct {
		ID      int64      `json:"id"`
		Account apiAccount `json:"account"`
	}
	list := call{path: "/app/installations", query: url.Values{"per_page": {strconv.Itoa(pageSize)}}}
	if _, err := c.doAsApp(ctx, app, list, &installations); err != nil {
		return connection.Installation{}, err
	}
	for _, installation := range installations {
		if account := installation.Account.toAccount(); account.ID == owner.ID {
			return connection.Installation{ID: installation.ID, Login: account.Login}, nil
		}
	}
	return connection.Installation{}, new(installationRemoved)
}

// doAsApp is do for a call about an App's installation, which takes the App's own credentials.
func (c *Client) doAsApp(ctx context.Context, app connection.App, call call, result any) (a answer, err error) {
	if call.bearer, err = signJWT(app, c.now()); err != nil {
		return a, err
	}
	a, err = c.do(ctx, call, result)
	switch connection.KindOf(err) {
	case connection.TokenRefused:
		return a, new(appRefused)
	case connection.NotFound:
		return a, new(installationRemoved)
	case connection.MissingPermission:
		return a, new(appDenied)
	default:
		return a, err
	}
}

func signJWT(app connection.App, now time.Time) (connection.Secret, error) {
	key := parsePrivateKey(app.PrivateKey)
	if key == nil {
		return "", new(appRefused)
	}

	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss":"%d","iat":%d,"exp":%d}`, app.ID, now.Add(-jwtBackdating).Unix(), now.Add(jwtLifetime).Unix())
	signed := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	if err != nil {
		return "", new(appRefused)
	}
	return connection.Secret(signed + "." + encode(signature)), nil
}

// parsePrivateKey returns nil for anything but an RSA key in PEM.
func parsePrivateKey(text connection.Secret) *rsa.PrivateKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // nil on failure
	key, _ := parsed.(*rsa.PrivateKey)
	return key
}
