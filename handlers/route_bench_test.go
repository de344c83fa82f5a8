package handlers_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

// discardedResponse keeps only the status, so that the benchmark counts the server's allocations alone.
type discardedResponse struct {
	header http.Header
	status int
}

func (r *discardedResponse) Header() http.Header            { return r.header }
func (r *discardedResponse) WriteHeader(status int)         { r.status = status }
func (r *discardedResponse) Write(data []byte) (int, error) { return len(data), nil }

type rewindableBody struct{ bytes.Reader }

func (*rewindableBody) Close() error { return nil }

// BenchmarkSandboxRoute measures all that a routing call does above net/http.
func BenchmarkSandboxRoute(b *testing.B) {
	server := apptest.New(b)
	server.SignedIn(account.Owner).Put("/api/v1/tenant/sandboxes/autopilot/settings", `{"enabled":true}`).Data()
	key, err := server.Accounts.Keys.Create(b.Context(), server.Caller(apptest.Org, account.Owner),
		account.NewKey{Name: "bench", Scopes: []string{string(account.ScopeSandboxRoute)}})
	require.NoError(b, err)

	text := []byte(`{"providers":["modal","daytona","vercel"],"size_class":"md"}`)
	head := fmt.Appendf(nil, "POST /api/v1/tenant/sandboxes/route HTTP/1.1\r\nHost: localhost\r\nX-API-Key: %s\r\nContent-Length: %d\r\n\r\n", key, len(text))
	request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(head)))
	require.NoError(b, err)
	response := &discardedResponse{header: http.Header{}}
	var body rewindableBody

	b.ReportAllocs()
	for b.Loop() {
		body.Reset(text)
		request.Body = &body
		clear(response.header)
		server.Echo.ServeHTTP(response, request)
	}
	require.Equal(b, http.StatusOK, response.status)
}
