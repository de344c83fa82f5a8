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

	"autopilot/views/overview"
)

const (
	memoryTargetMB = 200
	overviewPages  = 3
)

func (b *bench) measureMemory(ctx context.Context) error {
	return b.measureMemoryOf(ctx, b.large, "Peak memory, with three Overview pages, an export and a what-if")
}

// measureMemoryOf loads the pages again and again for as long as the export and the what-if take.
func (b *bench) measureMemoryOf(ctx context.Context, s *server, measure string) error {
	if err := s.resetPeakMemory(); err != nil {
		return err
	}

	var pages []load
	for range overviewPages {
		pages = append(pages, repeat(func(ctx context.Context) error {
			return s.send(ctx, s.owner, http.MethodGet, overview.Path+"?"+overview.WholeParam+"=true", nil, io.Discard)
		}))
	}
	if err := during(ctx, pages, func() error { return b.exportAndSimulate(ctx, s) }); err != nil {
		return err
	}

	peak, err := s.peakMemory()
	if err == nil {
		b.results.under(measure, float64(peak)/1e6, memoryTargetMB, "MB")
	}
	return err
}

func (b *bench) exportAndSimulate(ctx context.Context, s *server) error {
	var exported lineCounter
	var both errgroup.Group
	start := time.Now()
	both.Go(func() error {
		defer func() { log.Printf("the export took %s", millis(time.Since(start))) }()
		return s.call(ctx, http.MethodGet, exportPath+b.month().query(), nil, &exported)
	})
	both.Go(func() error {
		defer func() { log.Printf("the what-if took %s", millis(time.Since(start))) }()
		return s.call(ctx, http.MethodPost, "/autopilot/simulate"+b.month().query(), []byte(routeBody), io.Discard)
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if rows := int(exported) - 1; rows != b.Sandboxes {
		return fmt.Errorf("the export has %d rows, not %d", rows, b.Sandboxes)
	}
	return nil
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
