package reports

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// Flag is something that is true or false of a job. The values are parameters of the API.
type Flag string

// The flags.
const (
	FlagRerun      Flag = "rerun" // it ran in a later attempt than the first
	FlagUnpriced   Flag = "unpriced"
	FlagEstimated  Flag = "estimated"
	FlagRouted     Flag = "routed"
	FlagRoutingJob Flag = "routing_job"
)

// Flags lists every flag.
var Flags = []Flag{FlagRerun, FlagUnpriced, FlagEstimated, FlagRouted, FlagRoutingJob}

// ConclusionFailed selects the two conclusions that count as failures.
const ConclusionFailed = "failed"

// conclusions is ConclusionFailed, and what GitHub can report of a job that ran.
var conclusions = []string{"success", ConclusionFailed, "failure", "timed_out", "cancelled", "neutral", "action_required"}

// JobParams names the parameters that select single jobs, and that a report does not take.
var JobParams = append([]string{"run_id", "conclusion"}, domain.Map(Flags, func(f Flag) string { return string(f) })...)

// JobQuery selects single jobs, as a caller writes it.
type JobQuery struct {
	Query
	// Params holds the JobParams, and order, limit and cursor.
	Params url.Values
}

// JobFilter is a parsed JobQuery.
type JobFilter struct {
	Period domain.Period
	Filter
	RunID       string
	Conclusions []string      // any of these; empty for all
	Flags       map[Flag]bool // a flag that is absent may be either
}

// JobPage is a stretch of a list of jobs.
type JobPage struct {
	ByCost bool // the most expensive first, instead of the newest
	Limit  int
	After  *JobPosition
}

// JobPosition is what a list of jobs is ordered by.
type JobPosition struct {
	Cost pricing.Money
	AtMS int64
	Run  routing.RunKey
	ID   string
}

func positionOf(job routing.Job) *JobPosition {
	return &JobPosition{Cost: job.Cost, AtMS: job.At.UnixMilli(), Run: job.Run, ID: job.ID}
}

// parseParams sets the fields that come from the JobParams.
func (f *JobFilter) parseParams(params url.Values) error {
	var problems domain.FieldErrors
	f.RunID = parseRunID(params.Get("run_id"), &problems)

	spelling := strings.NewReplacer("canceled", "cancelled", " ", "_", "-", "_")
	if text := spelling.Replace(domain.Normalize(params.Get("conclusion"))); text == ConclusionFailed {
		f.Conclusions = []string{"failure", "timed_out"}
	} else if text != "" {
		f.Conclusions = []string{domain.ParseEnum("conclusion", text, conclusions, &problems)}
	}

	f.Flags = map[Flag]bool{}
	for _, flag := range Flags {
		if text := domain.Normalize(params.Get(string(flag))); text != "" {
			f.Flags[flag] = domain.ParseEnum(string(flag), text, []string{"true", "false"}, &problems) == "true"
		}
	}
	return problems.Err()
}

// parseRunID also reads the id in the address of a run's page on GitHub.
func parseRunID(text string, problems *domain.FieldErrors) string {
	id := strings.TrimSpace(text)
	if _, pasted, found := strings.Cut(id, "/actions/runs/"); found {
		id = pasted[:strings.IndexAny(pasted+"/", "/?#")]
	}
	if strings.TrimSpace(text) != "" && !domain.IsName(id, storage.MaxNameBytes) {
		problems.Add("run_id", "must be a run's id, or its address on GitHub")
	}
	return id
}

func parseJobPage(params url.Values) (page JobPage, err error) {
	var problems domain.FieldErrors
	if order := domain.Normalize(params.Get("order")); order != "" {
		page.ByCost = domain.ParseEnum("order", order, []string{"newest", "cost"}, &problems) == "cost"
	}
	if err := problems.Err(); err != nil {
		return page, err
	}
	if page.Limit, err = domain.ParseLimit(params.Get("limit")); err != nil {
		return page, err
	}

	// The two orders have different numbers of keys, so that neither takes the other's cursor.
	cursor, err := domain.ParseCursor(params.Get("cursor"), len(page.cursorKeys(JobPosition{})))
	if cursor == nil {
		return page, err
	}
	page.After = &JobPosition{AtMS: cursor.UnixMilli, Run: routing.RunKey{Repository: cursor.Keys[0], ID: cursor.Keys[1]}, ID: cursor.Keys[2]}
	if page.ByCost {
		cost, err := strconv.ParseInt(cursor.Keys[3], 10, 64)
		if err != nil {
			return page, domain.ErrBadCursor
		}
		page.After.Cost = pricing.Money(cost)
	}
	return page, nil
}

func (p JobPage) cursorKeys(at JobPosition) []string {
	keys := []string{at.Run.Repository, at.Run.ID, at.ID}
	if p.ByCost {
		keys = append(keys, strconv.FormatInt(int64(at.Cost), 10))
	}
	return keys
}

func (p JobPage) cursorAfter(job routing.Job) string {
	return domain.Cursor{UnixMilli: job.At.UnixMilli(), Keys: p.cursorKeys(*positionOf(job))}.String()
}

// firstJobParam returns the name of one of the JobParams that the query sets, if there is any.
func (q JobQuery) firstJobParam() (name string, found bool) {
	i := slices.IndexFunc(JobParams, func(name string) bool { return strings.TrimSpace(q.Params.Get(name)) != "" })
	if i < 0 {
		return "", false
	}
	return JobParams[i], true
}
