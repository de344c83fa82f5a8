package e2e

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/db/sandboxstore"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/e2e/harness"
)

const (
	sandboxesPerBatch = 20
	eventsPerBatch    = 2 * sandboxesPerBatch
	batchPeriod       = "?from=2025-01-01&to=2025-12-31"
	// tenMinutesAtMD is what each sandbox of a numbered batch costs on Daytona.
	tenMinutesAtMD pricing.Money = 27_600_000
)

var firstBatchAt = time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)

// numberedBatch returns the same events for the same number, so that sending it again shows whether it was stored.
func numberedBatch(number int) (events []any) {
	for i := range sandboxesPerBatch {
		id := fmt.Sprintf("sb-%d-%d", number, i)
		at := firstBatchAt.Add(time.Duration(number*7+i) * time.Minute)
		// Some pairs span two batches, so that a tag of one stored sandbox comes to be shared.
		tags := map[string]any{"run": id, "customer": i % 5, "pair": (number*sandboxesPerBatch + i + 1) / 2}
		events = append(events,
			map[string]any{"type": "started", "provider": "daytona", "sandbox_id": id, "at": at, "size_class": "md", "metadata": tags},
			map[string]any{"type": "stopped", "provider": "daytona", "sandbox_id": id, "at": at.Add(10 * time.Minute)})
	}
	return events
}

func batchOf(events []any) map[string]any {
	return map[string]any{"events": events}
}

// sendEvents posts a batch and returns how many of its events were accepted.
func sendEvents(client *apptest.Client, events []any) int {
	var receipt struct{ Accepted int }
	client.Post(sandboxesAPI+"/events", batchOf(events)).Into(&receipt)
	return receipt.Accepted
}

// postResult is the response to a POST. Its status is 0 if no response arrived.
type postResult struct {
	status int
	header http.Header
	body   []byte
}

// tryPost never fails the test, so it can be used from any goroutine and against a server that may be killed.
func tryPost(ctx context.Context, url, key string, body any) postResult {
	text, _ := json.Marshal(body) // The tests send only text, numbers and times.
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(text))
	request.Header.Set("X-API-Key", key)
	request.Close = true // An idle connection would delay the server's shutdown.

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return postResult{}
	}
	defer response.Body.Close()

	text, err = io.ReadAll(response.Body)
	if err != nil {
		return postResult{}
	}
	return postResult{status: response.StatusCode, header: response.Header, body: text}
}

func (r postResult) into(t *testing.T, data any) {
	t.Helper()
	require.Equal(t, http.StatusOK, r.status, string(r.body))
	require.NoError(t, json.Unmarshal(r.body, &struct{ Data any }{data}))
}

// loadGenerator sends numbered batches and records the response status of each.
type loadGenerator struct {
	t   *testing.T
	key string

	mu       sync.Mutex
	statuses []int // indexed by batch number; 0 until a response arrives
}

func newLoadGenerator(t *testing.T, installation *harness.Installation) *loadGenerator {
	return &loadGenerator{t: t, key: installation.NewKey(installation.AddUser(account.Owner))}
}

// start keeps several senders busy until stop, which waits for their last responses.
func (l *loadGenerator) start(server *harness.Server) (stop func()) {
	running, cancel := context.WithCancel(l.t.Context())
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			for running.Err() == nil {
				if l.send(server) != http.StatusOK {
					time.Sleep(20 * time.Millisecond)
				}
			}
		})
	}
	return func() {
		cancel()
		senders.Wait()
	}
}

func (l *loadGenerator) send(server *harness.Server) (status int) {
	l.mu.Lock()
	number := len(l.statuses)
	l.statuses = append(l.statuses, 0)
	l.mu.Unlock()

	status = tryPost(l.t.Context(), server.URL+sandboxesAPI+"/events", l.key, batchOf(numberedBatch(number))).status

	l.mu.Lock()
	defer l.mu.Unlock()
	l.statuses[number] = status
	return status
}

// withStatus returns the numbers of the batches that got the given status.
func (l *loadGenerator) withStatus(status int) (numbers []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for number, got := range l.statuses {
		if got == status {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// waitFor returns once the given number of further batches have got the status.
func (l *loadGenerator) waitFor(more, status int) {
	l.t.Helper()
	goal := len(l.withStatus(status)) + more
	reached := func() bool { return len(l.withStatus(status)) >= goal }
	require.Eventually(l.t, reached, time.Minute, time.Millisecond, "waiting for status %d", status)
}

// requireDurable checks that every acknowledged batch is stored and that no batch is partly stored. It then resends the
// missing batches, and checks that each sandbox counts once in the rows, the rollups and the report.
func (l *loadGenerator) requireDurable(server *harness.Server, database string, acknowledged []int) {
	l.t.Helper()
	client := server.WithKey(l.key)
	stopped := stoppedPerBatch(l.t, client)
	for _, number := range acknowledged {
		require.Equal(l.t, sandboxesPerBatch, stopped[number], "batch %d was acknowledged", number)
	}
	for number := range l.statuses {
		require.Contains(l.t, []int{0, sandboxesPerBatch}, stopped[number], "batch %d", number)
		if stopped[number] == 0 {
			require.Equal(l.t, eventsPerBatch, sendEvents(client, numberedBatch(number)), "batch %d", number)
		}
	}
	require.Zero(l.t, sendEvents(client, numberedBatch(acknowledged[0])))
	requireBatches(l.t, client, database, len(l.statuses))
}

// stoppedPerBatch counts the export's stopped sandboxes by the number of their batch.
func stoppedPerBatch(t *testing.T, client *apptest.Client) map[int]int {
	t.Helper()
	export := client.Get(sandboxesAPI + "/autopilot/export.csv" + batchPeriod + "&state=stopped")
	require.Equal(t, http.StatusOK, export.Status, export.Body)
	rows, err := csv.NewReader(strings.NewReader(export.Body)).ReadAll()
	require.NoError(t, err)
	counts := map[int]int{}
	for _, row := range rows[1:] {
		var number int
		_, err := fmt.Sscanf(row[1], "sb-%d-", &number)
		require.NoError(t, err)
		counts[number]++
	}
	return counts
}

type sandboxTotals struct {
	Sandboxes, Routed int64
	Cost              pricing.Money `json:"estimated_cost_usd"`
	Saved             pricing.Money `json:"saved_usd"`
}

func totalsOf(client *apptest.Client, query string) sandboxTotals {
	var report struct{ Totals sandboxTotals }
	client.Get(sandboxesAPI + "/autopilot/report" + query).Into(&report)
	return report.Totals
}

// requireBatches checks that the rows, the rollups and the report all add up to the given number of batches.
func requireBatches(t *testing.T, client *apptest.Client, database string, batches int) {
	t.Helper()
	count := int64(batches * sandboxesPerBatch)
	want := sandboxTotals{Sandboxes: count, Cost: pricing.Money(count) * tenMinutesAtMD}
	scanned, err := sandboxstore.New(dbtest.Open(t, database)).Verify(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, sandboxTotals{Sandboxes: scanned.Sandboxes, Cost: scanned.Cost})
	require.Equal(t, want, totalsOf(client, batchPeriod))
}
