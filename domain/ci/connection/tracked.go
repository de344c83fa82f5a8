package connection

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

const (
	// A small account is polled every minInterval, and a larger one less often, so that its active repositories fit the rate limit.
	minInterval           = time.Minute
	maxInterval           = 5 * time.Minute
	intervalPerRepository = 3 * time.Second
	// What has been quiet for a while is next looked at after that time divided by quietDivisor, and within maxDelay.
	quietDivisor = 12
	maxDelay     = time.Hour
	// Where nothing is expected, the limit is maxIdleDelay. A repository is dormant once even a monthly schedule would have run.
	maxIdleDelay = 24 * time.Hour
	dormantAfter = 35 * 24 * time.Hour
	// A poll that is longGap late, and finds runs, reopens its repository's import.
	longGap = time.Hour

	// pollOverlap allows for a run that GitHub lists late, and for clocks that differ.
	pollOverlap = 10 * time.Minute
	// A re-run keeps its run's place in the list. So every sweepInterval, the runs that could have had one are listed again.
	sweepInterval = 3 * time.Hour
	rerunPeriod   = 31 * 24 * time.Hour
	// maxRunTime is the longest that GitHub lets a run last. Until then a run is remembered, so that it is not fetched twice.
	maxRunTime = 35 * 24 * time.Hour
	// jobLag is how long after a run's end its jobs may still be listed as unfinished.
	jobLag = time.Hour
	// maxQueueTime is how long GitHub lets a job wait for a runner. One that is listed as queued for longer is stuck.
	maxQueueTime = 24 * time.Hour

	firstRetry = 5 * time.Second
	// The import reports a repository, and no longer waits for it, after maxFailures in a row. It gives a run runPatience.
	maxFailures = 3
	runPatience = time.Hour
)

// interval returns how often the list of repositories, and each active one, is polled.
func (p Progress) interval() time.Duration {
	return min(max(time.Duration(p.Repositories)*intervalPerRepository, minInterval), maxInterval)
}

// nextCheck returns when to look again at something that last changed at activeAt.
func (p Progress) nextCheck(activeAt, now time.Time, limit time.Duration) time.Time {
	return now.Add(min(max(now.Sub(activeAt)/quietDivisor, p.interval()), limit))
}

// backoff returns the delay after so many failures in a row, which doubles with each.
func backoff(first time.Duration, failures int, limit time.Duration) time.Duration {
	const maxDoublings = 20 // far past any limit, and far short of an overflow
	return min(first<<min(failures-1, maxDoublings), limit)
}

// TrackedRepository is a repository, and how far its runs have been listed.
type TrackedRepository struct {
	Repository
	Position Position
	PollAt   time.Time
	Imported bool // every run that it had at first, or after an outage, has been read
	// Gone is set while GitHub does not list it. Its position is kept, so that no run is counted again if it comes back.
	Gone bool

	// While there is a Problem, nothing but a poll is tried.
	Problem  *Problem
	Failures int
}

// Position is how far a repository's runs have been listed. It is stored as this JSON.
type Position struct {
	PolledAt time.Time `json:"polled_at,omitzero"`
	SweptAt  time.Time `json:"swept_at,omitzero"`
	ActiveAt time.Time `json:"active_at,omitzero"` // when one of its newest runs last changed
	// PlannedAt is when the last poll meant the next to be. A push or a failure moves PollAt, but not this.
	PlannedAt time.Time `json:"planned_at,omitzero"`

	// Version and PageStart are of the last page of newest runs. PageStart is zero if no run is older than the page.
	Version   string    `json:"version,omitempty"`
	PageStart time.Time `json:"page_start,omitzero"`

	Unlisted Windows `json:"unlisted,omitempty"`
}

// IsSkipped reports whether the import has stopped waiting for the repository. It is still tried now and then.
func (r TrackedRepository) IsSkipped() bool {
	return r.Problem != nil && (r.Problem.isDenial() || r.Failures >= maxFailures)
}

// listedAs returns the repository with what a new listing says of it. A push, a new name, a return or leaving the archive
// makes its poll due.
func (r TrackedRepository) listedAs(listed Repository, now time.Time) TrackedRepository {
	isNew := listed.Name != r.Name || r.Gone
	if isNew {
		r.Problem = nil
		r.Failures = 0
	}
	if r.Problem == nil && (isNew || listed.PushedAt.After(r.PushedAt) || r.Archived && !listed.Archived) {
		r.PollAt = now
	}
	r.Repository = listed
	r.Gone = false
	return r
}

// remembersFrom returns the creation time of the oldest run that is sure to be remembered, if it has been listed.
func (r TrackedRepository) remembersFrom(p Progress) time.Time {
	return domain.Later(p.Since, r.Position.SweptAt.Add(-maxRunTime))
}

