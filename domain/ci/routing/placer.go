package routing

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

// Observations is what past jobs have shown that matters to a request.
type Observations struct {
	JobStats  map[string]JobStats      // by the job's name as it was asked
	Waits     map[string]time.Duration // by runner key, for those with enough jobs
	Stalls    map[string]time.Time     // by provider
	Jobs      settings.JobSettings
	FileNames map[string]string // the display names in the workflow's file, by normalized key
}

// Allowances is what earlier decisions have used up. It must be read under the same lock as a decision is stored.
type Allowances struct {
	Usage  map[string]Usage    // by provider
	Trials map[Trial]time.Time // when each was last made
}

// Placer places one request's jobs. It reads no store and no clock.
type Placer struct {
	request  Request
	resolved settings.Resolved
	observed Observations
	public   bool
	statuses []settings.RunnerStatus // the listed runners, each under the label that jobs are sent to
	keys     []string                // the runner key of each status
	rescued  bool                    // a rescue has cancelled the request's run
}

// NewPlacer applies the workflow file's values on top of the level's settings.
func NewPlacer(request Request, resolved settings.Resolved, observed Observations) (*Placer, error) {
	var problems domain.FieldErrors
	parseProviders := func(field string, names []string) []string {
		return settings.ParseList(field, names, resolved.Catalog.ParseProvider, &problems)
	}
	request.File.AllowedProviders = parseProviders("providers", request.File.AllowedProviders)
	request.Jobs = slices.Clone(request.Jobs)
	for i, job := range request.Jobs {
		request.Jobs[i].Providers = parseProviders("jobs."+job.Name+".providers", job.Providers)
	}

	resolved.Merged = resolved.Narrow(settings.TierWorkflowFile, request.File, resolved.Now)
	if request.Private != nil {
		resolved.Config.Public = !*request.Private
	}

	p := &Placer{request: request, resolved: resolved, observed: observed, public: resolved.Config.Public, statuses: resolved.ListedRunners()}
	for i := range p.statuses {
		p.statuses[i].Runner = resolved.Catalog.Target(p.statuses[i].Runner)
		p.keys = append(p.keys, p.statuses[i].Key())
	}
	return p, problems[:min(len(problems), maxFieldErrors)].Err()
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
	case p.rescued:
		return ReasonRescued
	default:
		return ""
	}
}

// Decide places every job, adding each one that it moves to the usage. draw returns a random number below n.
func (p *Placer) Decide(used Allowances, draw func(n int) int) Decision {
	if p.resolved.Effective.Release {
		draw = func(int) int { return 0 }
	}
	d := Decision{
		At:             p.resolved.Now,
		Origin:         p.request.Origin,
		Needs:          p.request.Needs,
		Public:         p.public,
		AssumedPrivate: p.request.Private == nil && !p.resolved.Config.VisibilityKnown,
		Assignments:    p.observed.Jobs.Assignments,
		Settings:       p.resolved.Merged,
		SetInGit:       p.request.File.AffectsRunnerChoice(),
		Fingerprint:    p.request.fingerprint(),
		Default:        p.place(JobRequest{Default: p.request.Default, DefaultSpec: p.request.DefaultSpec}, used, draw),
	}
	for _, job := range p.request.Jobs {
		placement := p.place(job, used, draw)
		if placement.Moved {
			used.Usage[placement.Provider] = used.Usage[placement.Provider].plus(placement.estimate(placement.Count, true))
		}
		d.SetInGit = d.SetInGit || job.Providers != nil
		d.Jobs = append(d.Jobs, placement)
	}

	// This comes last, so that what is observed is what would have happened, with the run's own jobs counting toward the limits.
	holdReason := p.holdReason()
	for _, placement := range d.AllPlacements() {
		if holdReason != "" && placement.Moved {
			defaultRunner, _ := p.resolved.Catalog.Find(placement.Default)
			placement.holdBack(holdReason, defaultRunner.Provider)
		}
	}
	return d
}

// place decides where one job runs.
func (p *Placer) place(job JobRequest, used Allowances, draw func(int) int) Placement {
	defaultRunner, _ := p.resolved.Catalog.Find(job.Default)
	e := candidateEvaluator{Placer: p, job: job, defaultRunner: defaultRunner, stats: p.observed.JobStats[job.Name], used: used}
	defaultCandidate := e.estimate(defaultRunner, defaultRunner)
	placement := Placement{
		Name:        job.Name,
		DisplayName: p.observed.displayName(job),
		Default:     job.Default,
		DefaultSpec: job.DefaultSpec,
		Runner:      job.Default,
		Provider:    defaultRunner.Provider,
		Reason:      p.haltReason(),
		Restricted:  job.Providers != nil || job.Needs.over(p.request.Needs) != Needs{} || p.request.File.LimitsRunners(),
		Count:       e.stats.jobCount(),
		Cost:        defaultCandidate.Cost,
		DefaultCost: defaultCandidate.Cost,
	}
	switch {
	case placement.Reason != "":
	case p.observed.Jobs.IsPinned(job.Name):
		placement.Reason = ReasonPinned
	case job.DefaultSpec != nil || !isReplaceable(defaultRunner):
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
