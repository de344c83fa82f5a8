package db

import (
	"slices"

	"autopilot/domain"
)

// Span is a range of Unix milliseconds that includes From and excludes To.
// With a Width it is read from rollups of that width, and with none from single rows.
type Span struct {
	From, To int64
	Width    int64
}

// SpanOf returns a period as a Span with no Width.
func SpanOf(period domain.Period) Span {
	return Span{From: domain.CeilMillis(period.From), To: domain.CeilMillis(period.To)}
}

// Cover cuts s into the widest buckets that fit, leaving its ragged edges to be read from rows. widths is widest first.
func (s Span) Cover(widths ...int64) []Span {
	if s.From >= s.To {
		return nil
	}
	if len(widths) == 0 {
		return []Span{s}
	}
	width := widths[0]
	narrower := widths[1:]
	whole := Span{From: FloorTo(s.From+width-1, width), To: FloorTo(s.To, width), Width: width}
	if whole.From >= whole.To {
		return s.Cover(narrower...)
	}
	return slices.Concat(Span{From: s.From, To: whole.From}.Cover(narrower...), []Span{whole}, Span{From: whole.To, To: s.To}.Cover(narrower...))
}

// FloorTo returns the start of the bucket that holds a stored time.
func FloorTo(at, width int64) int64 {
	return at - (at%width+width)%width
}
