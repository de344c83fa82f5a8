package ci

import (
	"time"

	"autopilot/domain"
)

// Evidence is what job reports have shown that bears on a request.
type Evidence struct {
	Experience map[string]Experience    // by the job's name as it was asked
	Waits      map[string]time.Duration // by runner key, for those with enough jobs
	Stalls     map[string]time.Time     // by provider
}

// Placer places one request's jobs. It reads no store and no clock.
type Placer struct {
	request  Request
	setup    Setup
	evidence Evidence
	public   bool
	roster   []Standing // as jobs are sent to them
	keys     []string   // of the roster
}

// NewPlacer lays the workflow file over a level's setup.
func NewPlacer(request Request, setup Setup, evidence Evidence) (*Placer, error) {
	var problems domain.FieldErrors
	request.File.AllowedProviders = parseList("providers", request.File.AllowedProviders, setup.Catalog.parseProvider, &problems)
	setup.Merged = setup.Narrow(TierWorkflowFile, request.File, setup.now)
	p := &Placer{request: request, setup: setup, evidence: evidence, public: setup.Config.Public, roster: setup.Listed()}
	if request.Private != nil {
		p.public = !*request.Private
	}
	for i := range p.roster {
		p.roster[i].Runner = setup.Catalog.target(p.roster[i].Runner)
		p.keys = append(p.keys, p.roster[i].Key())
	}
	return p, problems.Err()
}

// halted returns the reason for which no job of the request is moved, or nothing.
func (p *Placer) halted() Reason {
	switch settings := p.setup.Effective; {
	case p.request.Fork:
		return ReasonFork
	case !settings.Enabled:
		return ReasonDisabled
	case settings.PausedUntil != nil:
		return ReasonPaused
	default:
		return ""
	}
}

// Decide places every job, adding each one that it moves to usage. draw returns a random number below n.
func (p *Placer) Decide(usage map[string]Usage, draw func(n int) int) Decision {
	if p.setup.Effective.Release {
		draw = func(int) int { return 0 }
	}
	d := Decision{
		At: p.setup.now, Origin: p.request.Origin, Needs: p.request.Needs, Public: p.public, Settings: p.setup.Merged,
		SetInGit: p.request.File.steersRunners(), Fingerprint: p.request.fingerprint(),
		Default: p.place(JobRequest{Default: p.request.Default}, usage, draw),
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

func (p *Placer) place(job JobRequest, usage map[string]Usage, draw func(int) int) Placement {
	usual, _ := p.setup.Catalog.Find(job.Default)
	w := weighing{Placer: p, usual: usual, experience: p.evidence.Experience[job.Name], usage: usage}
	kept := w.estimate(usual, usual.Key())
	placement := Placement{
		Name: job.Name, Default: job.Default, Runner: job.Default, Provider: usual.Provider, Reason: p.halted(),
		Count: w.experience.size(), Cost: kept.Cost, DefaultCost: kept.Cost,
	}
	switch {
	case placement.Reason != "":
	case !usual.Priced() || usual.HasOptions:
		placement.Reason = ReasonUnknownDefault
	case !p.setup.Effective.admits(usual.Machine):
		placement.Reason = ReasonDefaultExceedsLimits
	default:
		kept.Runner = job.Default
		kept.IsDefault = true
		w.settle(&placement, kept, draw)
	}
	return placement
}
