package sandboxstore

import (
	"slices"

	"autopilot/db"
	"autopilot/domain"
)

// span is a stretch of time, from included and to not: whole buckets of a width or, with none, rows.
type span struct {
	from, to int64
	width    int64
}

func spanOf(period domain.Period) span {
	return span{from: db.Bound(period.From), to: db.Bound(period.To)}
}

// cover cuts s into the widest buckets that fit, leaving its ragged edges to be read from rows.
func (s span) cover(widths []int64) []span {
	if s.from >= s.to {
		return nil
	}
	if len(widths) == 0 {
		return []span{s}
	}
	width, narrower := widths[0], widths[1:]
	whole := span{from: floorTo(s.from+width-1, width), to: floorTo(s.to, width), width: width}
	if whole.from >= whole.to {
		return s.cover(narrower)
	}
	return slices.Concat(span{from: s.from, to: whole.from}.cover(narrower), []span{whole}, span{from: whole.to, to: s.to}.cover(narrower))
}

func floorTo(at, width int64) int64 {
	return at - (at%width+width)%width
}
