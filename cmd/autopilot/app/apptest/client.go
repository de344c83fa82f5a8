package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

// Client calls a server as one caller, and follows no redirect. It fails the test if an API response, or an API request
// that the server accepted, does not conform to the OpenAPI description.
type Client struct {
	Header  http.Header
	t       testing.TB
	baseURL string
	http    *http.Client

	skipRequestValidation bool
}

// NewClient returns an anonymous client of the server at baseURL.
func NewClient(t testing.TB, baseURL string) *Client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)

	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{Header: http.Header{}, t: t, baseURL: baseURL, http: &http.Client{Jar: jar, CheckRedirect: noRedirect}}
}

// With returns the same caller, sending one more header.
func (c *Client) With(name, value string) *Client {
	clone := *c
	clone.Header = c.Header.Clone()
	clone.Header.Set(name, value)
	return &clone
}

// WithoutRequestValidation returns the same caller, free to send requests that the OpenAPI description does not allow.
// It is for tests of untidy input that the server tolerates. Responses are still validated.
func (c *Client) WithoutRequestValidation() *Client {
	clone := *c
	clone.skipRequestValidation = true
	return &clone
}

// For returns the same caller, reporting failures to t, which is usually a subtest.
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

// Get sends a GET request.
func (c *Client) Get(path string) Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post sends a POST request. See Do for the kinds of body.
func (c *Client) Post(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Put sends a PUT request. See Do for the kinds of body.
func (c *Client) Put(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body)
}

// Delete sends a DELETE request.
func (c *Client) Delete(path string) Response {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Do sends a request. A string or a reader is sent as it is, url.Values as a form, and any other body as JSON.
// Like curl -d, it labels every body as a form unless the client has a Content-Type header.
func (c *Client) Do(method, path string, body any) Response {
	c.t.Helper()

	// The body is copied as it is sent, because a reader may be a stream that cannot be read twice.
	var sent lockedBuffer
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.baseURL+path, c.encode(body))
	require.NoError(c.t, err)
	request.Header = c.Header.Clone()
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", formMediaType)
	}
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = io.NopCloser(io.TeeReader(request.Body, &sent))
	}

	received, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer received.Body.Close()
	text, err := io.ReadAll(received.Body)
	require.NoError(c.t, err)

	response := Response{Status: received.StatusCode, Header: received.Header, Body: string(text), t: c.t}
	require.NoError(c.t, validateResponse(request, response), "%s %s answered %s", method, path, text)

	accepted := response.Status >= http.StatusOK && response.Status < http.StatusMultipleChoices
	if accepted && !c.skipRequestValidation {
		err := validateRequest(request, sent.Bytes())
		require.NoError(c.t, err, "the server accepted %s %s, which the OpenAPI description does not allow", method, path)
	}
	return response
}

// lockedBuffer is written by the HTTP transport's goroutine and read by the test's.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) Bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return bytes.Clone(b.buffer.Bytes())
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

// Response is an HTTP response whose body has been read.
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
