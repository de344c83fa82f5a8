// Package notify sends alerts to Slack and to signed webhooks.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"autopilot/domain/alert"
)

const (
	// timeout is short enough that a first retry comes within 30 seconds, even behind another attempt that hangs.
	timeout          = 10 * time.Second
	maxResponseBytes = 16 << 10
	maxRedirects     = 3
)

// Sender is an alert.Sender over HTTP.
type Sender struct {
	client *http.Client
}

// NewSender returns a Sender. Unless allowPrivate is set, it connects only to public addresses and follows no redirect.
func NewSender(allowPrivate bool) *Sender {
	dialer := &net.Dialer{Timeout: timeout, Control: refusePrivate}
	redirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if allowPrivate {
		dialer.Control = nil
		redirect = followIfStillPost
	}
	// It has no Proxy, since a proxy would connect for us to addresses that the dialer never sees.
	transport := &http.Transport{
		DialContext:            dialer.DialContext,
		TLSHandshakeTimeout:    timeout,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxResponseBytes,
	}
	return &Sender{client: &http.Client{Transport: transport, CheckRedirect: redirect, Timeout: timeout}}
}

// followIfStillPost follows a 307 or 308. Any other redirect drops the body, and its 200 would pass for a delivery.
func followIfStillPost(next *http.Request, earlier []*http.Request) error {
	if next.Method != http.MethodPost || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer") // It would be the destination's URL.
	return nil
}

// Send makes one attempt.
func (s *Sender) Send(ctx context.Context, to alert.Destination, messageID string, content alert.Content) alert.Outcome {
	request, err := newRequest(ctx, to, messageID, content)
	if err != nil {
		return alert.Outcome{Problem: "The message could not be put together.", Permanent: true}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return alert.Outcome{Problem: describeFailure(err)}
	}
	defer response.Body.Close()
	return outcomeOf(to.Kind, response)
}

func newRequest(ctx context.Context, to alert.Destination, messageID string, content alert.Content) (*http.Request, error) {
	encode := webhookBody
	if to.Kind == alert.Slack {
		encode = slackBody
	}
	body, err := encode(content)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}

	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "AutoPilot")
	request.Header.Set("Webhook-Id", messageID)
	if to.Kind == alert.Webhook {
		err = sign(request.Header, to.Secret, messageID, body)
	}
	return request, err
}

func outcomeOf(kind alert.Kind, response *http.Response) alert.Outcome {
	status := response.StatusCode
	outcome := alert.Outcome{HTTPStatus: status}
	if status/100 == 2 {
		return outcome
	}

	answer := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	outcome.Permanent = status == http.StatusGone
	if kind == alert.Slack {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes)) // The status says enough without it.
		answer += slackReason(body)
		outcome.Permanent = isPermanentForSlack(status)
	}
	if status/100 == 3 {
		answer += ", a redirect, which was not followed"
	}
	outcome.Problem = "The receiver answered " + answer + "."
	outcome.RetryAfter = parseRetryAfter(response.Header.Get("Retry-After"), time.Now())
	return outcome
}

// parseRetryAfter reads seconds or a date, and returns 0 for anything else.
func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}

// describeFailure uses none of the error's own text, which has the URL in it.
func describeFailure(err error) string {
	_, isDNS := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errPrivateAddress):
		return "The address is private or local, and the server was not started with --allow-private-destinations."
	case isDNS:
		return "The host's name could not be looked up."
	case isCertificate:
		return "The receiver's TLS certificate is not trusted."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The receiver refused the connection."
	case isNetwork && network.Timeout():
		return "The receiver did not answer in time."
	default:
		return "The connection failed before the receiver answered."
	}
}
