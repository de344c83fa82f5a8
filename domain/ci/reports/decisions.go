package reports

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// DecisionQuery selects a page of decisions, as a caller writes it.
type DecisionQuery struct {
	Period domain.PeriodQuery
	Level  settings.Level // if set, only this repository or workflow
	Limit  string
	Cursor string
	// OmitCandidates leaves out the candidates, which are most of a decision.
	OmitCandidates bool
}

// DecisionFilter is a parsed DecisionQuery.
type DecisionFilter struct {
	Period         domain.Period
	Level          settings.Level
	Limit          int
	After          *domain.Cursor
	OmitCandidates bool
}

// maxCandidatesPerPage ends a page early, so that a page of large decisions still fits in memory.
const maxCandidatesPerPage = 100_000

// Decisions returns a page of decisions, newest first, and the cursor of the next one, if there is one.
func (s *Service) Decisions(
	ctx context.Context,
	caller account.Caller,
	q DecisionQuery,
) (decisions []routing.Decision, next string, err error) {
	_, err = storage.Read(ctx, s.store, caller, func(r Reader) (any, error) {
		filter, err := q.parse(caller.Org.Zone, s.now())
		if err != nil {
			return nil, err
		}
		filter.Level, err = filter.Level.Current(ctx, r)
		if err != nil {
			return nil, err
		}

		// One more row than the page holds shows whether there is a next page.
		limit := filter.Limit
		filter.Limit++

		candidates := 0
		return nil, r.EachDecision(ctx, filter, func(d routing.Decision) (more bool) {
			if len(decisions) == limit || candidates > maxCandidatesPerPage {
				last := decisions[len(decisions)-1]
				next = domain.Cursor{UnixMilli: last.At.UnixMilli(), Keys: []string{last.ID}}.String()
				return false
			}
			for _, placement := range d.AllPlacements() {
				candidates += len(placement.Candidates)
			}
			decisions = append(decisions, d)
			return true
		})
	})
	return decisions, next, err
}

func (q DecisionQuery) parse(zone *time.Location, now time.Time) (filter DecisionFilter, err error) {
	filter.OmitCandidates = q.OmitCandidates
	if filter.Period, err = q.Period.Resolve(zone, now); err != nil {
		return filter, err
	}
	if filter.Level, err = settings.ParseLevel(q.Level); err != nil {
		return filter, err
	}
	if filter.Limit, err = domain.ParseLimit(q.Limit); err != nil {
		return filter, err
	}
	filter.After, err = domain.ParseCursor(q.Cursor, 1)
	return filter, err
}

// Decision returns one decision with its candidates, and the jobs of its run.
func (s *Service) Decision(
	ctx context.Context,
	caller account.Caller,
	id string,
) (decision routing.Decision, jobs []routing.Job, err error) {
	jobs, err = storage.Read(ctx, s.store, caller, func(r Reader) ([]routing.Job, error) {
		decision, err = r.Decision(ctx, domain.Normalize(id))
		if err != nil || decision.RunID == "" {
			return nil, explainPurged(ctx, r, caller, err)
		}
		return r.RunJobs(ctx, decision.RunKey())
	})
	return decision, jobs, err
}
