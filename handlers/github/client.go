package github

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/ci/connection"
)

const (
	apiVersion = "2022-11-28"
	// defaultTimeout is a little over the 10 seconds after which GitHub gives up on a request itself.
	defaultTimeout  = 15 * time.Second
	maxAnswerBytes  = 16 << 20
	maxRefusalBytes = 4 << 10
	maxCachedTokens = 1000

	// A call that fails at once is tried again at once. Longer waits are left to the task queue.
	maxTries   = 3
	retryPause = 100 * time.Millisecond
)

var nextLink = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next"?`)

// Client calls the REST API of one GitHub. It follows no redirect and takes no address from an answer, so credentials
// go to that API alone.
type Client struct {
	// Timeout limits each call, with the reading of its answer.
	Timeout time.Duration

	apiURL string
	http   *http.Client
	now    domain.Clock
	tokens *lru.Cache[string, installationToken] // by the connection's ID
}

// NewClient returns a Client for an address that ParseAPIURL has returned.
func NewClient(apiURL string, now domain.Clock) *Client {
	tokens, _ := lru.New[string, installationToken](maxCachedTokens) // it fails only for a size below 1
	return &Client{
		Timeout: defaultTimeout,
		apiURL:  apiURL,
		http:    &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		now:     now,
		tokens:  tokens,
	}
}

// APIURL returns the API's address.
func (c *Client) APIURL() string {
	return c.apiURL
}

// call is one request.
type call struct {
	method string // GET if empty
	path   string // below the API's address, and already escaped
	query  url.Values
	bearer connection.Secret // empty for no credentials
	etag   string
	body   any // sent as JSON, unless it is nil
	// changes marks a call that changes a repository. It is not tried again, since one that seems to fail may have acted.
	changes bool
}

// answer is what came back, apart from a successful body.
type answer struct {
	status  int
	header  http.Header
	refusal string // the start of the body, if the status is not a success. It is never shown, since it may repeat the request.
}

func (a answer) succeeded() bool {
	return a.status/100 == 2 || a.status == http.StatusNotModified
}

// nextPage returns the query of the next page, or nil if this is the last.
func (a answer) nextPage() url.Values {
	for _, links := range a.header.Values("Link") {
		if match := nextLink.FindStringSubmatch(links); match != nil {
			if next, err := url.Parse(match[1]); err == nil {
				return next.Query()
			}
		}
	}
	return nil
}

// do makes a call, and decodes a successful answer's JSON into result. Its error is ctx's, or else a *connection.Problem.
// The answer is set for a refusal too.
func (c *Client) do(ctx context.Context, call call, result any) (answer, error) {
	for try := 1; ; try++ {
		a, err := c.send(ctx, call, result)
		if ctx.Err() != nil {
			return a, ctx.Err()
		}
		if err == nil && a.succeeded() {
			return a, nil
		}

		var problem *connection.Problem
		if err != nil {
			problem = unreachable(err)
		} else {
			problem = problemOf(call, a, c.now())
		}
		isWorthRetrying := problem.Kind == connection.Unreachable && problem.RetryAfter == 0 && !errors.Is(err, context.DeadlineExceeded)
		if call.changes || !isWorthRetrying || try == maxTries || !background.Sleep(ctx, time.Duration(try)*retryPause) {
			return a, problem
		}
	}
}

var errUnreadable = errors.New("the answer is not the JSON that was expected")

func (c *Client) send(ctx context.Context, call call, result any) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()

	address := c.apiURL + call.path
	if len(call.query) > 0 {
		address += "?" + call.query.Encode()
	}
	var payload []byte
	if call.body != nil {
		var err error
		if payload, err = json.Marshal(call.body); err != nil {
			return answer{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, call.method, address, bytes.NewReader(payload))
	if err != nil {
		return answer{}, err
	}
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("User-Agent", "AutoPilot")
	request.Header.Set("X-GitHub-Api-Version", apiVersion)
	if call.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+string(call.bearer))
	}
	if call.etag != "" {
		request.Header.Set("If-None-Match", call.etag)
	}

	response, err := c.http.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()

	a := answer{status: response.StatusCode, header: response.Header}
	if !a.succeeded() {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // the status says enough without it
		a.refusal = string(body)
		return a, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil || a.status == http.StatusNotModified || result == nil {
		return a, err
	}
	if err := json.Unmarshal(body, result); err != nil {
		return a, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return a, nil
}

// unreachable words a call that got no usable answer. It quotes nothing of err, which may hold text from the other side.
func unreachable(err error) *connection.Problem {
	problem := &connection.Problem{Kind: connection.Unreachable, Message: "GitHub could not be reached."}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		problem.Message = "GitHub did not answer in time."
	case errors.Is(err, errUnreadable):
		problem.Message = "GitHub's answer could not be read."
		problem.Fix = checkAddress
	case isUntrusted:
		problem.Message = "GitHub's certificate is not trusted."
		problem.Fix = "Add its certificate authority to the server's, or name it in SSL_CERT_FILE."
	}
	return problem
}
