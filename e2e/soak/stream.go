package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// step is one request, which is safe to send again.
type step struct {
	kind   kind
	weight int // how many of its kind it holds
	// send may look at tried and acknowledged, which still tell of the earlier attempts.
	send func(ctx context.Context, c *client) error

	tried, acknowledged bool
}

// script is the requests about one subject, such as a CI run. Each is sent only once the one before it is acknowledged.
type script []*step

// acknowledged returns how many steps are.
func (s script) acknowledged() (n int) {
	for n < len(s) && s[n].acknowledged {
		n++
	}
	return n
}

// inEffect returns how many steps must have taken effect, and how many may have.
func (s script) inEffect() (least, most int) {
	least = s.acknowledged()
	if least < len(s) && s[least].tried {
		return least, least + 1
	}
	return least, least
}

// stream plays one script after another, as one client would.
//
// Every other script is resent: it is taken up again after a kill, and its last step may come again later. The rest are dropped
// at their first unanswered request. Nothing that follows can then make up for a lost step, before the checks have looked for it.
type stream struct {
	newScript func(random *rand.Rand) script
	pause     time.Duration // the longest between two requests
	random    *rand.Rand
	counts    *counts

	resent, dropped []script
}

// turn plays a script, and returns errInDoubt if it is cut short.
func (s *stream) turn(ctx context.Context, c *client) error {
	if len(s.resent) > 0 {
		if last := s.resent[len(s.resent)-1]; last.acknowledged() < len(last) {
			return s.play(ctx, c, last)
		}
		if s.random.IntN(4) == 0 {
			old := s.resent[s.random.IntN(len(s.resent))]
			return s.attempt(ctx, c, old[len(old)-1])
		}
	}

	next := s.newScript(s.random)
	if len(s.resent) > len(s.dropped) {
		s.dropped = append(s.dropped, next)
	} else {
		s.resent = append(s.resent, next)
	}
	return s.play(ctx, c, next)
}

func (s *stream) play(ctx context.Context, c *client, steps script) error {
	for _, next := range steps[steps.acknowledged():] {
		time.Sleep(time.Duration(s.random.Int64N(int64(s.pause))))
		if err := s.attempt(ctx, c, next); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) attempt(ctx context.Context, c *client, next *step) error {
	if c.dying.Load() {
		return errInDoubt
	}
	err := next.send(ctx, c)
	if err == nil {
		switch {
		case next.acknowledged:
			s.counts.add(repeats, 1)
		case next.tried:
			s.counts.add(retries, 1)
			fallthrough
		default:
			s.counts.add(next.kind, next.weight)
		}
		next.acknowledged = true
	}
	next.tried = true
	return err
}

// finish sends every step that is not acknowledged, and no other. It counts nothing, since the kills are over.
func (s *stream) finish(ctx context.Context, c *client) error {
	for _, steps := range append(s.dropped, s.resent...) {
		for _, next := range steps[steps.acknowledged():] {
			err := next.send(ctx, c)
			for next.tried = true; errors.Is(err, errInDoubt); err = next.send(ctx, c) {
				time.Sleep(100 * time.Millisecond)
			}
			if err != nil {
				return err
			}
			next.acknowledged = true
		}
	}
	return nil
}
