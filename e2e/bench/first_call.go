package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	firstCallTargetMS = 50
	restarts          = 3
	// pastCacheAge is long enough for the server's copies of the key, the settings and the prices to go stale.
	pastCacheAge = 3500 * time.Millisecond
)

// restart kills the server, and starts another on database.
func (s *server) restart(ctx context.Context, database string) error {
	if err := s.stop(); err != nil {
		return err
	}
	return s.serve(ctx, database)
}

func (s *server) timeRoute(ctx context.Context, body string) (time.Duration, error) {
	began := time.Now()
	err := s.call(ctx, http.MethodPost, "/route", []byte(body), io.Discard)
	return time.Since(began), err
}

func (b *bench) measureRestart(ctx context.Context) error {
	return b.measureFirstCall(ctx, "The first routing call after a restart", func() error {
		return b.large.call(ctx, http.MethodPost, "/route", []byte(routeBody), io.Discard)
	})
}

// measureBudgetedRestart needs the budgets of measureBudgetedRouting.
func (b *bench) measureBudgetedRestart(ctx context.Context) error {
	const body = `{"providers":["modal","daytona","vercel"],"size_class":"md","metadata":{"customer":"customer-1"}}`
	return b.measureFirstCall(ctx, "The first routing call after a restart, under 10,000 budgets", func() error {
		var answer struct {
			ReservationID string `json:"reservation_id"`
		}
		if err := b.large.fetch(ctx, http.MethodPost, "/route", []byte(body), &answer); err != nil || answer.ReservationID != "" {
			return err
		}
		return errors.New("the call was not checked against the budgets")
	})
}

// measureFirstCall reports the slowest of a few restarts. It also reports how long the server took to listen, since work
// that is moved there is not gone.
func (b *bench) measureFirstCall(ctx context.Context, measure string, route func() error) error {
	var start, call time.Duration
	for range restarts {
		began := time.Now()
		if err := b.large.restart(ctx, b.large.database); err != nil {
			return err
		}
		listening := time.Now()
		if err := route(); err != nil {
			return err
		}
		start, call = max(start, listening.Sub(began)), max(call, time.Since(listening))
	}
	b.results.under(measure, call.Seconds()*1000, firstCallTargetMS, "ms")
	b.results.note("That restart, until the server listens", millis(start))
	return nil
}

// measureHungRouting hangs the database of a server that has been idle since it started, so that every copy is stale.
func (b *bench) measureHungRouting(ctx context.Context) error {
	database, err := b.hangable(ctx)
	if err != nil {
		return err
	}
	if err := b.large.restart(ctx, database.target); err != nil {
		return err
	}
	stranger := *b.large
	stranger.key, err = b.large.command(ctx, "", "key", "create", "--email", ownerEmail, "--org", "Bench", "--scopes", "sandbox:route")
	if err != nil {
		return err
	}

	var first, novel, unseen, onset time.Duration
	err = database.whileHung(func() (err error) {
		time.Sleep(pastCacheAge)
		if first, err = b.large.timeRoute(ctx, routeBody); err != nil {
			return err
		}
		if novel, err = b.large.timeRoute(ctx, `{"providers":["vercel","daytona"],"vcpus":3,"memory_mib":3072}`); err != nil {
			return err
		}
		// Only the database can vouch for this key. SQLite still reads, and without PostgreSQL the answer is 503.
		unseen, err = stranger.timeRoute(ctx, routeBody)
		if err != nil && b.Postgres != "" && strings.Contains(err.Error(), "503 Service Unavailable") {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	b.results.under("The first routing call with the database hung", first.Seconds()*1000, firstCallTargetMS, "ms")
	b.results.under("The same for a new size and a new reroute", novel.Seconds()*1000, firstCallTargetMS, "ms")
	b.results.under("The same for a key that the server has not seen", unseen.Seconds()*1000, firstCallTargetMS, "ms")

	time.Sleep(pastCacheAge)
	err = database.whileHung(func() (err error) {
		onset, err = b.large.timeRoute(ctx, routeBody)
		return err
	})
	b.results.under("A call to an idle server at the instant that the database hangs", onset.Seconds()*1000, firstCallTargetMS, "ms")
	return errors.Join(err, b.large.restart(ctx, b.large.database))
}
