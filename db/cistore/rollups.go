package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// The widths of the rollups' buckets. Every time zone's day starts on a quarter of an hour.
const (
	minute  = time.Minute
	quarter = 15 * time.Minute
	day     = 24 * time.Hour
)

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

var providerRollupTable = db.NewTable[providerRollupRow]("ci_provider_sums", "org_id", "span_ms", "start_at", "provider")

// rollupDeltas collects what a set of job changes adds to each bucket.
type rollupDeltas map[providerBucket]*providerAmounts

// add adds a job to its buckets, or with a sign of -1 subtracts it.
func (d rollupDeltas) add(job routing.Job, sign int64) {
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
	if d[bucket] == nil {
		d[bucket] = &providerAmounts{}
	}
	return d[bucket]
}

func (o orgTx) updateRollups(ctx context.Context, deltas rollupDeltas) error {
	var providers []providerRollupRow
	for bucket, amounts := range deltas {
		if *amounts != (providerAmounts{}) {
			providers = append(providers, providerRollupRow{OrgID: o.orgID, providerBucket: bucket, providerAmounts: *amounts})
		}
	}
	return providerRollupTable.Increment(ctx, o.tx, providers...)
}
