package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// nearlyFull is just under the limit on a request body, which leaves room for the JSON around a value of this size.
const nearlyFull = 8<<20 - 1024

// Each request exceeds a limit by as much as its body can hold. Decoding such a body into maps would take gigabytes.
func TestEveryLimitHoldsInBoundedMemory(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).WithoutRaceDetector().Serve()
	email := server.AddUser(account.Owner)
	key := server.NewKey(email)
	client := server.WithKey(key).WithoutRequestValidation()
	owner := server.SignedIn(email)
	owner.Put(ciPath+"/autopilot/github", `{"secret":"a secret that is long enough"}`).Data()

	bodyLimits := map[string]string{sandboxesAPI + "/events": "8 MiB", ciPath + "/route": "8 MiB", webhookPath(client): "25 MiB"}
	for path, limit := range bodyLimits {
		declared := dial(t, server)
		endless := dial(t, server)
		sendHeaders(declared, path, key, "Content-Length: 1000000000000") // No body follows.
		status, body := readResponse(t, declared)
		require.Equal(t, http.StatusRequestEntityTooLarge, status, path)
		require.Contains(t, body, limit)

		sendHeaders(endless, path, key, "Transfer-Encoding: chunked")
		go func() {
			chunks := httputil.NewChunkedWriter(endless)
			spaces := []byte(strings.Repeat(" ", 64<<10))
			for {
				if _, err := chunks.Write(spaces); err != nil {
					return
				}
			}
		}()
		status, body = readResponse(t, endless)
		require.Equal(t, http.StatusRequestEntityTooLarge, status, path)
		require.Contains(t, body, limit)
	}

	for _, c := range []struct{ path, body, want string }{
		{path: sandboxesAPI + "/events", body: `{"events":[` + repeatToLimit(`{}`) + `]}`, want: "at most 1000"},
		{path: sandboxesAPI + "/route", body: `{"providers":[` + repeatToLimit(`"a"`) + `]}`, want: "at most 100"},
		{path: sandboxesAPI + "/route", body: `{"providers":["` + strings.Repeat("a", nearlyFull) + `"]}`, want: "64 bytes"},
		{path: ciPath + "/route", body: `{"repository":"acme/api","default":"ubuntu-latest","jobs":{` + repeatToLimit(`"#":""`) + `}}`, want: "500"},
	} {
		message := client.Post(c.path, c.body).Refused(http.StatusBadRequest)
		require.Contains(t, message, c.want)
		require.Less(t, len(message), 300)
	}
	require.Contains(t, owner.Put(ciPath+"/autopilot/labels", `{"labels":[`+repeatToLimit(`{}`)+`]}`).Refused(http.StatusBadRequest), "500")
	tooLong := client.Get(sandboxesAPI + "/autopilot/report?from=1971-01-01&to=2999-01-01")
	require.Contains(t, tooLong.Refused(http.StatusBadRequest), "5 years")

	start := func(id, tags string) (receipt struct{ Rejected []struct{ Message string } }) {
		event := `{"type":"started","provider":"modal","at":"2025-03-01T00:00:00Z","sandbox_id":"` + id + `","metadata":{` + tags + `}}`
		client.Post(sandboxesAPI+"/events", `{"events":[`+event+`]}`).Into(&receipt)
		return receipt
	}
	tagsOf := func(id string) map[string]string {
		var history struct {
			Sandboxes []struct{ Tags map[string]string }
		}
		client.Get(sandboxesAPI + "/autopilot/history" + batchPeriod + "&sandbox_id=" + id).Into(&history)
		return history.Sandboxes[0].Tags
	}
	require.Contains(t, start(strings.Repeat("a", nearlyFull), "").Rejected[0].Message, "256 bytes")
	start("many", repeatToLimit(`"#":1`))
	require.Len(t, tagsOf("many"), 20)
	start("long", `"`+strings.Repeat("k", nearlyFull/2)+`":1,"a":"`+strings.Repeat("é", nearlyFull/4)+`"`)
	require.Equal(t, map[string]string{"a": strings.Repeat("é", 128)}, tagsOf("long"))

	require.Less(t, peakMegabytes(t, server), 250)
}

// repeatToLimit repeats item, with commas between, until a body is nearly full. A # in item is replaced by its index.
func repeatToLimit(item string) string {
	var list strings.Builder
	before, after, numbered := strings.Cut(item, "#")
	for i := 0; list.Len() < nearlyFull; i++ {
		list.WriteString("," + before)
		if numbered {
			fmt.Fprint(&list, i, after)
		}
	}
	return list.String()[1:]
}

func peakMegabytes(t *testing.T, server *harness.Server) (megabytes int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(peak, &kib)
	require.NoError(t, err)
	t.Logf("peak memory: %d KiB", kib)
	return kib << 10 / 1e6
}
