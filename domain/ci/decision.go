package ci

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// Reason is why a job runs where it does: one of these, or the policy that chose.
type Reason string

// The reasons for which a job keeps its default, in the order that they are tested.
const (
	ReasonFork                 Reason = "fork"
	ReasonDisabled             Reason = "disabled"
	ReasonPaused               Reason = "paused"
	ReasonUnknownDefault       Reason = "unknown_default"
	ReasonDefaultExceedsLimits Reason = "default_exceeds_limits"
	ReasonNoCandidate          Reason = "no_candidate"
)

// Decision is the answer to a request. It is stored as this JSON.
type Decision struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Origin
	Needs       Needs       `json:"needs"`
	Public      bool        `json:"public"`
	Settings    Merged      `json:"settings"`
	SetInGit    bool        `json:"set_in_git"`
	Fingerprint string      `json:"fingerprint"`
	Default     Placement   `json:"default"` // the answer for the request's own default, which has no name
	Jobs        []Placement `json:"jobs"`
}

// Placement is where one job runs, and why.
type Placement struct {
	Name        string         `json:"name"`
	Default     string         `json:"default"`
	Runner      string         `json:"runner"`
	Provider    string         `json:"provider"`
	Reason      Reason         `json:"reason"`
	Moved       bool           `json:"moved"`
	Count       int64          `json:"count"` // more than 1 for a matrix
	Cost        *pricing.Money `json:"cost"`  // of each; nil if unpriced
	DefaultCost *pricing.Money `json:"default_cost"`
	Candidates  []Candidate    `json:"-"` // the chosen one, the default, then the cheapest first
}

// Placed returns the placements that stand for jobs: the named ones, or else the default's.
func (d Decision) Placed() []Placement {
	if len(d.Jobs) == 0 {
		return []Placement{d.Default}
	}
	return d.Jobs
}

// Answers returns every placement, the default's last.
func (d *Decision) Answers() []*Placement {
	answers := make([]*Placement, 0, len(d.Jobs)+1)
	for i := range d.Jobs {
		answers = append(answers, &d.Jobs[i])
	}
	return append(answers, &d.Default)
}

// DecisionQuery selects a page of decisions, as a caller writes it.
type DecisionQuery struct {
	Period domain.PeriodQuery
	Level  Level // a repository or workflow to keep to
	Limit  string
	Cursor string
	// Brief leaves out the candidates, which are most of a decision.
	Brief bool
}

// DecisionPage is a DecisionQuery once read.
type DecisionPage struct {
	Period domain.Period
	Level  Level
	Limit  int
	After  *domain.Cursor
	Brief  bool
}

// maxCandidatesAPage ends a page early, so that one of many large decisions still fits in memory.
const maxCandidatesAPage = 100_000

// Decisions returns a page of decisions, newest first, and the cursor of the next one, if there is one.
func (s *Service) Decisions(ctx context.Context, caller account.Caller, q DecisionQuery) (decisions []Decision, next string, err error) {
	_, err = view(ctx, s, caller, func(r Reader) (any, error) {
		page, err := q.read(caller.Org.Zone, s.clock())
		if err != nil {
			return nil, err
		}
		limit := page.Limit
		candidates := 0
		page.Limit++
		return nil, r.EachDecision(ctx, page, func(d Decision) (more bool) {
			if len(decisions) == limit || candidates > maxCandidatesAPage {
				last := decisions[len(decisions)-1]
				next = domain.Cursor{UnixMilli: last.At.UnixMilli(), Keys: []string{last.ID}}.String()
				return false
			}
			for _, answer := range d.Answers() {
				candidates += len(answer.Candidates)
			}
			decisions = append(decisions, d)
			return true
		})
	})
	return decisions, next, err
}

func (q DecisionQuery) read(zone *time.Location, now time.Time) (page DecisionPage, err error) {
	page.Brief = q.Brief
	if page.Period, err = q.Period.Resolve(zone, now); err != nil {
		return page, err
	}
	if page.Level, err = ParseLevel(q.Level); err != nil {
		return page, err
	}
	if page.Limit, err = domain.ParseLimit(q.Limit); err != nil {
		return page, err
	}
	page.After, err = domain.ParseCursor(q.Cursor, 1)
	return page, err
}

// Decision returns one decision with its candidates, and the jobs of its run.
func (s *Service) Decision(ctx context.Context, caller account.Caller, id string) (decision Decision, jobs []Job, err error) {
	jobs, err = view(ctx, s, caller, func(r Reader) ([]Job, error) {
		if decision, err = r.Decision(ctx, domain.Normalize(id)); err != nil || decision.RunID == "" {
			return nil, err
		}
		run, err := r.Run(ctx, decision.runKey())
		return run.Jobs, err
	})
	return decision, jobs, err
}

func (o Origin) runKey() RunKey {
	return RunKey{Repository: o.Repository, ID: o.RunID}
}
