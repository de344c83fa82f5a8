package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const memoryTargetMB = 250

// measureMemory comes last, since the peak covers the server's whole life.
func (b *bench) measureMemory(ctx context.Context) error {
	var exported lineCounter
	var both errgroup.Group
	start := time.Now()
	both.Go(func() error {
		defer func() { log.Printf("the export took %s", millis(time.Since(start))) }()
		return b.large.call(ctx, http.MethodGet, "/autopilot/export.csv"+b.month().query(), nil, &exported)
	})
	both.Go(func() error {
		defer func() { log.Printf("the what-if took %s", millis(time.Since(start))) }()
		return b.large.call(ctx, http.MethodPost, "/autopilot/simulate"+b.month().query(), []byte(routeBody), io.Discard)
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if rows := int(exported) - 1; rows != b.Sandboxes {
		return fmt.Errorf("the export has %d rows, not %d", rows, b.Sandboxes)
	}
	peak, err := b.large.peakMemory()
	if err == nil {
		b.results.under("Peak memory, with a full export and a what-if", float64(peak)/1e6, memoryTargetMB, "MB")
	}
	return err
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
