package handlers_test

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/handlers/api"
	"autopilot/static"
)

const stallSecret = "a secret for the webhook"

// begin sends a request's head, which promises a form of some length.
func begin(t *testing.T, server *apptest.Server, target string, length int, headers string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n%s\r\n",
		target, length, headers)
	require.NoError(t, err)
	return conn
}

// fillWithStalls opens requests that never send their last byte, until the server has had to hang up on one.
func fillWithStalls(t *testing.T, server *apptest.Server, target string, atLeast, bodyBytes int) {
	t.Helper()
	var hungUp atomic.Bool
	body := make([]byte, bodyBytes)
	for opened := 0; !hungUp.Load(); opened++ {
		require.Less(t, opened, atLeast+100, "the server keeps every stalled request")
		conn := begin(t, server, target, bodyBytes+1, "")
		_, _ = conn.Write(body) // The server may hang up first.
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			hungUp.Store(true)
		}()
		if opened >= atLeast {
			time.Sleep(200 * time.Millisecond)
		}
	}
}

func TestStalledRequestsWithNoCredentialsShutNobodyOut(t *testing.T) {
	server := apptest.New(t)
	owner := server.SignedIn(account.Owner)
	owner.Put(api.TenantPath+"/ci/autopilot/github", map[string]string{"secret": stallSecret}).Data()
	webhook := api.WebhookPath + "/github/" + server.Caller(apptest.Org, account.Owner).Org.ID

	// The delivery is large, so that it needs bytes as well as a slot.
	delivery := `{"zen":"` + strings.Repeat("z", 6<<20) + `"}`
	signature := hmac.New(sha256.New, []byte(stallSecret))
	signature.Write([]byte(delivery))
	github := server.Anonymous().WithoutRequestValidation().
		With("X-GitHub-Event", "ping").With("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))

	for name, stall := range map[string]struct {
		target              string
		requests, bodyBytes int
	}{
		"sign-ins":                    {target: "POST /login", requests: 256},
		"large sign-ins":              {target: "POST /login", requests: 1, bodyBytes: 7 << 20},
		"forms with no sign-in":       {target: "POST /logout", requests: 256},
		"large forms with no sign-in": {target: "POST /logout", requests: 1, bodyBytes: 7 << 20},
		"files, with a body to come":  {target: "GET " + static.URL("app.css"), requests: 256},
		"token exchanges":             {target: "POST " + api.WorkflowTokenPath, requests: 512},
		"deliveries":                  {target: "POST " + webhook, requests: 4096},
		"large deliveries":            {target: "POST " + webhook, requests: 3, bodyBytes: 24 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			fillWithStalls(t, server, stall.target, stall.requests, stall.bodyBytes)

			owner.For(t).Get("/autopilot/budgets").Page(http.StatusOK)
			owner.For(t).Put(api.TenantPath+"/sandboxes/autopilot/settings", `{"enabled":true}`+strings.Repeat(" ", 2<<20)).Data()
			apptest.NewClient(t, server.URL).SignIn(apptest.Email(apptest.Org, account.Owner), apptest.Password)
			github.For(t).Post(webhook, delivery).Data()
			server.Anonymous().For(t).Post(api.WorkflowTokenPath, `{"token":1}`).Refused(http.StatusBadRequest)
		})
	}
}

func TestASlowRequestWithAKeyIsNotEvicted(t *testing.T) {
	server := apptest.New(t)
	headers := "Expect: 100-continue\r\nX-API-Key: " + server.Key().Header.Get("X-API-Key") + "\r\n"
	const body = `{"providers":["modal"],"size_class":"md"}`
	requireStatus := func(conn net.Conn, want int) {
		t.Helper()
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, want, response.StatusCode)
	}

	slow := make([]net.Conn, 256)
	for i := range slow {
		slow[i] = begin(t, server, "POST "+api.TenantPath+"/sandboxes/autopilot/simulate", len(body), headers)
		requireStatus(slow[i], http.StatusContinue)
	}
	requireStatus(begin(t, server, "POST /logout", 0, ""), http.StatusServiceUnavailable)

	_, err := io.WriteString(slow[0], body)
	require.NoError(t, err)
	requireStatus(slow[0], http.StatusOK)
}
