package alert

import (
	"crypto/rand"
	"encoding/json"
	"time"
)

// The types that a message can have besides those of alerts.
const (
	Digest Type = "digest"
	Test   Type = "test"
)

const (
	retryPeriod  = 24 * time.Hour
	firstRetry   = 5 * time.Second
	longestRetry = 10 * time.Minute
)

// State is how a message stands. The values are part of the JSON API.
type State string

// The states of a message. It is canceled if its destination is removed first.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed"
	Canceled  State = "canceled"
)

// States lists every state.
var States = []State{Pending, Delivered, Failed, Canceled}

// Content is what a message says, in no destination's format. It is stored as JSON, so that every attempt says the same.
type Content struct {
	Type  Type            `json:"type"`
	At    time.Time       `json:"at"`
	Title string          `json:"title"`
	Text  string          `json:"text"`
	URL   string          `json:"url"`
	Data  json.RawMessage `json:"data,omitempty"`
	// Count is how many alerts a digest stands for, and Alerts is those that it lists.
	Count  int       `json:"count,omitempty"`
	Alerts []Content `json:"alerts,omitempty"`
}

// Message is what is sent to one destination under one id: an alert, a digest or a test.
type Message struct {
	ID              string
	DestinationID   string
	DestinationName string
	Type            Type
	Title           string
	Alerts          int // how many it stands for
	Content         Content
	CreatedAt       time.Time
	Position        int // among the messages made at once

	State         State
	Attempts      int
	AttemptedAt   time.Time
	NextAttemptAt time.Time
	HTTPStatus    int    // of the last attempt, or 0 if it got no answer
	Problem       string // why the last attempt failed
}

// Outcome is how one attempt went.
type Outcome struct {
	HTTPStatus int
	// Problem is empty if the message arrived. Members read it, so it has nothing of the URL or of the receiver's own words.
	Problem string
	// Permanent says that another attempt is of no use.
	Permanent bool
	// RetryAfter is how long the receiver asked to be left alone.
	RetryAfter time.Duration
}

func newMessage(d Destination, content Content, alerts int, now time.Time) Message {
	return Message{
		ID:              "msg_" + rand.Text(),
		DestinationID:   d.ID,
		DestinationName: d.Name,
		Type:            content.Type,
		Title:           content.Title,
		Alerts:          alerts,
		Content:         content,
		CreatedAt:       now,
		State:           Pending,
		NextAttemptAt:   now,
	}
}

// begin counts an attempt and schedules the next, which stands if the server dies before it learns the outcome.
func (m *Message) begin(now time.Time) {
	m.Attempts++
	m.AttemptedAt = now
	m.NextAttemptAt = now.Add(m.backoff())
}

func (m *Message) finish(outcome Outcome, now time.Time) {
	m.HTTPStatus = outcome.HTTPStatus
	m.Problem = outcome.Problem
	m.NextAttemptAt = time.Time{}
	switch {
	case outcome.Problem == "":
		m.State = Delivered
	case outcome.Permanent, m.Type == Test, now.Sub(m.CreatedAt) >= retryPeriod:
		m.State = Failed
	default:
		m.NextAttemptAt = now.Add(max(m.backoff(), outcome.RetryAfter))
	}
}

func (m *Message) backoff() time.Duration {
	const maxDoublings = 10 // past longestRetry, and far short of an overflow
	return min(firstRetry<<min(m.Attempts-1, maxDoublings), longestRetry)
}

// size is about how many bytes the content takes in a webhook's body.
func (c Content) size() int {
	encoded, _ := json.Marshal(c) // Its Data was made by json.Marshal, and nothing else can fail.
	return len(encoded)
}
