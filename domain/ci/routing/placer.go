package routing

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

// Observations is what past jobs have shown that matters to a request.
type Observations struct {
	JobStats map[string]JobStats      // by the job's name as it was asked
	Waits    map[string]time.Duration // by runner key, for those with enough jobs
	Stalls   map[string]time.Time     // by provider
}

// Placer places one request's jobs. It reads no store and no clock.
type Placer struct {
	request  Request
	resolved settings.Resolved
	observed Observations
	public   bool
	statuses []settings.RunnerStatus // the listed runners, each under the label that jobs are sent to
	keys     []string                // the runner key of each status
}

// NewPlacer applies the workflow file's values on top of the level's settings.
func NewPlacer(request Request, resolved settings.Resolved, observed Observations) (*Placer, error) {
	var problems domain.FieldErrors
	request.File.AllowedProviders = settings.ParseList("providers", request.File.AllowedProviders, resolved.Catalog.ParseProvider, &problems)
	resolved.Merged = resolved.Narrow(settings.TierWorkflowFile, request.File, resolved.Now)
	p := &Placer{request: request, resolved: resolved, observed: observed, public: resolved.Config.Public, statuses: resolved.ListedRunners()}
	if request.Private != nil {
		p.public = !*request.Private
	}
	for i := range p.statuses {
		p.statuses[i].Runner = resolved.Catalog.Target(p.statuses[i].Runner)
		p.keys = append(p.keys, p.statuses[i].Key())
	}
	return p, problems.Err()
}

// haltReason returns why none of the request's jobs may be moved, or "" if they may.
func (p *Placer) haltReason() Reason {
	effective := p.resolved.Effective
	switch {
	case p.request.Fork:
		return ReasonFork
	case !effective.Enabled:
		return ReasonDisabled
	case effective.PausedUntil != nil:
		return ReasonPaused
	default:
		return ""
	}
}

// Decide places every job, adding each one that it moves to usage. draw returns a random number below n.
func (p *Placer) Decide(usage map[string]Usage, draw func(n int) int) Decision {
	if p.resolved.Effective.Release {
		draw = func(int) int { return 0 }
	}
	d := Decision{
		At:          p.resolved.Now,
		Origin:      p.request.Origin,
		Needs:       p.request.Needs,
		Public:      p.public,
		Settings:    p.resolved.Merged,
		SetInGit:    p.request.File.AffectsRunnerChoice(),
		Fingerprint: p.request.fingerprint(),
		Default:     p.place(JobRequest{Default: p.request.Default}, usage, draw),
	}
	for _, job := range p.request.Jobs {
		placement := p.place(job, usage, draw)
		if placement.Moved {
			usage[placement.Provider] = usage[placement.Provider].plus(placement.Count, *placement.Cost)
		}
		d.Jobs = append(d.Jobs, placement)
	}
	return d
}

// place decides where one job runs.
func (p *Placer) place(job JobRequest, usage map[string]Usage, draw func(int) int) Placement {
	defaultRunner, _ := p.resolved.Catalog.Find(job.Default)
	e := candidateEvaluator{Placer: p, defaultRunner: defaultRunner, stats: p.observed.JobStats[job.Name], usage: usage}
	defaultCandidate := e.estimate(defaultRunner, defaultRunner.Key())
	placement := Placement{
		Name:        job.Name,
		Default:     job.Default,
		Runner:      job.Default,
		Provider:    defaultRunner.Provider,
		Reason:      p.haltReason(),
		Count:       e.stats.jobCount(),
		Cost:        defaultCandidate.Cost,
		DefaultCost: defaultCandidate.Cost,
	}
	switch {
	case placement.Reason != "":
	case !defaultRunner.Priced() || defaultRunner.HasOptions:
		placement.Reason = ReasonUnknownDefault
	case !p.resolved.Effective.Admits(defaultRunner.Machine):
		placement.Reason = ReasonDefaultExceedsLimits
	default:
		defaultCandidate.Runner = job.Default
		defaultCandidate.IsDefault = true
		e.choose(&placement, defaultCandidate, draw)
	}
	return placement
}
