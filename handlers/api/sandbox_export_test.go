package api_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/domain/pricing"
)

func sumOf(t require.TestingT, rows []map[string]string, column string) (sum pricing.Money) {
	for _, row := range rows {
		var amount pricing.Money
		if row[column] != "" {
			require.NoError(t, amount.UnmarshalJSON([]byte(row[column])))
		}
		sum += amount
	}
	return sum
}

func TestTheExportsSumEqualsTheTile(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "20"))
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true})
		decision := m.route("vercel", "daytona").ID
		random := rand.New(rand.NewPCG(1, 1))
		var events []fields
		for i := range 1100 { // more than the export reads at once
			provider := []string{"daytona", "vercel", "beam", "mystery"}[random.IntN(4)]
			at := ago(time.Duration(random.Int64N(int64(72 * time.Hour))))
			tags := fields{"run": i, []string{"customer", "agent"}[random.IntN(2)]: random.IntN(5)}
			events = append(events, started(provider, fmt.Sprint(i), at).with("metadata", tags, "decision_id", decision))
			if random.IntN(4) > 0 {
				events = append(events, stopped(provider, fmt.Sprint(i), at.Add(time.Duration(random.Int64N(int64(time.Hour))))))
			}
		}
		for batch := range slices.Chunk(events, 1000) {
			m.record(batch...)
		}
		require.Len(t, m.export(""), 1100)

		filters := rapid.SampledFrom([]string{"", "provider=daytona", "state=running", "routed=true", "tag_key=customer&tag_value=3", "from=2026-11-19T07:41:00Z"})
		rapid.Check(t, func(t *rapid.T) {
			query := filters.Draw(t, "filter") + "&" + filters.Draw(t, "and")
			totals := m.report(query).Totals
			rows := m.export(query)
			require.Len(t, rows, totals.Sandboxes)
			require.Equal(t, totals.Cost, sumOf(t, rows, "estimated_cost_usd"))
			require.Equal(t, totals.Saved, sumOf(t, rows, "saved_usd"))
			key := rapid.SampledFrom([]string{"customer", "run", "nobody"}).Draw(t, "key")
			require.Equal(t, totals.Cost, sumOf(t, m.export(query+"&group_by="+key), "estimated_cost_usd"))
		})
	})
}

func TestTheExportKeepsTextAsTextAndNumbersAsNumbers(t *testing.T) {
	m := newTeam(t)
	// Namespace is the cheaper for ten minutes, but bills a whole minute for a second.
	m.configure(fields{"enabled": true})
	decision := m.route("modal", "namespace")
	require.Equal(t, "namespace", decision.Provider)
	m.record(ran("namespace", "@id", time.Second, "decision_id", decision.ID, "metadata", fields{"=key": "=1+1", "note": "é, \"a\"\n<b>"})...)

	rows := m.export("")
	require.Equal(t, []map[string]string{{
		"provider": "namespace", "sandbox_id": "'@id", "started_at": "2026-11-20T11:59:59Z", "stopped_at": "2026-11-20T12:00:00Z", "state": "stopped",
		"size_class": "md", "vcpus": "2", "memory_mib": "4096", "default_size": "false", "run_seconds": "1", "capped": "false",
		"estimated_cost_usd": "0.003", "routed_from": "modal", "baseline_cost_usd": "0.0000661", "saved_usd": "-0.0029339",
		"tags": `{"=key":"=1+1","note":"é, \"a\"\n<b>"}`,
		"run":  "1", "period_cost_usd": "0.003", "period_saved_usd": "-0.0029339", "period_run_seconds": "1", "gpu": "", "gpu_count": "0",
		"active_cpu_ms": "", "expires_at": "", "ended_by_admin": "false", "uncapped_cost_usd": "", "unpriced_reason": "",
	}}, rows)
	for name := range m.history("")[0] {
		require.Contains(t, rows[0], name)
	}

	require.Equal(t, []map[string]string{
		{
			"key": "'=key", "value": "'=1+1", "sandboxes": "1", "run_seconds": "1", "estimated_cost_usd": "0.003",
			"runs": "1", "carried_in": "0", "unpriced": "0", "carried_in_unpriced": "0",
		},
		{
			"key": "", "value": "(untagged)", "sandboxes": "0", "run_seconds": "0", "estimated_cost_usd": "0",
			"runs": "0", "carried_in": "0", "unpriced": "0", "carried_in_unpriced": "0",
		},
	}, m.export("group_by=%3Dkey"))
	for i, value := range []string{"+1", "-1", " =1", "\t1"} {
		m.record(started("daytona", fmt.Sprint(i), noon).with("metadata", fields{fmt.Sprint(i): value}))
		require.Equal(t, "'"+value, m.export(fmt.Sprint("group_by=", i))[0]["value"])
	}
}

