package reports

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

// Filter narrows a report to some of the organization's jobs. The zero value matches every job.
type Filter struct {
	Level settings.Level // if set, only this repository or workflow
}

// Query selects the jobs of a report, as a caller writes it.
type Query struct {
	Period domain.PeriodQuery
	Filter Filter
}

// parse returns the query's period, and its filter in canonical form.
func (q Query) parse(zone *time.Location, now time.Time) (domain.Period, Filter, error) {
	period, err := q.Period.Resolve(zone, now)
	if err != nil {
		return domain.Period{}, Filter{}, err
	}

	level, err := settings.ParseLevel(q.Filter.Level)
	if err != nil {
		return domain.Period{}, Filter{}, err
	}
	return period, Filter{Level: level}, nil
}
