package feeds

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
)

const (
	// e2bEndTolerance is how long after the end of its execution an event's own time is still taken for that end.
	e2bEndTolerance = 3 * time.Second
	// e2bPublishDelay is the longest that an event is taken to follow what it reports.
	e2bPublishDelay = time.Minute
)

var (
	e2bTypes = map[string]sandbox.EventType{
		"sandbox.lifecycle.created": sandbox.EventStarted,
		"sandbox.lifecycle.resumed": sandbox.EventResumed,
		"sandbox.lifecycle.updated": sandbox.EventExtended,
		"sandbox.lifecycle.paused":  sandbox.EventPaused,
		"sandbox.lifecycle.killed":  sandbox.EventStopped,
	}
	e2bSize = sizeFields{vcpus: []string{"vcpu_count"}, memoryMiB: []string{"memory_mb"}}

	toRawStdBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")
)

type e2b struct{}

// verify checks a plain SHA-256 of the secret and the body, which is what E2B sends in place of an HMAC.
// Its documentation has shown both base64 alphabets.
func (e2b) verify(secret string, header http.Header, body []byte, _ time.Time) error {
	signature := header.Get("E2b-Signature")
	if signature == "" {
		return errNoSignature
	}

	hash := sha256.New()
	hash.Write([]byte(secret))
	hash.Write(body)
	expected := base64.RawStdEncoding.EncodeToString(hash.Sum(nil))
	if subtle.ConstantTimeCompare([]byte(toRawStdBase64.Replace(signature)), []byte(expected)) != 1 {
		return errWrongSignature
	}
	return nil
}

func (e2b) events(payload object) []sandbox.Event {
	eventType, matters := e2bTypes[domain.Normalize(payload.requiredText("type"))]
	if !matters {
		return nil
	}
	data := payload.object("event_data")
	if eventType == sandbox.EventExtended && !data.has("set_timeout") {
		return nil
	}

	payload.require("timestamp")
	event := sandbox.Event{
		Key:  sandbox.Key{Provider: string(feed.E2B), ID: payload.requiredText("sandbox_id")},
		Type: eventType,
		At:   payload.time("timestamp"),
	}
	if event.ID == "" {
		return nil
	}
	if eventType == sandbox.EventExtended {
		event.ExpiresAt = data.time("set_timeout")
		return ifTimed(event)
	}

	event.SessionID = payload.text("sandbox_execution_id")
	event.Tags = data.tags("sandbox_metadata")
	if eventType.Opens() {
		return ifTimed(event)
	}
	return e2bExecution(data.object("execution"), event)
}

// e2bExecution returns the run that a pause or a kill reports. Only those two state its size and its start.
func e2bExecution(execution object, closing sandbox.Event) []sandbox.Event {
	e2bSize.read(execution, &closing)
	startedAt := execution.time("started_at")
	length, hasLength := execution.duration("execution_time")
	if startedAt.IsZero() || !hasLength {
		return wholeRun(startedAt, closing)
	}
	if length == 0 {
		return ifTimed(closing) // nothing was running
	}

	tolerance := e2bEndTolerance
	if closing.SessionID == "" {
		// Without an id, a creation that was published after the execution's end would pass for the start of another run.
		tolerance = e2bPublishDelay
	}

	// An event can be published late, and the kill of a paused sandbox comes long after its last execution. Neither wait was billed.
	endedAt := startedAt.Add(length)
	if closing.At.IsZero() || closing.At.Sub(endedAt) > tolerance {
		closing.At = endedAt
	}
	return wholeRun(startedAt, closing)
}
