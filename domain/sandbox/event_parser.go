package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	maxDetailBytes = 500
	// maxUnusedFields bounds the warnings that one event can bring.
	maxUnusedFields = 10

	// eventFailed is sent like any other event, but is stored as a Failure.
	eventFailed EventType = "failed"
)

var clientEventTypes = []EventType{EventStarted, EventResumed, EventExtended, EventPaused, EventStopped, eventFailed}

var clientFailureClasses = append(slices.Clone(FailureClasses), aborted)

// harmlessFields lose nothing if they come on a type of event that does not use them.
var harmlessFields = []string{"sandbox_id", "decision_id", "reservation_id", "size_class", "vcpus", "memory_mib", "create_requested_at"}

// billingField matches a name that looks like a misspelling of one that a bill rests on. Admins are told of such a field,
// and not of other unknown ones, which a client may add to every event and which would crowd out the rest.
var billingField = regexp.MustCompile(`gpu|cpu|memory|size|expir|meta|^tags?$`)

// clientEvent is an event as a client sent it.
type clientEvent struct {
	Event
	failure Failure            // if the type is eventFailed
	dropped domain.FieldErrors // fields that could not be read, or that look misspelled
	unused  domain.FieldErrors // other fields that this type of event does not have
}

// eventParser reads an event a field at a time, so that a bad field spoils no other.
type eventParser struct {
	clientEvent
	fields map[string]json.RawMessage // those not yet read
}

// parseEvent returns an error if the event must be rejected. Even then its Key holds what could be read of it.
func parseEvent(raw json.RawMessage, now time.Time) (clientEvent, error) {
	var p eventParser
	if json.Unmarshal(raw, &p.fields) != nil {
		return clientEvent{}, errors.New("an event must be an object")
	}
	for name, value := range p.fields {
		if lower := strings.ToLower(name); lower != name {
			delete(p.fields, name)
			p.fields[lower] = value
		}
	}
	if err := p.readRequired(now); err != nil {
		return p.clientEvent, err
	}

	switch {
	case p.Type.Opens():
		p.readMachine()
		p.readOpening()
	case p.Type.Closes():
		p.readMachine()
		p.readActiveCPU()
	case p.Type == EventExtended:
		p.ExpiresAt = p.optionalTime("expires_at", "comes before the event itself", p.At.After)
	default:
		p.readFailure()
	}
	p.noteUnusedFields()
	return p.clientEvent, nil
}

// take returns a field, and marks it as read.
func (p *eventParser) take(name string) json.RawMessage {
	value := p.fields[name]
	delete(p.fields, name)
	return value
}

// takeString returns "" for a field that is not a string.
func (p *eventParser) takeString(name string) string {
	value, _ := jsonString(p.take(name))
	return value
}

func (p *eventParser) readRequired(now time.Time) error {
	var problems domain.FieldErrors
	p.Reporter = ByClient
	p.Type = domain.ParseEnum("type", p.takeString("type"), clientEventTypes, &problems)
	p.Provider = domain.Normalize(p.takeString("provider"))
	checkProvider(p.Provider, &problems)
	p.ID = p.takeString("sandbox_id")
	if p.Type != eventFailed {
		checkSandboxID(p.ID, &problems)
	}

	var err error
	if p.At, err = parseTime(p.take("at")); err != nil {
		problems.Add("at", "%v", err)
	} else {
		checkEventTime(p.At, now, &problems)
	}
	return problems.Err()
}

func (p *eventParser) readMachine() {
	var err error
	if p.Size, err = eventSize(p.take("size_class"), p.take("vcpus"), p.take("memory_mib")); err != nil {
		// A bad size on a stop must not spoil what the start said, or the default size.
		p.SizeUnreadable = p.Type.Opens()
		p.dropped.Add("size", "was dropped: give size_class as a string, or both vcpus and memory_mib as numbers, at most %d and %d",
			pricing.MaxVCPUs, pricing.MaxMemoryMiB)
	}
	p.GPU, err = parseGPU(p.take("gpu"), p.take("gpu_count"))
	switch {
	case err == nil:
	case p.Type.Opens():
		p.dropped.Add("gpu", "was read as a GPU of no stated type, so the run is unpriced: %v", err)
	default:
		p.GPU = nil
		p.dropped.Add("gpu", "was dropped: %v", err)
	}
}

func (p *eventParser) readOpening() {
	p.readDecisionID()
	p.readReservationID()
	if metadata := p.take("metadata"); !domain.IsNull(metadata) {
		var warnings []string
		p.Tags, warnings = ParseTags(metadata)
		for _, warning := range warnings {
			p.dropped.Add("metadata", "%s", warning)
		}
	}
	p.ExpiresAt = p.optionalTime("expires_at", "comes before the start", p.At.After)
	p.RequestedAt = p.optionalTime("create_requested_at", "must come in the 24 hours up to the start", func(t time.Time) bool {
		return t.After(p.At) || p.At.Sub(t) > Cap
	})
}

