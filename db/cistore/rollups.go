package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// The widths of the rollups' buckets. Every time zone's day starts on a quarter of an hour.
const (
	minute  = time.Minute
	quarter = 15 * time.Minute
	day     = 24 * time.Hour
)

// groupColumns is a reports.Group in a row.
type groupColumns struct {
	Provider     string `db:"provider"`
	Repository   string `db:"repository"`
	WorkflowPath string `db:"workflow_path"`
	WorkflowName string `db:"workflow_name"`
	JobKey       string `db:"job_key"`
}

func newGroupColumns(g reports.Group) groupColumns {
	return groupColumns{
		Provider:     g.Provider,
		Repository:   g.Repository,
		WorkflowPath: g.Workflow.Path,
		WorkflowName: g.Workflow.Name,
		JobKey:       g.Job,
	}
}

func (c groupColumns) toGroup() reports.Group {
	return reports.Group{
		Provider:   c.Provider,
		Repository: c.Repository,
		Workflow:   routing.Workflow{Path: c.WorkflowPath, Name: c.WorkflowName},
		Job:        c.JobKey,
	}
}

// totalsColumns is a routing.Totals in a row. The two convert to each other.
type totalsColumns struct {
	Jobs      int64         `db:"jobs"`
	Routed    int64         `db:"routed"`
	Unpriced  int64         `db:"unpriced"`
	Estimated int64         `db:"estimated"`
	RunMS     int64         `db:"run_ms"`
	Cost      pricing.Money `db:"cost"`
	Saved     pricing.Money `db:"saved"`
	Overhead  pricing.Money `db:"overhead"`
}

// groupBucket is one group's UTC day.
type groupBucket struct {
	StartAt int64 `db:"start_at"`
	groupColumns
}

type groupRollupRow struct {
	OrgID string `db:"org_id"`
	groupBucket
	totalsColumns
}

// providerBucket is one provider's minute, quarter of an hour or UTC day.
type providerBucket struct {
	SpanMS   int64  `db:"span_ms"`
	StartAt  int64  `db:"start_at"`
	Provider string `db:"provider"`
}

type providerAmounts struct {
	Cost  pricing.Money `db:"cost"`  // of all jobs, by when they started, for charts
	Spend pricing.Money `db:"spend"` // of moved jobs, by when they were routed, for spend caps
	// These two are kept by the minute in which the jobs were routed, for the limits on how many are moved.
	Moved      int64 `db:"moved"`
	Concurrent int64 `db:"holds"`
}

type providerRollupRow struct {
	OrgID string `db:"org_id"`
	providerBucket
	providerAmounts
}

var (
	groupRollupTable = db.NewTable[groupRollupRow]("ci_job_sums",
		"org_id", "start_at", "provider", "repository", "workflow_path", "workflow_name", "job_key")
	providerRollupTable = db.NewTable[providerRollupRow]("ci_provider_sums", "org_id", "span_ms", "start_at", "provider")
)

// rollupDeltas collects what a set of job changes adds to each bucket.
type rollupDeltas struct {
	groups    map[groupBucket]routing.Totals
	providers map[providerBucket]*providerAmounts
}

func newRollupDeltas() rollupDeltas {
	return rollupDeltas{groups: map[groupBucket]routing.Totals{}, providers: map[providerBucket]*providerAmounts{}}
}

// add adds a job to its buckets, or with a sign of -1 subtracts it.
func (d rollupDeltas) add(job routing.Job, sign int64) {
	group := groupBucket{StartAt: job.At.Truncate(day).UnixMilli(), groupColumns: newGroupColumns(reports.GroupOf(job))}
	d.groups[group] = d.groups[group].Plus(job.Totals, sign)

	d.provider(job.Provider, job.At, quarter).Cost += pricing.Money(sign) * job.Cost
	if job.Moved > 0 {
		spend := pricing.Money(sign) * job.Spend()
		d.provider(job.Provider, job.RoutedAt, quarter).Spend += spend
		d.provider(job.Provider, job.RoutedAt, day).Spend += spend
		d.provider(job.Provider, job.RoutedAt, minute).Moved += sign * job.Moved
		d.provider(job.Provider, job.RoutedAt, minute).Concurrent += sign * job.Concurrent
	}
}

func (d rollupDeltas) provider(name string, at time.Time, span time.Duration) *providerAmounts {
	bucket := providerBucket{SpanMS: span.Milliseconds(), StartAt: at.Truncate(span).UnixMilli(), Provider: name}
	if d.providers[bucket] == nil {
		d.providers[bucket] = &providerAmounts{}
	}
	return d.providers[bucket]
}

func (o orgTx) updateRollups(ctx context.Context, deltas rollupDeltas) error {
	var groups []groupRollupRow
	for bucket, totals := range deltas.groups {
		if totals != (routing.Totals{}) {
			groups = append(groups, groupRollupRow{OrgID: o.orgID, groupBucket: bucket, totalsColumns: totalsColumns(totals)})
		}
	}
	if err := groupRollupTable.Increment(ctx, o.tx, groups...); err != nil {
		return err
	}

	var providers []providerRollupRow
	for bucket, amounts := range deltas.providers {
		if *amounts != (providerAmounts{}) {
			providers = append(providers, providerRollupRow{OrgID: o.orgID, providerBucket: bucket, providerAmounts: *amounts})
		}
	}
	return providerRollupTable.Increment(ctx, o.tx, providers...)
}
