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

// numberedBatch is the same events for the same number, so that sending it again shows whether it was stored.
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

func accepted(client *apptest.Client, events []any) int {
	var receipt struct{ Accepted int }
	client.Post(sandboxesAPI+"/events", batchOf(events)).Into(&receipt)
	return receipt.Accepted
}

// answer is what came of a post. Its status is 0 if nothing did.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// post is for goroutines, and for servers that may die: it fails no test.
func post(ctx context.Context, url, key string, body any) answer {
	text, _ := json.Marshal(body) // the tests send only text, numbers and times
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(text))
	request.Header.Set("X-API-Key", key)
	request.Close = true // a spare open connection would hold up the server's stop
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err != nil {
		return answer{}
	}
	return answer{response.StatusCode, response.Header, text}
}

func (a answer) into(t *testing.T, data any) {
	t.Helper()
	require.Equal(t, http.StatusOK, a.status, string(a.body))
	require.NoError(t, json.Unmarshal(a.body, &struct{ Data any }{data}))
}

// load sends numbered batches, and remembers how each was answered.
type load struct {
	t   *testing.T
	key string

	mu       sync.Mutex
	statuses []int // by number; 0 until there is an answer
}

func newLoad(t *testing.T, installation *harness.Installation) *load {
	return &load{t: t, key: installation.NewKey(installation.AddUser(account.Owner))}
}

// start keeps several senders busy until stop, which waits for their last answers.
func (l *load) start(server *harness.Server) (stop func()) {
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

func (l *load) send(server *harness.Server) (status int) {
	l.mu.Lock()
	number := len(l.statuses)
	l.statuses = append(l.statuses, 0)
	l.mu.Unlock()
	status = post(l.t.Context(), server.URL+sandboxesAPI+"/events", l.key, batchOf(numberedBatch(number))).status
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statuses[number] = status
	return status
}

// answered returns the numbers of the batches that have had a status.
func (l *load) answered(status int) (numbers []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for number, got := range l.statuses {
		if got == status {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// await returns once so many more batches have had a status.
func (l *load) await(more, status int) {
	l.t.Helper()
	goal := len(l.answered(status)) + more
	require.Eventually(l.t, func() bool { return len(l.answered(status)) >= goal }, time.Minute, time.Millisecond, "waiting for status %d", status)
}

// requireKept shows that the acknowledged batches are stored, that no other is stored in part,
// and that once all are sent again each sandbox counts once: in the rows, the kept sums and the report.
func (l *load) requireKept(server *harness.Server, database string, acknowledged []int) {
	l.t.Helper()
	client := server.WithKey(l.key)
	stopped := stoppedPerBatch(l.t, client)
	for _, number := range acknowledged {
		require.Equal(l.t, sandboxesPerBatch, stopped[number], "batch %d was acknowledged", number)
	}
	for number := range l.statuses {
		require.Contains(l.t, []int{0, sandboxesPerBatch}, stopped[number], "batch %d", number)
		if stopped[number] == 0 {
			require.Equal(l.t, eventsPerBatch, accepted(client, numberedBatch(number)), "batch %d", number)
		}
	}
	require.Zero(l.t, accepted(client, numberedBatch(acknowledged[0])))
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

// requireBatches shows that a scan of the rows, the kept sums and the report all come to so many batches.
func requireBatches(t *testing.T, client *apptest.Client, database string, batches int) {
	t.Helper()
	count := int64(batches * sandboxesPerBatch)
	want := sandboxTotals{Sandboxes: count, Cost: pricing.Money(count) * tenMinutesAtMD}
	scanned, err := sandboxstore.New(dbtest.Open(t, database)).Verify(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, sandboxTotals{Sandboxes: scanned.Sandboxes, Cost: scanned.Cost})
	require.Equal(t, want, totalsOf(client, batchPeriod))
}
