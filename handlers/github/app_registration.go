package github

import (
	"context"
	"net/http"
	"net/url"
	"regexp"

	"autopilot/domain/ci/connection"
)

// codePattern keeps what a browser brings from changing the path that it is put in.
var codePattern = regexp.MustCompile(`^[\w-]{1,255}$`)

var unknownCode = connection.Problem{Kind: connection.NotFound, Message: "GitHub does not know the code."}

// ConvertManifest needs no credentials, since the code is one.
func (c *Client) ConvertManifest(ctx context.Context, code connection.Secret) (connection.App, error) {
	if !codePattern.MatchString(string(code)) {
		return connection.App{}, new(unknownCode)
	}

	var created struct {
		ID            int64             `json:"id"`
		Slug          string            `json:"slug"`
		HTMLURL       string            `json:"html_url"`
		Owner         apiAccount        `json:"owner"`
		PEM           connection.Secret `json:"pem"`
		WebhookSecret connection.Secret `json:"webhook_secret"`
	}
	a, err := c.do(ctx, call{method: http.MethodPost, path: "/app-manifests/" + url.PathEscape(string(code)) + "/conversions"}, &created)
	switch {
	case a.status == http.StatusUnprocessableEntity:
		return connection.App{}, new(unknownCode)
	case err != nil:
		return connection.App{}, err
	case parsePrivateKey(created.PEM) == nil:
		return connection.App{}, unreachable(errUnreadable)
	}

	return connection.App{
		AppInfo:       connection.AppInfo{ID: created.ID, Slug: created.Slug, HTMLURL: created.HTMLURL, Owner: created.Owner.toAccount()},
		PrivateKey:    created.PEM,
		WebhookSecret: created.WebhookSecret,
	}, nil
}

// FindInstallation signs its call with the App's key.
func (c *Client) FindInstallation(ctx context.Context, app connection.App) (installation connection.Installation, found bool, err error) {
	installation, err = c.installationOn(ctx, app, app.Owner)
	if connection.KindOf(err) == connection.InstallationRemoved {
		return installation, false, nil
	}
	return installation, err == nil, err
}