// polled returns the repository after a poll. Whatever may have changed that the page does not reach back to becomes unlisted:
// the whole period at first, and later the time since the last poll, however long ago that was.
func (r TrackedRepository) polled(page RunPage, p Progress, now time.Time) TrackedRepository {
	at := &r.Position
	if now.Sub(at.PlannedAt) > longGap && slices.ContainsFunc(page.Runs, func(run Run) bool { return run.UpdatedAt.After(at.PolledAt) }) {
		r.Imported = false
	}

	from := now
	if !page.Unchanged {
		from = at.PolledAt.Add(-pollOverlap)
		at.Version = page.Version
		at.PageStart = time.Time{}
		for _, run := range page.Runs {
			at.ActiveAt = domain.Later(at.ActiveAt, run.UpdatedAt)
			if page.HasOlder && (at.PageStart.IsZero() || run.CreatedAt.Before(at.PageStart)) {
				at.PageStart = run.CreatedAt
			}
		}
	}
	if len(at.Unlisted) == 0 {
		r.Failures = 0
		if now.Sub(at.SweptAt) >= sweepInterval {
			from = domain.Earlier(from, at.SweptAt.Add(-rerunPeriod))
			at.SweptAt = now
		}
	}
	if from = domain.Later(from, p.Since); !at.PageStart.Before(from) {
		at.Unlisted = at.Unlisted.with(Window{From: from, To: at.PageStart})
	}

	at.PolledAt = now
	r.Problem = nil
	r.PollAt = r.nextPoll(p, now)
	at.PlannedAt = r.PollAt
	return r
}

// nextPoll spares the rate limit, which counts even an unchanged answer once the token has changed, as an App's does hourly.
func (r TrackedRepository) nextPoll(p Progress, now time.Time) time.Time {
	activeAt := domain.Later(r.Position.ActiveAt, r.PushedAt)
	if r.Archived || now.Sub(activeAt) >= dormantAfter {
		return now.Add(maxIdleDelay)
	}
	return p.nextCheck(activeAt, now, maxDelay)
}

func (r TrackedRepository) failed(problem *Problem, p Progress, now time.Time) TrackedRepository {
	first := firstRetry
	if problem.isDenial() {
		first = p.interval()
	}
	r.Problem = problem
	r.Failures++
	r.PollAt = now.Add(backoff(first, r.Failures, maxDelay))
	return r
}

// TrackedRun is a run, and whether its jobs have been read.
type TrackedRun struct {
	Run
	RepositoryID int64
	DueAt        time.Time // when its jobs are to be read; zero once nothing more is expected of them
	Fetched      bool      // they have been read since the run was last listed as changed
	Followed     bool      // they have been read at least once
	Idle         bool      // they were not going to change unless the run did
	Jobs         int       // how many of them Progress.Jobs counts

	Failures     int
	FailingSince time.Time
	Skipped      bool // the import has stopped waiting for it, but it is still tried now and then
}

// fetched returns the run after its jobs have been read. It stays due for as long as any of them may yet change.
func (r TrackedRun) fetched(jobs []routing.JobEvent, p Progress, now time.Time) TrackedRun {
	r = r.settled()
	r.Jobs = max(r.Jobs, len(jobs))

	// A job can start or end with no change to its run. An approval does change it.
	quiet := now.Sub(r.UpdatedAt)
	r.Idle = quiet >= jobLag && !slices.ContainsFunc(jobs, func(job routing.JobEvent) bool {
		return job.Stage == routing.InProgress || job.Stage == routing.Queued && !job.Gated && now.Sub(job.Created) < maxQueueTime
	})

	hasUnfinishedJob := slices.ContainsFunc(jobs, func(job routing.JobEvent) bool { return job.Stage != routing.Completed })
	if !r.Completed && quiet < maxRunTime || hasUnfinishedJob && quiet < jobLag {
		limit := maxDelay
		if r.Idle {
			limit = maxIdleDelay
		}
		r.DueAt = p.nextCheck(r.UpdatedAt, now, limit)
	}
	return r
}

// isStillIdle reports whether the run's current state shows that its jobs are as they were last read.
func (r TrackedRun) isStillIdle(current Run) bool {
	return r.Fetched && r.Idle && current.Attempt == r.Attempt && current.Completed == r.Completed && current.UpdatedAt.Equal(r.UpdatedAt)
}

func (r TrackedRun) failed(now time.Time) TrackedRun {
	if r.Failures == 0 {
		r.FailingSince = now
	}
	r.Failures++
	r.Skipped = r.hasFailedFor(runPatience, now)
	r.DueAt = now.Add(backoff(firstRetry, r.Failures, maxDelay))
	return r
}

func (r TrackedRun) hasFailedFor(d time.Duration, now time.Time) bool {
	return r.Failures > 0 && now.Sub(r.FailingSince) >= d
}

// settled returns the run with nothing left to read, and its failures forgotten.
func (r TrackedRun) settled() TrackedRun {
	return TrackedRun{Run: r.Run, RepositoryID: r.RepositoryID, Fetched: true, Followed: true, Jobs: r.Jobs}
}
