package demo

import (
	"time"

	"autopilot/domain/sandbox"
)

// life collects the events of one sandbox, as its client would report them.
type life struct {
	agent
	provider string
	id       string
	at       time.Time // moves forward as the life goes on
	end      time.Time // nothing after this has happened yet
	events   []object
}

// report adds an event at the life's current time, and returns it so that more fields can be set.
func (l *life) report(eventType sandbox.EventType) object {
	event := object{"type": eventType, "provider": l.provider, "sandbox_id": l.id, "at": l.at}
	if !l.at.After(l.end) {
		l.events = append(l.events, event)
	}
	return event
}

func (l *life) wait(d time.Duration) {
	l.at = l.at.Add(d)
}

// finishRun lets the open run go on for about its usual time, and closes it.
func (g *generator) finishRun(l *life, closing sandbox.EventType) {
	spread := 0.4
	if l.run > day {
		spread = 0.15 // keeps a long run over a day
	}
	length := g.around(l.run, spread)
	l.wait(length)

	event := l.report(closing)
	if l.provider == "vercel" {
		busyVCPUs := sandbox.SizeNamed(l.size).VCPUs * (0.1 + 0.3*g.Float64())
		event["active_cpu_ms"] = int64(busyVCPUs * float64(length.Milliseconds()))
	}
}

// The kinds of life follow. Each goes on from a started event.

func (g *generator) runOnce(l *life) {
	g.finishRun(l, sandbox.EventStopped)
}

func (*generator) neverStop(*life) {}

// runWithTimeout leaves some sandboxes for their provider to end.
func (g *generator) runWithTimeout(l *life) {
	l.events[0]["expires_at"] = l.at.Add(30 * time.Minute)
	if g.IntN(6) > 0 {
		g.runOnce(l)
	}
}

// pauseAndResume leaves some sandboxes paused.
func (g *generator) pauseAndResume(l *life) {
	for range 1 + g.IntN(2) {
		g.finishRun(l, sandbox.EventPaused)
		if g.IntN(5) == 0 {
			return
		}
		l.wait(g.around(3*time.Hour, 0.8))
		l.report(sandbox.EventResumed)
	}
	g.runOnce(l)
}

// restart starts some sandboxes again under the same id.
func (g *generator) restart(l *life) {
	g.runOnce(l)
	for g.IntN(3) == 0 {
		l.wait(g.around(time.Hour, 0.8))
		l.report(sandbox.EventStarted)
		g.runOnce(l)
	}
}

// keepExtending moves the timeout before it falls due, and in the end lets it expire.
func (g *generator) keepExtending(l *life) {
	const timeout = 12 * time.Hour
	l.events[0]["expires_at"] = l.at.Add(timeout)
	for range g.around(l.run, 0.15) / timeout {
		l.wait(timeout - time.Hour)
		l.report(sandbox.EventExtended)["expires_at"] = l.at.Add(timeout)
	}
}
