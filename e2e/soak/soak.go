package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const (
	// Most lives are short, to fit many kills in. A few are long, so that background work gets further.
	// Both are under the 2 seconds after which a create is rightly admitted unchecked.
	shortLife = 400 * time.Millisecond
	longLife  = 1500 * time.Millisecond
	// migrationKills come before the database is set up.
	migrationKills = 3
	creators       = 3

	// Alerts come only every few seconds, so now and then a kill waits for one. The wait covers a dead server's lease on a task.
	firstAlertKill = 15
	alertKillEvery = 200
	alertWait      = 30 * time.Second
)

type soak struct {
	installation
	credentials
	random *rand.Rand
	counts *counts

	sandboxes *sandboxes
	ci        *ciRuns
	budgets   *budgets
	creates   *creates
	receiver  *receiver
	streams   []*stream

	// startup is how long the server last took to listen.
	startup time.Duration
}

func newSoak(at installation, seed uint64) *soak {
	var sources uint64
	newRandom := func() *rand.Rand {
		sources++
		return rand.New(rand.NewPCG(seed, sources))
	}
	s := &soak{
		installation: at, random: newRandom(), counts: &counts{byKind: map[kind]int{}},
		sandboxes: newSandboxes(), ci: &ciRuns{}, budgets: &budgets{}, startup: 200 * time.Millisecond,
	}
	s.creates = &creates{sandboxes: s.sandboxes, counts: s.counts, admitted: map[allowance]int{}}
	s.receiver = newReceiver(newRandom(), s.counts)

	add := func(newScript func(*rand.Rand) script, pause time.Duration) {
		s.streams = append(s.streams, &stream{newScript: newScript, pause: pause, random: newRandom(), counts: s.counts})
	}
	// Two streams of a kind share group commits.
	for range 2 {
		add(s.sandboxes.clientScript, 10*time.Millisecond)
		add(s.ci.script, 10*time.Millisecond)
	}
	add(s.sandboxes.feedScript, 10*time.Millisecond)
	add(s.budgets.script, 150*time.Millisecond)
	return s
}

func (s *soak) run(ctx context.Context, goal int, deadline time.Time) error {
	for range migrationKills {
		if err := s.killDuringStartup(ctx); err != nil {
			return err
		}
	}
	if err := s.withServer(ctx, s.setUp); err != nil {
		return err
	}

	for killed := migrationKills; killed < goal && time.Now().Before(deadline); killed++ {
		if killed%100 == 0 {
			log.Printf("%d kills", killed)
		}
		kill := s.killUnderLoad
		switch {
		case killed%alertKillEvery == firstAlertKill:
			kill = s.killDuringAlert
		case s.random.IntN(6) == 0:
			kill = s.killDuringStartup
		}
		if err := kill(ctx); err != nil {
			return err
		}
	}
	s.receiver.calm()
	log.Println("checking")
	return s.withServer(ctx, s.check)
}

// withServer runs use on a server that listens, and then kills it.
func (s *soak) withServer(ctx context.Context, use func(context.Context, *client) error) error {
	p, c, err := s.start(ctx)
	if err != nil {
		return err
	}
	defer c.transport.CloseIdleConnections()
	return errors.Join(use(ctx, c), p.kill())
}

func (s *soak) start(ctx context.Context) (*process, *client, error) {
	began := time.Now()
	p, err := s.serve(ctx, s.receiver.githubURL())
	if err != nil {
		return nil, nil, err
	}
	url, err := p.awaitURL()
	s.startup = time.Since(began)
	return p, &client{credentials: s.credentials, url: url, transport: &http.Transport{MaxIdleConnsPerHost: 16}, counts: s.counts}, err
}

func (s *soak) killDuringStartup(ctx context.Context) error {
	p, err := s.serve(ctx, s.receiver.githubURL())
	if err != nil {
		return err
	}
	time.Sleep(s.upTo(s.startup))
	err = p.kill()
	s.counts.add(kills, 1)
	if len(p.url) == 0 {
		s.counts.add(startupKills, 1)
	}
	return err
}

func (s *soak) killDuringAlert(ctx context.Context) error {
	defer s.counts.add(kills, 1)
	return s.withServer(ctx, func(context.Context, *client) error {
		select {
		case <-s.receiver.awaited:
			s.counts.add(alertKills, 1)
		case <-time.After(alertWait):
		case <-ctx.Done():
		}
		return ctx.Err()
	})
}

func (s *soak) killUnderLoad(ctx context.Context) error {
	p, c, err := s.start(ctx)
	if err != nil {
		return err
	}
	defer c.transport.CloseIdleConnections()

	var workers sync.WaitGroup
	faults := make([]error, len(s.streams)+creators)
	for i := range faults {
		turn := s.creates.turn
		if i < len(s.streams) {
			turn = s.streams[i].turn
		}
		workers.Go(func() {
			for !c.dying.Load() && faults[i] == nil {
				if err := turn(ctx, c); !errors.Is(err, errInDoubt) {
					faults[i] = err
				}
			}
		})
	}

	life := shortLife
	if s.random.IntN(20) == 0 {
		life = longLife
	}
	select {
	case <-time.After(s.upTo(life)):
	case <-s.receiver.killNow:
		s.counts.add(alertKills, 1)
	}
	c.dying.Store(true)
	err = p.kill()
	s.counts.add(kills, 1)
	// The requests are not canceled, so an answer that left the server before it died still counts as one.
	workers.Wait()
	return errors.Join(append(faults, err)...)
}

func (s *soak) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}
