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
}

// installationToken returns the token of a connection's App, and gets a new one if that is about to expire.
func (c *Client) installationToken(ctx context.Context, conn connection.Connection) (connection.Secret, error) {
	if token, found := c.tokens.Get(conn.ID); found && token.ExpiresAt.Sub(c.now()) > tokenMargin {
		return token.Token, nil
	}

	var token installationToken
	create := func(installationID int64) (answer, error) {
		path := fmt.Sprintf("/app/installations/%d/access_tokens", installationID)
		return c.doAsApp(ctx, *conn.App, call{method: http.MethodPost, path: path}, &token)
	}
	a, err := create(conn.App.InstallationID)
	if a.status == http.StatusNotFound {
		// An App that is installed again has a new installation.
		var id int64
		if id, err = c.installationOn(ctx, *conn.App, conn.Owner); err == nil {
			_, err = create(id)
		}
	}
	if err != nil {
		return "", err
	}
	c.tokens.Add(conn.ID, token)
	return token.Token, nil
}

// installationOn returns the id of an App's installation on an account.
func (c *Client) installationOn(ctx context.Context, app connection.App, owner connection.Account) (int64, error) {
	kind := "/users/"
	if owner.Organization {
		kind = "/orgs/"
	}
	var installation struct {
		ID      int64      `json:"id"`
		Account apiAccount `json:"account"`
	}
	if _, err := c.doAsApp(ctx, app, call{path: kind + url.PathEscape(owner.Login) + "/installation"}, &installation); err != nil {
		return 0, err
	}
	if installation.Account.ID != owner.ID {
		return 0, new(installationRemoved) // the name has passed to another account
	}
	return installation.ID, nil
}

// doAsApp is do for a call about an App's installation, which takes the App's own credentials.
func (c *Client) doAsApp(ctx context.Context, app connection.App, call call, result any) (a answer, err error) {
	if call.bearer, err = signJWT(app, c.now()); err != nil {
		return a, err
	}
	a, err = c.do(ctx, call, result)
	switch kindOf(err) {
	case connection.TokenRefused:
		return a, new(appRefused)
	case connection.NotFound:
		return a, new(installationRemoved)
	case connection.MissingPermission:
		return a, new(installationSuspended)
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
