package routing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// GitHub grants runners repository by repository, and a job that is sent to one that its repository lacks waits for a day.
// This file keeps the evidence either way: where jobs have started, and where they are left waiting.

const (
	// StallAfter is how long a provider must leave a job waiting to be stalled. It is then skipped for stallCooldown.
	StallAfter    = 10 * time.Minute
	stallCooldown = 30 * time.Minute
	// noAccessCooldown is for a repository in which a working provider has never started a job. It is as long as GitHub lets
	// the job wait, since each further try would strand another run.
	noAccessCooldown = 24 * time.Hour
	// A polled job that ended more than historicAfter before it was read proves no label. It may be from a trial that is over.
	historicAfter = 3 * 24 * time.Hour
)

// LabelUse is when a label last ran the jobs of one owner's repositories.
type LabelUse struct {
	Owner string
	settings.SeenLabel
}

// ProviderStart is when a provider last started a job in a repository.
type ProviderStart struct {
	Repository string
	Provider   string
	At         time.Time
}

// recordAccess notes the labels and providers on which jobs have started or passed.
func recordAccess(ctx context.Context, tx AccessWriter, catalog *runners.Catalog, changes []JobChange) error {
	var uses []LabelUse
	starts := map[[2]string]ProviderStart{}
	for _, c := range changes {
		job := c.After
		report := job.Report
		unchanged := report == c.Before.Report && job.Runner == c.Before.Runner && job.Provider == c.Before.Provider
		if !report.started() || job.Provider == runners.UnknownProvider || unchanged {
			continue
		}

		key := [2]string{job.Run.Repository, job.Provider}
		if report.Started.After(starts[key].At) {
			starts[key] = ProviderStart{Repository: job.Run.Repository, Provider: job.Provider, At: report.Started}
		}

		// No job is ever moved to these, and there is no end to how many of them there can be.
		if runner, _ := catalog.Find(report.Label); runner.HasOptions || runner.Pattern {
			continue
		}
		owner, _, _ := strings.Cut(job.Run.Repository, "/")
		use := LabelUse{Owner: owner, SeenLabel: settings.SeenLabel{Label: report.Label, StartedAt: report.Started}}
		isProof := report.passed() && !report.Historic
		if isProof {
			use.PassedAt = report.Completed
		}
		if isProof && report.Public {
			use.PassedInPublicAt = report.Completed
		}
		uses = append(uses, use)
	}

	if err := tx.TouchLabels(ctx, uses); err != nil {
		return err
	}
	return tx.TouchProviders(ctx, slices.Collect(maps.Values(starts)))
}

// WaitingJobs is the moved jobs of one repository that a provider has left waiting.
type WaitingJobs struct {
	Repository string
	Provider   string
	Since      time.Time // when the latest of them was queued
	// StartedHere and StartedAnywhere are when the provider last started a job, in this repository and in any.
	StartedHere, StartedAnywhere time.Time
}

// IsStalled reports whether the provider has started no job in the repository since the jobs were queued.
func (w WaitingJobs) IsStalled() bool {
	return !w.StartedHere.After(w.Since)
}

// WaitingWindow returns the period in which a job that is still waiting must have been queued to stall its provider now.
func WaitingWindow(now time.Time) domain.Period {
	return domain.Period{From: now.Add(-noAccessCooldown + time.Millisecond), To: now.Add(-StallAfter + time.Millisecond)}
}

// Stall is a provider that is skipped because it leaves jobs waiting.
type Stall struct {
	Provider   string
	Repository string // empty if it is skipped for every repository
	Until      time.Time
}

// stalls returns the stalls that hold now, the longest first. A job that has started since lifts a stall for the provider,
// and lifts it for a repository only if it started in that repository.
func stalls(waiting []WaitingJobs, now time.Time) (found []Stall) {
	for _, w := range waiting {
		stall := Stall{Provider: w.Provider, Until: w.Since.Add(StallAfter + stallCooldown)}
		if w.StartedAnywhere.After(w.Since) {
			stall.Repository = w.Repository
			if w.StartedHere.IsZero() {
				stall.Until = w.Since.Add(noAccessCooldown)
			}
		}
		if stall.Until.After(now) && w.IsStalled() {
			found = append(found, stall)
		}
	}
	slices.SortFunc(found, func(a, b Stall) int {
		return cmp.Or(b.Until.Compare(a.Until), strings.Compare(a.Repository, b.Repository))
	})
	return found
}

// stalledUntil returns until when each provider is skipped for a repository or, given "", for every repository.
func stalledUntil(stalls []Stall, repository string) map[string]time.Time {
	until := map[string]time.Time{}
	for _, stall := range stalls {
		if stall.Repository == "" || stall.Repository == repository {
			until[stall.Provider] = cmp.Or(until[stall.Provider], stall.Until)
		}
	}
	return until
}
