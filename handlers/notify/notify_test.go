package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/alert"
)

func TestOnlyHostsOnTheInternetArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255
			:: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:a00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, isPublic(netip.MustParseAddr(address)), address)
		}
	}
}

func send(t *testing.T, allowPrivate bool, kind alert.Kind, receive http.HandlerFunc) alert.Outcome {
	receiver := httptest.NewServer(receive)
	defer receiver.Close()
	to := alert.Destination{Kind: kind, URL: receiver.URL + "/token", Secret: "whsec_" + strings.Repeat("a", 32)}
	outcome := NewSender(allowPrivate).Send(t.Context(), to, "msg_1", alert.Content{Type: alert.Test})
	require.NotContains(t, outcome.Problem, "/token")
	return outcome
}

func TestAReceiverOnLoopbackIsRefusedByDefault(t *testing.T) {
	outcome := send(t, false, alert.Webhook, func(http.ResponseWriter, *http.Request) { t.Error("it was reached") })
	require.Contains(t, outcome.Problem, "--allow-private-destinations")
}

func TestWhichAnswersEndTheRetries(t *testing.T) {
	for _, c := range []struct {
		kind      alert.Kind
		status    int
		permanent bool
	}{
		{alert.Webhook, 410, true}, {alert.Webhook, 404, false}, {alert.Webhook, 500, false},
		{alert.Slack, 404, true}, {alert.Slack, 403, true}, {alert.Slack, 429, false},
	} {
		outcome := send(t, true, c.kind, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, "no such path as /token")
		})
		assert.Equal(t, c.permanent, outcome.Permanent, c)
		assert.Equal(t, 7*time.Second, outcome.RetryAfter)
	}
}

func TestARedirectThatDropsTheBodyIsNoDelivery(t *testing.T) {
	for status, followed := range map[int]bool{http.StatusFound: false, http.StatusTemporaryRedirect: true} {
		var arrived atomic.Bool
		outcome := send(t, true, alert.Webhook, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" {
				http.Redirect(w, r, "/moved", status)
				return
			}
			assert.Empty(t, r.Referer())
			arrived.Store(true)
		})
		assert.Equal(t, followed, arrived.Load())
		assert.Equal(t, followed, outcome.Problem == "")
	}
}

func TestATagStaysTextInSlack(t *testing.T) {
	for text, want := range map[string]string{
		"<!channel> & <@U1>":       "&lt;!channel&gt; &amp; &lt;@·U1&gt;",
		"@here #general":           "@·here #·general",
		"https://evil.example/a":   "https:·//evil.·example/a",
		"[a](b)\nnext":             "[a]·(b) next",
		"Spent $5.20 at 09:30. So": "Spent $5.20 at 09:30. So",
	} {
		assert.Equal(t, want, strings.ReplaceAll(slackText(text), "\u200b", "·"))
	}
}
