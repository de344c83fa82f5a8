package sandboxstore

import (
	"reflect"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

type eventRow struct {
	OrgID      string                 `db:"org_id"`
	SandboxSeq int64                  `db:"sandbox_seq"`
	Ordinal    int                    `db:"ordinal"`
	Type       sandbox.EventType      `db:"event_type"`
	Reporter   sandbox.Reporter       `db:"reporter"`
	At         db.UnixMillis          `db:"happened_at"`
	Details    *db.JSON[eventDetails] `db:"details"`
}

var eventsTable = db.NewTable[eventRow]("sandbox_events")

// eventDetails is the stored form of an event's optional fields. Times are Unix milliseconds.
type eventDetails struct {
	RequestedAt    int64             `json:"requested_at,omitzero"`
	ExpiresAt      int64             `json:"expires_at,omitzero"`
	SizeClass      string            `json:"size_class,omitzero"`
	VCPUs          float64           `json:"vcpus,omitzero"`
	MemoryMiB      int64             `json:"memory_mib,omitzero"`
	SizeUnreadable bool              `json:"size_unreadable,omitzero"`
	GPU            *gpuJSON          `json:"gpu,omitzero"`
	ActiveCPUMS    *int64            `json:"active_cpu_ms,omitzero"`
	Tags           map[string]string `json:"tags,omitzero"`
	SessionID      string            `json:"session_id,omitzero"`
	DecisionID     string            `json:"decision_id,omitzero"`
	ReservationID  string            `json:"reservation_id,omitzero"`
	Routed         routedJSON        `json:"routed,omitzero"`
}

type gpuJSON struct {
	Type  string `json:"type"`
	Count int    `json:"count"`
}

type routedJSON struct {
	From      string  `json:"from"`
	VCPUs     float64 `json:"vcpus"`
	MemoryMiB int64   `json:"memory_mib"`
	GPU       gpuJSON `json:"gpu,omitzero"`
}

func newEventRow(orgID string, seq int64, ordinal int, e sandbox.Event) eventRow {
	details := eventDetails{
		SizeClass:      e.Size.Class,
		VCPUs:          e.Size.VCPUs,
		MemoryMiB:      e.Size.MemoryMiB,
		SizeUnreadable: e.SizeUnreadable,
		GPU:            (*gpuJSON)(e.GPU),
		ActiveCPUMS:    toMillis(e.ActiveCPU),
		SessionID:      e.SessionID,
		DecisionID:     e.DecisionID,
		ReservationID:  e.ReservationID,
		RequestedAt:    millisOrZero(e.RequestedAt),
		ExpiresAt:      millisOrZero(e.ExpiresAt),
		Routed: routedJSON{
			From:      e.Routed.Baseline,
			VCPUs:     e.Routed.Shape.VCPUs,
			MemoryMiB: e.Routed.Shape.MemoryMiB,
			GPU:       gpuJSON(e.Routed.GPU),
		},
	}
	if len(e.Tags) > 0 {
		details.Tags = e.Tags.Map()
	}

	row := eventRow{OrgID: orgID, SandboxSeq: seq, Ordinal: ordinal, Type: e.Type, Reporter: e.Reporter, At: db.UnixMillis(e.At)}
	if !reflect.ValueOf(details).IsZero() {
		row.Details = new(db.AsJSON(details))
	}
	return row
}

func (row eventRow) event(key sandbox.Key) sandbox.Event {
	d := domain.OrZero(row.Details).V
	return sandbox.Event{
		Key:            key,
		Type:           row.Type,
		Reporter:       row.Reporter,
		At:             row.At.Time(),
		Size:           sandbox.Size{Class: d.SizeClass, Shape: pricing.Shape{VCPUs: d.VCPUs, MemoryMiB: d.MemoryMiB}},
		SizeUnreadable: d.SizeUnreadable,
		GPU:            (*pricing.GPU)(d.GPU),
		ActiveCPU:      fromMillis(d.ActiveCPUMS),
		Tags:           sandbox.TagsOf(d.Tags),
		SessionID:      d.SessionID,
		DecisionID:     d.DecisionID,
		ReservationID:  d.ReservationID,
		RequestedAt:    timeOrZero(d.RequestedAt),
		ExpiresAt:      timeOrZero(d.ExpiresAt),
		Routed: sandbox.RoutedAs{
			Baseline: d.Routed.From,
			Shape:    pricing.Shape{VCPUs: d.Routed.VCPUs, MemoryMiB: d.Routed.MemoryMiB},
			GPU:      pricing.GPU(d.Routed.GPU),
		},
	}
}
