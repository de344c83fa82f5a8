package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestAnUploadThatIsTooLargeOrCutShortImportsNothing(t *testing.T) {
	t.Parallel()
	const billsAPI = "/api/v1/tenant/bills"
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	signIn := apptest.NewClient(t, server.URL).Post("/login", url.Values{"email": {email}, "password": {apptest.Password}})
	cookie, _, _ := strings.Cut(signIn.Header.Get("Set-Cookie"), ";")

	// send promises a body of some length, sends a whole small bill, and hangs up.
	send := func(path string, length int) int {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nContent-Length: %d\r\n\r\n%s",
			path, cookie, length, "provider,month,amount_usd\ne2b,2026-11,5\n")
		require.NoError(t, err)
		require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	require.Equal(t, http.StatusRequestEntityTooLarge, send(billsAPI, 256<<20+1))
	require.Equal(t, http.StatusRequestEntityTooLarge, send("/autopilot/billing/bills", 257<<20))
	require.Equal(t, http.StatusServiceUnavailable, send(billsAPI, 256<<20))
	require.Empty(t, server.SignedIn(email).Get(billsAPI).Data()["bills"])
}
