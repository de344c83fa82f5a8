package main

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
)

const (
	organization  = "Soak"
	ownerEmail    = "owner@example.com"
	ownerPassword = "the soak's own password"
)

// setUp is done once, with no kill. Its settings are checked by being relied on in every later life.
func (s *soak) setUp(ctx context.Context, c *client) (err error) {
	if _, err := s.output(ctx, ownerPassword, "user", "add", "--email", ownerEmail, "--org", organization, "--role", "owner"); err != nil {
		return err
	}
	s.key, err = s.output(ctx, "", "key", "create", "--email", ownerEmail, "--org", organization, "--scopes", "sandbox:route,ci:route,focus:read")
	if err != nil {
		return err
	}
	if s.cookies, err = cookiejar.New(nil); err != nil {
		return err
	}
	c.credentials = s.credentials

	form := url.Values{"email": {ownerEmail}, "password": {ownerPassword}}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if err := c.send(ctx, http.MethodPost, "/login", header, s.cookies, []byte(form.Encode()), nil); err != nil {
		return err
	}

	for _, setUp := range []func(context.Context, *client) error{s.receiver.setUp, s.sandboxes.setUp, s.ci.setUp, s.creates.setUp} {
		if err := setUp(ctx, c); err != nil {
			return err
		}
	}
	return s.sandboxes.startNow(ctx, c, "watched", object{"metadata": object{watchedKey: watchedValue}})
}
