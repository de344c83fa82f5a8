package monitor

import "time"

const (
	// A source is silent once it has missed this many hours in which it always reports.
	missedHours = 3
	// After maxSilence a source is taken to be retired.
	maxSilence = week

	rhythmDays        = 14
	minComparableDays = 2
	steadyPercent     = 90

	// Anyone can send a delivery with a wrong signature, so one or two prove nothing.
	minRefusals    = 3
	refusalsWithin = time.Hour
	// refusalLasts outlasts a night, in which nothing is sent that could be refused.
	refusalLasts = day
)

// rhythm is the UTC hours in which a source reported, newest first.
type rhythm []time.Time

// isSilent reports whether the source has missed enough of its usual hours since its last.
func (r rhythm) isSilent(now time.Time, zone *time.Location) bool {
	if len(r) == 0 || now.Sub(r[0]) > maxSilence {
		return false
	}
	active := map[int64]bool{}
	for _, hour := range r {
		active[hour.Unix()] = true
	}

	missed := 0
	for hour := r[0].Add(time.Hour); !hour.Add(time.Hour).After(now) && missed < missedHours; hour = hour.Add(time.Hour) {
		if r.expects(hour.In(zone), active) {
			missed++
		}
	}
	return missed == missedHours
}

// expects reports whether, before it went quiet, the source reported at this time on nearly every day of the same kind
// (weekday or weekend), and on every same day of the week. Until a week has shown which days are off, only a source
// that has never missed an hour is expected.
func (r rhythm) expects(hour time.Time, active map[int64]bool) bool {
	last := r[0]
	first := r[len(r)-1]
	isUnbroken := len(r) > int(last.Sub(first)/time.Hour)
	sawWeekday := false
	days := 0
	activeDays := 0
	for ago := 1; ; ago++ {
		then := hour.AddDate(0, 0, -ago)
		switch {
		case then.Before(first) || last.Sub(then) >= rhythmDays*day:
			return (sawWeekday || isUnbroken) && days >= minComparableDays && activeDays*100 >= days*steadyPercent
		case then.After(last) || isWeekend(then) != isWeekend(hour):
		case active[then.Truncate(time.Hour).Unix()]:
			days++
			activeDays++
			sawWeekday = sawWeekday || then.Weekday() == hour.Weekday()
		case then.Weekday() == hour.Weekday():
			return false
		default:
			days++
		}
	}
}

// isRefused reports whether a source is being refused, given the minutes of its latest refusals, newest first.
func isRefused(refusals []time.Time, acceptedAt, now time.Time) bool {
	if len(refusals) < minRefusals {
		return false
	}
	latest := refusals[0]
	earliest := refusals[minRefusals-1]
	return earliest.After(acceptedAt) && latest.Sub(earliest) <= refusalsWithin && now.Sub(latest) <= refusalLasts
}