func (p *eventParser) readDecisionID() {
	raw := p.take("decision_id")
	id, isString := jsonString(raw)
	if !isString && !domain.IsNull(raw) {
		p.dropped.Add("decision_id", "was dropped: it must be the string that the routing call gave")
	}
	p.DecisionID = domain.Truncate(domain.Normalize(id), maxSandboxIDBytes)
	if parsed, err := uuid.Parse(p.DecisionID); err == nil {
		p.DecisionID = parsed.String()
	}
}

func (p *eventParser) readReservationID() {
	raw := p.take("reservation_id")
	id, isString := jsonString(raw)
	id = domain.Normalize(id)
	if _, ok := reservedBy(id); ok && domain.IsName(id, maxSandboxIDBytes) {
		p.ReservationID = id
	} else if id != "" || !isString && !domain.IsNull(raw) {
		p.dropped.Add("reservation_id", "was dropped: it must be the string that the routing call gave")
	}
}

func (p *eventParser) readActiveCPU() {
	raw := p.take("active_cpu_ms")
	if domain.IsNull(raw) {
		return
	}
	millis, err := parseNumber(raw)
	if inRange := millis >= 0 && millis <= float64(MaxActiveCPU.Milliseconds()); err != nil || !inRange {
		p.dropped.Add("active_cpu_ms", "was dropped: it must be a number of milliseconds from 0 to %d", MaxActiveCPU.Milliseconds())
		return
	}
	p.ActiveCPU = new(time.Duration(math.Round(millis)) * time.Millisecond)
}

func (p *eventParser) readFailure() {
	p.readDecisionID()
	p.readReservationID()
	p.failure = Failure{
		Provider:   p.Provider,
		At:         p.At,
		DecisionID: p.DecisionID,
		Class:      "other",
		Detail:     domain.Truncate(p.takeString("detail"), maxDetailBytes),
	}
	if raw := p.take("failure_class"); !domain.IsNull(raw) {
		name, _ := jsonString(raw)
		p.failure.Class = cmp.Or(domain.ParseEnum("failure_class", name, clientFailureClasses, &p.dropped), "other")
	}
}

func (p *eventParser) optionalTime(field, message string, isWrong func(time.Time) bool) time.Time {
	raw := p.take(field)
	if domain.IsNull(raw) {
		return time.Time{}
	}
	t, err := parseTime(raw)
	if err == nil && isWrong(t) {
		err = errors.New(message)
	}
	if err != nil {
		p.dropped.Add(field, "was dropped: it %v", err)
		return time.Time{}
	}
	return t
}

func (p *eventParser) noteUnusedFields() {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(p.fields)), func(name string) bool {
		return domain.IsNull(p.fields[name]) || slices.Contains(harmlessFields, name)
	})
	for _, name := range names[:min(len(names), maxUnusedFields)] {
		problems := &p.unused
		if p.Type.Opens() && billingField.MatchString(name) {
			problems = &p.dropped
		}
		problems.Add(domain.Truncate(name, pricing.MaxNameBytes), "was ignored: it is not a field of %s events", p.Type)
	}
}

func eventSize(rawClass, rawVCPUs, rawMemory json.RawMessage) (Size, error) {
	class, isString := jsonString(rawClass)
	if !isString && !domain.IsNull(rawClass) {
		return Size{}, errors.New("size_class is not a string")
	}
	if domain.Normalize(class) != "" {
		return SizeNamed(class), nil
	}
	vcpus, vcpusErr := parseNumber(rawVCPUs)
	memoryMiB, memoryErr := parseNumber(rawMemory)
	if err := errors.Join(vcpusErr, memoryErr); err != nil {
		return Size{}, err
	}
	return ParseSize("", vcpus, memoryMiB)
}

// parseNumber reads a number, which may be quoted. Null is zero.
func parseNumber(raw json.RawMessage) (float64, error) {
	if domain.IsNull(raw) {
		return 0, nil
	}
	text, _ := scalarText(raw)
	return strconv.ParseFloat(strings.TrimSpace(text), 64)
}

func parseTime(raw json.RawMessage) (time.Time, error) {
	text, _ := scalarText(raw)
	t, err := domain.ParseTime(text)
	return storedTime(t), err
}

// jsonString returns a JSON string's value, and false for anything else.
func jsonString(raw json.RawMessage) (value string, ok bool) {
	if len(raw) == 0 || raw[0] != '"' {
		return "", false
	}
	err := json.Unmarshal(raw, &value)
	return value, err == nil
}

// scalarText returns a string's value, or a number or boolean as it is written, so that a long number loses no digit.
func scalarText(raw json.RawMessage) (text string, ok bool) {
	switch {
	case domain.IsNull(raw), raw[0] == '{', raw[0] == '[':
		return "", false
	case raw[0] == '"':
		return jsonString(raw)
	default:
		return string(raw), true
	}
}
