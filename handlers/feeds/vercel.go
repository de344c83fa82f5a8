package feeds

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/hex"
	"net/http"
	"time"

	"autopilot/domain"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
)

// Vercel documents few of the keys in its payloads. The others are those of its REST API, with their likely variants.
var (
	vercelTypes = map[string]sandbox.EventType{
		"sandbox.session.started":  sandbox.EventStarted,
		"sandbox.session.expiring": sandbox.EventExtended,
		"sandbox.session.stopped":  sandbox.EventStopped,
	}
	vercelSize         = sizeFields{vcpus: []string{"vcpus"}, memoryMiB: []string{"memory", "memoryMb"}, mibPerVCPU: 2048}
	vercelDurationKeys = []string{"duration", "durationMs", "sessionDuration", "sessionDurationMs"}
)

type vercel struct{}

func (vercel) verify(secret string, header http.Header, body []byte, _ time.Time) error {
	signature := domain.Normalize(header.Get("X-Vercel-Signature"))
	if signature == "" {
		return errNoSignature
	}

	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write(body)
	if !hmac.Equal([]byte(signature), []byte(hex.EncodeToString(mac.Sum(nil)))) {
		return errWrongSignature
	}
	return nil
}

// events makes each session a run of the sandbox's name, which is the id that Vercel's SDK gives to clients.
// It prefers the session's own times to the delivery's, because those are the same in a duplicate.
func (vercel) events(envelope object) []sandbox.Event {
	eventType, matters := vercelTypes[domain.Normalize(envelope.requiredText("type"))]
	if !matters {
		return nil
	}

	payload := envelope.object("payload")
	subject := payload.object("sandbox")
	session := payload.object("session")
	event := sandbox.Event{Key: sandbox.Key{Provider: string(feed.Vercel), ID: subject.requiredText("name")}, Type: eventType}
	if event.ID == "" {
		return nil
	}

	envelope.require("createdAt")
	sentAt := envelope.time("createdAt")
	if eventType == sandbox.EventExtended {
		event.At = sentAt
		event.ExpiresAt = subject.time("expiresAt")
		return ifTimed(event)
	}

	event.SessionID = session.text("id")
	event.Tags = subject.tags("tags")
	vercelSize.read(session, &event)
	if eventType == sandbox.EventStopped {
		return vercelStop(session, event, sentAt)
	}

	event.At = cmp.Or(session.time("startedAt"), sentAt)
	event.ExpiresAt = subject.time("expiresAt")
	if timeout, _ := session.duration("timeout"); event.ExpiresAt.IsZero() && timeout > 0 {
		event.ExpiresAt = event.At.Add(timeout)
	}
	return ifTimed(event)
}

// vercelStop returns the run that a stop reports. Its duration stands in for a start or an end that the session does not state.
func vercelStop(session object, closing sandbox.Event, sentAt time.Time) []sandbox.Event {
	if activeCPU, ok := session.duration("activeCpuDurationMs"); ok {
		closing.ActiveCPU = &activeCPU
	}

	startedAt := session.time("startedAt")
	stoppedAt := session.time("stoppedAt")
	length, hasLength := session.duration(vercelDurationKeys...)
	if startedAt.IsZero() && !hasLength {
		session.problem("startedAt", "is missing, and so is a duration, so this run is metered only if its start is delivered too")
	}
	if stoppedAt.IsZero() && !startedAt.IsZero() && length > 0 {
		stoppedAt = startedAt.Add(length)
	}

	closing.At = cmp.Or(stoppedAt, sentAt)
	if startedAt.IsZero() {
		startedAt = closing.At.Add(-length)
	}
	return wholeRun(startedAt, closing)
}
