package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	maxSandboxIDBytes = 256
	maxDetailBytes    = 500
	maxClockLead      = time.Hour
)

var earliestEvent = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

type eventType string

const (
	started eventType = "started"
	stopped eventType = "stopped"
	failed  eventType = "failed"
)

var eventTypes = []eventType{started, stopped, failed}

// FailureClass is why a create failed.
type FailureClass string

// FailureClasses lists every class. The last is for failures that name none.
var FailureClasses = []FailureClass{"quota", "capacity", "auth", "timeout", "other"}

// Failure is a create that failed.
type Failure struct {
	Provider   string
	At         time.Time
	DecisionID string
	Class      FailureClass
	Detail     string
}

// event is a report that has been read. Its type says which of the last fields it has.
type event struct {
	Key
	kind       eventType
	at         time.Time
	decisionID string
	sandbox    Sandbox
	failure    Failure
	dropped    domain.FieldErrors
}

// eventFields leaves every field unread, so that a bad one spoils no other.
type eventFields struct {
	Type         json.RawMessage `json:"type"`
	Provider     json.RawMessage `json:"provider"`
	SandboxID    json.RawMessage `json:"sandbox_id"`
	At           json.RawMessage `json:"at"`
	DecisionID   json.RawMessage `json:"decision_id"`
	SizeClass    json.RawMessage `json:"size_class"`
	VCPUs        json.RawMessage `json:"vcpus"`
	MemoryMiB    json.RawMessage `json:"memory_mib"`
	Metadata     json.RawMessage `json:"metadata"`
	RequestedAt  json.RawMessage `json:"create_requested_at"`
	ExpiresAt    json.RawMessage `json:"expires_at"`
	FailureClass json.RawMessage `json:"failure_class"`
	Detail       json.RawMessage `json:"detail"`
}

// parseEvent returns an error if the event must be rejected. Even then its Key holds what could be read of it.
func parseEvent(raw json.RawMessage, now time.Time) (e event, err error) {
	var fields eventFields
	if json.Unmarshal(raw, &fields) != nil {
		return e, errors.New("an event must be an object")
	}
	var problems domain.FieldErrors
	kind, _ := jsonString(fields.Type)
	e.kind = domain.ParseEnum("type", kind, eventTypes, &problems)
	provider, _ := jsonString(fields.Provider)
	e.Provider = domain.Normalize(provider)
	if !domain.IsName(e.Provider, pricing.MaxNameBytes) {
		problems.Add("provider", "must be a name of 1 to %d bytes", pricing.MaxNameBytes)
	}
	e.ID, _ = jsonString(fields.SandboxID)
	if e.kind != failed && (strings.TrimSpace(e.ID) == "" || len(e.ID) > maxSandboxIDBytes || !domain.IsValidText(e.ID)) {
		problems.Add("sandbox_id", "must be a string of 1 to %d bytes, with no NUL", maxSandboxIDBytes)
	}
	if e.at, err = eventTime(fields.At, now); err != nil {
		problems.Add("at", "%v", err)
	}
	if err := problems.Err(); err != nil {
		return e, err
	}

	if id, _ := jsonString(fields.DecisionID); id != "" {
		e.decisionID = domain.Truncate(domain.Normalize(id), maxSandboxIDBytes)
		if parsed, err := uuid.Parse(e.decisionID); err == nil {
			e.decisionID = parsed.String()
		}
	}
	if e.kind == started {
		e.readStart(fields)
	}
	if e.kind == failed {
		e.readFailure(fields)
	}
	return e, nil
}

func (e *event) readStart(fields eventFields) {
	s := Sandbox{Key: e.Key, StartedAt: e.at}
	var err error
	if s.Size, err = eventSize(fields); err != nil {
		e.dropped.Add("size", "was dropped, so the sandbox is unpriced: give size_class as a string, or both vcpus and memory_mib as numbers")
	}
	s.Unsized = err == nil && s.Size == Size{}

	if !domain.IsNull(fields.Metadata) {
		var loss string
		s.Tags, loss = parseTags(fields.Metadata)
		if loss != "" {
			e.dropped.Add("metadata", "%s", loss)
		}
	}
	s.ExpiresAt = e.optionalTime("expires_at", fields.ExpiresAt, "comes before the start", e.at.After)
	s.RequestedAt = e.optionalTime("create_requested_at", fields.RequestedAt, "must come in the 24 hours up to the start",
		func(t time.Time) bool { return t.After(e.at) || e.at.Sub(t) > MaxRun })
	e.sandbox = s
}

func (e *event) optionalTime(field string, raw json.RawMessage, message string, isWrong func(time.Time) bool) time.Time {
	if domain.IsNull(raw) {
		return time.Time{}
	}
	t, err := parseTime(raw)
	if err == nil && isWrong(t) {
		err = errors.New(message)
	}
	if err != nil {
		e.dropped.Add(field, "was dropped: it %v", err)
		return time.Time{}
	}
	return t
}

func (e *event) readFailure(fields eventFields) {
	detail, _ := jsonString(fields.Detail)
	e.failure = Failure{Provider: e.Provider, At: e.at, DecisionID: e.decisionID, Class: "other", Detail: domain.Truncate(detail, maxDetailBytes)}
	if !domain.IsNull(fields.FailureClass) {
		name, _ := jsonString(fields.FailureClass)
		if class := domain.ParseEnum("failure_class", name, FailureClasses, &e.dropped); class != "" {
			e.failure.Class = class
		}
	}
}

func eventSize(fields eventFields) (Size, error) {
	var class string
	if err := decodeOptional(fields.SizeClass, &class); err != nil || domain.Normalize(class) != "" {
		return SizeNamed(class), err
	}
	var vcpus, memoryMiB float64
	if err := errors.Join(decodeOptional(fields.VCPUs, &vcpus), decodeOptional(fields.MemoryMiB, &memoryMiB)); err != nil {
		return Size{}, err
	}
	return parseSize("", vcpus, memoryMiB)
}

func decodeOptional(raw json.RawMessage, into any) error {
	if domain.IsNull(raw) {
		return nil
	}
	return json.Unmarshal(raw, into)
}

func eventTime(raw json.RawMessage, now time.Time) (time.Time, error) {
	t, err := parseTime(raw)
	switch {
	case err != nil:
		return t, err
	case t.After(now.Add(maxClockLead)):
		return t, fmt.Errorf("is more than an hour ahead of this server's clock (%s); check the sender's clock", now.UTC().Format(time.RFC3339))
	case t.Before(earliestEvent):
		return t, errors.New("is before 2020; check the sender's clock")
	}
	return t, nil
}

// parseTime keeps milliseconds, as the store does.
func parseTime(raw json.RawMessage) (time.Time, error) {
	value, _ := jsonString(raw)
	t, err := domain.ParseTime(value)
	return t.UTC().Truncate(time.Millisecond), err
}

// jsonString returns a JSON string's value, and false for anything else.
func jsonString(raw json.RawMessage) (value string, ok bool) {
	if len(raw) == 0 || raw[0] != '"' {
		return "", false
	}
	if !bytes.ContainsRune(raw, '\\') && utf8.Valid(raw) {
		return string(raw[1 : len(raw)-1]), true // several times quicker, and nearly always so
	}
	err := json.Unmarshal(raw, &value)
	return value, err == nil
}
