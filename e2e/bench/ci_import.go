package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const importMemoryTargetMB = 250

const (
	ciPath         = tenantPath + "/ci"
	connectionPath = ciPath + "/autopilot/github/connection"

	// Each CI routing call stores a decision, so a faster rate would bury the imported jobs.
	ciRouteInterval = 40 * time.Millisecond
	// progressInterval is as often as the Setup page asks.
	progressInterval = 2 * time.Second
	logInterval      = 30 * time.Second
)

// ciBench measures an import from GitHub, and the CI pages over what it imported.
type ciBench struct {
	*bench
	server    *server
	lastRunID atomic.Int64
	idleP99   time.Duration
}

func (b *ciBench) steps() []step {
	return []step{
		{name: "building and starting the server and the stand-in for GitHub", run: b.start},
		{name: "routing CI jobs on an idle server", run: b.measureIdleRouting},
		{name: "importing, and routing meanwhile", run: b.measureImport},
		{name: "loading the CI pages", run: b.measurePages},
	}
}

func (b *ciBench) start(ctx context.Context) error {
	if _, err := os.Stat(b.Keep); err == nil {
		return fmt.Errorf("%s exists; give --keep a new file", b.Keep)
	}
	binary, err := b.build(ctx)
	if err != nil {
		return err
	}
	apiURL, err := b.startGitHub(ctx)
	if err != nil {
		return err
	}

	database := filepath.Join(b.folder, "ci.db")
	if b.Keep != "" {
		database = b.Keep
		log.Printf("keeping %s, whose owner signs in as %s with %q", database, ownerEmail, ownerPassword)
	}
	b.server, err = b.install(ctx, binary, database, "--github-api-url", apiURL)
	if err != nil {
		return err
	}
	return b.server.send(ctx, b.server.owner, http.MethodPut, ciPath+"/autopilot/providers", []byte(`{"provider":"ubicloud","connected":true}`), io.Discard)
}

// route asks for a repository that is not imported, so that the calls before and during the import do the same work.
func (b *ciBench) route(ctx context.Context, _ int) error {
	body := fmt.Appendf(nil, `{"repository":"%s/routed","workflow_path":"ci.yml","default":"ubuntu-latest","run_id":%d}`, gitHubOwner, b.lastRunID.Add(1))
	return b.server.send(ctx, b.server.client, http.MethodPost, ciPath+"/route", body, io.Discard)
}

func (b *ciBench) measureIdleRouting(ctx context.Context) error {
	if err := b.route(ctx, 0); err != nil {
		return err
	}
	latencies, err := callAtFixedRate(ctx, b.Traffic, ciRouteInterval, b.route)
	b.idleP99 = p99Of(latencies)
	return err
}

type importProgress struct {
	State, Message   string
	RepositoriesDone int `json:"repositories_done"`
	Jobs             int
}

func (b *ciBench) importProgress(ctx context.Context) (importProgress, error) {
	var body bytes.Buffer
	if err := b.server.send(ctx, b.server.client, http.MethodGet, connectionPath, nil, &body); err != nil {
		return importProgress{}, err
	}
	var answer struct {
		Data struct{ Import importProgress }
	}
	err := json.Unmarshal(body.Bytes(), &answer)
	return answer.Data.Import, err
}

func (b *ciBench) measureImport(ctx context.Context) error {
	var wanted int
	for _, repository := range b.sampleRepositories() {
		wanted += repository.jobs
	}

	began := time.Now()
	connect := fmt.Appendf(nil, `{"owner":%q,"token":%q}`, gitHubOwner, gitHubToken)
	if err := b.server.send(ctx, b.server.owner, http.MethodPut, connectionPath, connect, io.Discard); err != nil {
		return err
	}
	imported, latencies, err := b.routeUntilImported(ctx)
	if err != nil {
		return err
	}
	took := time.Since(began)
	if imported != wanted {
		return fmt.Errorf("%d jobs were imported, not %d", imported, wanted)
	}

	b.results.note(english.Sprintf("Import of %d jobs", imported), fmt.Sprintf("%v, or %s", took.Round(time.Second), perSecond(float64(imported)/took.Seconds())))
	p99 := p99Of(latencies)
	log.Printf("of %d routing calls, the median took %s and the slowest %s", len(latencies), millis(latencies[len(latencies)/2]), millis(slices.Max(latencies)))
	b.results.slowdown("CI routing p99 during the import", p99, b.idleP99, 2)
	return b.measurePeakMemory("Peak memory of the import")
}

func (b *ciBench) routeUntilImported(ctx context.Context) (jobs int, latencies []time.Duration, err error) {
	logged := time.Now()
	for {
		more, err := callAtFixedRate(ctx, progressInterval, ciRouteInterval, b.route)
		if err != nil {
			return 0, nil, err
		}
		latencies = append(latencies, more...)

		progress, err := b.importProgress(ctx)
		switch {
		case err != nil || progress.State == "done":
			return progress.Jobs, latencies, err
		case progress.State == "failed":
			return 0, nil, fmt.Errorf("the import failed: %s", progress.Message)
		case time.Since(logged) > logInterval:
			logged = time.Now()
			log.Print(english.Sprintf("%s: %d jobs, and %d repositories done", progress.State, progress.Jobs, progress.RepositoriesDone))
		}
	}
}

func (b *ciBench) measurePeakMemory(measure string) error {
	peak, err := b.server.peakMemory()
	if err == nil {
		b.results.under(measure, float64(peak)/1e6, importMemoryTargetMB, "MB")
	}
	return err
}
