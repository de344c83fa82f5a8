package domain

import (
	"errors"
	"fmt"
	"time"
)

// Horizon is the instant before which retention deletes an organization's single sandboxes or jobs, and keeps only their
// totals. It is a quarter hour, and only moves forward. It is zero if nothing was ever purged.
type Horizon struct {
	time.Time
}

// Hides reports whether t is in purged time.
func (h Horizon) Hides(t time.Time) bool {
	return !h.IsZero() && t.Before(h.Time)
}

// Within returns the horizon if a period begins in purged time, and otherwise zero.
func (h Horizon) Within(period Period) Horizon {
	if !h.Hides(period.From) {
		return Horizon{}
	}
	return Horizon{Time: h.In(period.From.Location())}
}

// Split returns the part of a period that is purged and the part that is kept. Either may be empty.
func (h Horizon) Split(period Period) (purged, kept Period) {
	at := period.From
	if h.Hides(period.To) {
		at = period.To
	} else if h.Hides(period.From) {
		at = h.In(period.From.Location())
	}
	return Period{From: period.From, To: at}, Period{From: at, To: period.To}
}

// FirstDay returns the start of the first day in a zone that is kept whole.
func (h Horizon) FirstDay(zone *time.Location) time.Time {
	return DayOffset(h.Add(-time.Millisecond).In(zone), 1)
}

// Require refuses a period that begins in purged time. subject says what cannot be had for it, as in "Costs by tag".
func (h Horizon) Require(period Period, subject string) error {
	if !h.Hides(period.From) {
		return nil
	}
	return h.Within(period).Refuse(subject)
}

// Refuse returns the error for a question about purged time whose answer would be partial.
func (h Horizon) Refuse(subject string) error {
	message := fmt.Sprintf("%s are not kept for the time before %s, which retention has purged. Choose a period that starts then or later.",
		subject, h.Format(time.RFC3339))
	return &Error{Code: CodeInvalid, Message: message, Cause: PurgedError{Horizon: h, Subject: subject}}
}

// Explain adds to an error of CodeNotFound that the thing may have been purged. It returns any other as it is.
func (h Horizon) Explain(err error, zone *time.Location) error {
	if h.IsZero() || CodeOf(err) != CodeNotFound {
		return err
	}
	return Errorf(CodeNotFound, "%v If it was from before %s, retention has deleted it.", err, h.In(zone).Format(time.DateOnly))
}

// PurgedError is the cause of a Horizon's refusal.
type PurgedError struct {
	Horizon Horizon
	Subject string
}

func (PurgedError) Error() string { return "purged" }

// IsPurged reports whether err is a Horizon's refusal.
func IsPurged(err error) bool {
	_, is := errors.AsType[PurgedError](err)
	return is
}