func TestTheExportsKeepTheirOriginalColumnsFirst(t *testing.T) {
	m := newTeam(t)
	for query, want := range map[string]string{
		"": "provider,sandbox_id,started_at,stopped_at,state,size_class,vcpus,memory_mib,default_size,run_seconds,capped," +
			"estimated_cost_usd,routed_from,baseline_cost_usd,tags,saved_usd,",
		"?group_by=customer": "key,value,sandboxes,run_seconds,estimated_cost_usd,",
	} {
		require.Regexp(t, "^\uFEFF"+want, m.key.Get(exportPath+query).Body)
	}
}

func TestTheExportDescribesEachRun(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(
			started("vercel", "busy", ago(4*time.Hour)), paused("vercel", "busy", ago(3*time.Hour)),
			resumed("vercel", "busy", ago(time.Hour)), stopped("vercel", "busy", noon).with("active_cpu_ms", 1_800_000),
			started("daytona", "gpu", ago(time.Hour)).with("gpu", "tpu9:2", "expires_at", noon.Add(time.Hour)),
			started("daytona", "forgotten", ago(30*time.Hour)),
		)
		require.Subset(t, m.export("sandbox_id=busy&state=stopped")[0],
			map[string]string{"run": "2", "active_cpu_ms": "1800000", "estimated_cost_usd": "0.1488"})
		require.Subset(t, m.export("sandbox_id=gpu")[0], map[string]string{
			"gpu": "TPU9", "gpu_count": "2", "expires_at": "2026-11-20T13:00:00Z", "unpriced_reason": "unknown_gpu",
			"estimated_cost_usd": "", "period_cost_usd": "",
		})
		require.Subset(t, m.export("sandbox_id=forgotten&basis=accrued&from=2026-11-20")[0], map[string]string{
			"capped": "true", "estimated_cost_usd": "3.9744", "uncapped_cost_usd": "4.968",
			"period_cost_usd": "0.9936", "period_run_seconds": "21600",
		})
	})
}

// stalledDownload is a client that reads nothing until resume is closed.
type stalledDownload struct {
	*httptest.ResponseRecorder
	begin  func()
	resume <-chan struct{}
}

func (d stalledDownload) Write(data []byte) (int, error) {
	d.begin()
	<-d.resume
	return d.ResponseRecorder.Write(data)
}

func TestStalledDownloadsHoldUpNoReport(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(ran("daytona", "a", time.Hour, "metadata", fields{"customer": "acme"})...)
		temporary := t.TempDir()
		t.Setenv("TMPDIR", temporary)

		for _, query := range []string{"", "?group_by=customer"} {
			var begun, ended sync.WaitGroup
			resume := make(chan struct{})
			downloads := make([]stalledDownload, 8) // as many as are let in
			for i := range downloads {
				begun.Add(1)
				downloads[i] = stalledDownload{httptest.NewRecorder(), sync.OnceFunc(begun.Done), resume}
				request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, exportPath+query, nil)
				request.Header = m.key.Header.Clone()
				ended.Go(func() { m.Echo.ServeHTTP(downloads[i], request) })
			}
			begun.Wait()
			require.Equal(t, 1, m.report("").Totals.Sandboxes)

			close(resume)
			ended.Wait()
			for _, download := range downloads {
				require.Equal(t, 1, strings.Count(download.Body.String(), "acme"), download.Body)
				require.Contains(t, download.Body.String(), ",0.1656,")
			}
		}
		left, err := os.ReadDir(temporary)
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestAnExportIsNamedAfterItsPeriodAndCustomer(t *testing.T) {
	m := newTeam(t)
	const period = "_2026-11-01_to_2026-11-30.csv"
	customer := func(name string) string { return "tag_key=customer&tag_value=" + url.QueryEscape(name) }
	for query, want := range map[string]string{
		"":                                  "sandboxes",
		"tz=Asia/Tokyo":                     "sandboxes",
		"group_by=customer&provider=Modal":  "sandboxes_modal_by-customer",
		customer("Acme, Inc."):              "sandboxes_customer-Acme-Inc",
		customer("Müller 砂場"):               "sandboxes_customer-Müller-砂場",
		customer("../a\";\r\nb=\u202e.exe"): "sandboxes_customer-a-b-exe",
		customer(strings.Repeat("x", 256)):  "sandboxes_customer-" + strings.Repeat("x", 61),
	} {
		response := m.key.Get(exportPath + "?from=2026-11-01&to=2026-11-30&" + query)
		kind, params, err := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
		require.NoError(t, err, query)
		require.Equal(t, "attachment", kind)
		require.Equal(t, map[string]string{"filename": want + period}, params)
	}
}
