package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

const (
	tenantPath    = "/api/v1/tenant"
	sandboxesPath = tenantPath + "/sandboxes"
	ciPath        = tenantPath + "/ci"
	budgetsPath   = tenantPath + "/budgets"
)

var (
	// errInDoubt is a request that may or may not have taken effect. Any other error is a fault of the server.
	errInDoubt  = errors.New("the request was not acknowledged")
	errNotFound = errors.New("not found")
)

type object = map[string]any

// credentials outlast the server's lives.
type credentials struct {
	key     string
	cookies http.CookieJar // of the signed-in owner
}

// client calls one life of the server.
type client struct {
	credentials
	url       string
	transport *http.Transport
	counts    *counts
	// dying is set just before the kill. No request starts after that, since the port may soon be another program's.
	dying atomic.Bool
}

// withKey and asOwner send a body as JSON, and decode the answer's data unless data is nil.
func (c *client) withKey(ctx context.Context, method, path string, body, data any) error {
	return c.send(ctx, method, path, http.Header{"X-Api-Key": {c.key}}, nil, encode(body), data)
}

func (c *client) asOwner(ctx context.Context, method, path string, body, data any) error {
	return c.send(ctx, method, path, http.Header{}, c.cookies, encode(body), data)
}

func (c *client) deliver(ctx context.Context, path string, signature http.Header, body []byte) error {
	return c.send(ctx, http.MethodPost, path, signature, nil, body, nil)
}

func encode(body any) []byte {
	if body == nil {
		return nil
	}
	text, _ := json.Marshal(body) // The soak sends only text, numbers and times.
	return text
}

func (c *client) send(ctx context.Context, method, path string, header http.Header, jar http.CookieJar, body []byte, data any) error {
	if c.dying.Load() {
		return errInDoubt
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header

	var answer []byte
	response, err := (&http.Client{Transport: c.transport, Jar: jar}).Do(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(response.Body)
	}
	switch {
	case err != nil && c.dying.Load():
		c.counts.add(unanswered, 1)
		return errInDoubt
	case err != nil:
		return err
	case response.StatusCode == http.StatusServiceUnavailable, response.StatusCode == http.StatusTooManyRequests:
		c.counts.add(busy, 1)
		return errInDoubt
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s %s: %w: %s", method, path, errNotFound, answer)
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	case data == nil:
		return nil
	}
	return json.Unmarshal(answer, &struct{ Data any }{data})
}
