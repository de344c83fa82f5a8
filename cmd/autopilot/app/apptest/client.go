package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

// Client calls a server as one caller. It follows no redirect, and checks every API answer against the OpenAPI description.
type Client struct {
	Header  http.Header
	t       testing.TB
	baseURL string
	http    *http.Client
}

// NewClient returns an anonymous client of the server at baseURL.
func NewClient(t testing.TB, baseURL string) *Client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{Header: http.Header{}, t: t, baseURL: baseURL, http: &http.Client{Jar: jar, CheckRedirect: stay}}
}

// With returns the same caller, sending one more header.
func (c *Client) With(name, value string) *Client {
	clone := *c
	clone.Header = c.Header.Clone()
	clone.Header.Set(name, value)
	return &clone
}

// For returns the same caller, failing t: a subtest's, say.
func (c *Client) For(t testing.TB) *Client {
	clone := *c
	clone.t = t
	return &clone
}

// At returns the same caller, cookie included, calling another server on the same host.
func (c *Client) At(baseURL string) *Client {
	clone := *c
	clone.baseURL = baseURL
	return &clone
}

// SignIn signs the client in, and returns it.
func (c *Client) SignIn(email, password string) *Client {
	c.t.Helper()
	response := c.Post("/login", url.Values{"email": {email}, "password": {password}})
	require.Equal(c.t, http.StatusSeeOther, response.Status, response.Body)
	return c
}

// Get, Post, Put and Delete are Do with that method.

func (c *Client) Get(path string) Response { c.t.Helper(); return c.Do(http.MethodGet, path, nil) }
func (c *Client) Post(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}
func (c *Client) Put(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body)
}
func (c *Client) Delete(path string) Response {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Do sends body: a string or a reader as it is, url.Values as a form, anything else as JSON.
// Like curl -d, it calls them all a form unless told otherwise.
func (c *Client) Do(method, path string, body any) Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.baseURL+path, c.encode(body))
	require.NoError(c.t, err)
	request.Header = c.Header.Clone()
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	answer, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(c.t, err)

	response := Response{Status: answer.StatusCode, Header: answer.Header, Body: string(text), t: c.t}
	require.NoError(c.t, conforms(request, response), "%s %s answered %s", method, path, text)
	return response
}

func (c *Client) encode(body any) io.Reader {
	switch body := body.(type) {
	case nil:
		return nil
	case io.Reader:
		return body
	case string:
		return strings.NewReader(body)
	case url.Values:
		return strings.NewReader(body.Encode())
	default:
		text, err := json.Marshal(body)
		require.NoError(c.t, err)
		return bytes.NewReader(text)
	}
}

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string
	t      testing.TB
}

// Into requires a success, and decodes its data.
func (r Response) Into(data any) {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.Status, r.Body)
	require.NoError(r.t, json.Unmarshal([]byte(r.Body), &struct{ Data any }{data}))
}

// Data requires a success, and returns its data.
func (r Response) Data() (data map[string]any) {
	r.t.Helper()
	r.Into(&data)
	return data
}

// Refused requires an API failure with status, and returns its message.
func (r Response) Refused(status int) string {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, r.Body)
	var failure struct{ Message string }
	require.NoError(r.t, json.Unmarshal([]byte(r.Body), &failure))
	return failure.Message
}

// Page requires status, and parses the HTML.
func (r Response) Page(status int) *goquery.Document {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, r.Body)
	page, err := goquery.NewDocumentFromReader(strings.NewReader(r.Body))
	require.NoError(r.t, err)
	return page
}
