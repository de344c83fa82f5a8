package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// This test is not parallel, because its requests must all arrive before the first of them times out.
func TestEventOverloadReturns503WhileRoutingWorks(t *testing.T) {
	database := dbtest.SQLitePath(t)
	server := harness.InstallOn(t, database).Serve()
	key := server.NewKey(server.AddUser(account.Owner))
	client := server.WithKey(key)
	stop := numberedBatch(0)[1:2]

	for message, flood := range map[string]struct{ requests, events int }{
		"too many requests of this kind": {requests: 540, events: 1},
		"faster than they can be stored": {requests: 36, events: 1000},
	} {
		responses := make(chan postResult, flood.requests)
		// While this transaction is open the server can store nothing.
		require.NoError(t, dbtest.Open(t, database).Write(t.Context(), func(db.Tx) error {
			for range flood.requests {
				go func() {
					responses <- tryPost(t.Context(), server.URL+sandboxesAPI+"/events", key, batchOf(slices.Repeat(stop, flood.events)))
				}()
			}
			rejected := <-responses
			require.Equal(t, http.StatusServiceUnavailable, rejected.status)
			require.Contains(t, string(rejected.body), message)
			require.NotEmpty(t, rejected.header.Get("Retry-After"))
			require.Len(t, routeMD(client, "modal", "daytona").Order, 2)
			client.Get("/readyz").Data()
			return nil
		}))
		for range flood.requests - 1 {
			require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, (<-responses).status)
		}
		require.Zero(t, sendEvents(client, stop), "the requests that waited were stored")
	}
}

func TestAStalledClientIsDisconnected(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve("--request-timeout", "2s")
	key := server.NewKey(server.AddUser(account.Owner))

	inHeaders := dial(t, server)
	inBody := dial(t, server)
	fmt.Fprint(inHeaders, "GET /healthz HTTP/1.1\r\n")
	sendHeaders(inBody, sandboxesAPI+"/events", key, "Content-Length: 100")

	status, _ := readResponse(t, inBody)
	require.Equal(t, http.StatusServiceUnavailable, status, "a client drops its events on a 4xx")
	_, err := io.ReadAll(inHeaders)
	require.NoError(t, err, "the server hangs up")
}

func TestADownloadMayOutlastTheRequestTimeout(t *testing.T) {
	t.Parallel()
	const (
		sandboxes = 3000
		timeout   = 3 * time.Second
	)

	// Under the race detector, loading this much data could itself outlast a request timeout.
	loader := harness.Install(t).WithoutRaceDetector().Serve()
	key := loader.NewKey(loader.AddUser(account.Owner))

	// The export is about 15 MB, which is more than the connection's buffers hold.
	tags := map[string]string{}
	for i := range 20 {
		tags[fmt.Sprint(i)] = strings.Repeat("v", 250)
	}
	var starts []any
	for i := range sandboxes {
		starts = append(starts, map[string]any{
			"type": "started", "provider": "modal", "sandbox_id": fmt.Sprint(i), "at": firstBatchAt, "metadata": tags,
		})
	}
	for batch := range slices.Chunk(starts, 500) {
		sendEvents(loader.WithKey(key), batch)
	}

	conn := dial(t, loader.Serve("--request-timeout", timeout.String()))
	path := sandboxesAPI + "/autopilot/export.csv" + batchPeriod
	fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nX-API-Key: %s\r\n\r\n", path, conn.RemoteAddr(), key)
	time.Sleep(timeout + time.Second)
	status, body := readResponse(t, conn)
	require.Equal(t, http.StatusOK, status)
	require.Equal(t, 1+sandboxes, strings.Count(body, "\n"))
}

// dial opens a raw connection, for requests that http.Client would not send.
func dial(t *testing.T, server *harness.Server) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func sendHeaders(conn net.Conn, path, key, framing string) {
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nX-API-Key: %s\r\n%s\r\n\r\n", path, conn.RemoteAddr(), key, framing)
}

func readResponse(t *testing.T, conn net.Conn) (status int, body string) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
