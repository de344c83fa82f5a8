package sandboxstore

import (
	"math/bits"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// record is a stored sandbox, with which of its tags no other sandbox has.
type record struct {
	sandbox.Sandbox
	unique tagMask
}

// tagMask has a bit for each of a sandbox's tags.
type tagMask int64

func (m tagMask) has(i int) bool { return m&(1<<i) != 0 }
func (m tagMask) first() int     { return bits.TrailingZeros64(uint64(m)) }

type sandboxRow struct {
	OrgID               string                     `db:"org_id"`
	StartedAt           db.UnixMillis              `db:"started_at"`
	Provider            string                     `db:"provider"`
	SandboxID           string                     `db:"sandbox_id"`
	RequestedAt         db.UnixMillis              `db:"requested_at"`
	StoppedAt           db.UnixMillis              `db:"stopped_at"`
	ExpiresAt           db.UnixMillis              `db:"expires_at"`
	SizeClass           string                     `db:"size_class"`
	VCPUs               float64                    `db:"vcpus"`
	MemoryMiB           int64                      `db:"memory_mib"`
	Unsized             bool                       `db:"unsized"`
	Hourly              *pricing.Hourly            `db:"hourly"`
	IncrementMS         int64                      `db:"increment_ms"`
	MinimumMS           int64                      `db:"minimum_ms"`
	RoutedFrom          string                     `db:"routed_from"`
	SizeAsRouted        bool                       `db:"size_as_routed"`
	BaselineHourly      *pricing.Hourly            `db:"baseline_hourly"`
	BaselineIncrementMS int64                      `db:"baseline_increment_ms"`
	BaselineMinimumMS   int64                      `db:"baseline_minimum_ms"`
	Tags                db.JSON[map[string]string] `db:"tags"`
	UniqueTags          tagMask                    `db:"lone_tags"`

	// The rest is derived from the above, for indexes and sums.
	FinalAt     db.UnixMillis `db:"settles_at"`
	RunMS       int64         `db:"run_ms"`
	Cost        pricing.Money `db:"cost"`
	Saved       pricing.Money `db:"saved"`
	RunSample   bool          `db:"run_sample"`
	UniqueKey   *string       `db:"lone_key"`
	UniqueValue *string       `db:"lone_value"`
}

var (
	sandboxesTable  = db.NewTable[sandboxRow]("sandboxes", "org_id", "started_at", "provider", "sandbox_id")
	selectSandboxes = "SELECT " + sandboxesTable.ColumnsOf("s") + " "
)

func newSandboxRow(orgID string, r record) sandboxRow {
	final := r.FinalTotals()
	row := sandboxRow{
		OrgID:        orgID,
		StartedAt:    db.UnixMillis(r.StartedAt),
		Provider:     r.Provider,
		SandboxID:    r.ID,
		RequestedAt:  db.UnixMillis(r.RequestedAt),
		StoppedAt:    db.UnixMillis(r.StoppedAt),
		ExpiresAt:    db.UnixMillis(r.ExpiresAt),
		SizeClass:    r.Size.Class,
		VCPUs:        r.Size.VCPUs,
		MemoryMiB:    r.Size.MemoryMiB,
		Unsized:      r.Unsized,
		RoutedFrom:   r.RoutedFrom,
		SizeAsRouted: r.SizeAsRouted,
		Tags:         db.AsJSON(r.Tags.Map()),
		UniqueTags:   r.unique,
		RunMS:        final.RunMS,
		Cost:         final.Cost,
		Saved:        final.Saved,
		RunSample:    r.IsRunSample(),
	}
	row.Hourly, row.IncrementMS, row.MinimumMS = splitTerms(r.Terms)
	row.BaselineHourly, row.BaselineIncrementMS, row.BaselineMinimumMS = splitTerms(r.BaselineTerms)
	if r.StoppedAt.IsZero() {
		row.FinalAt = db.UnixMillis(r.FinalAt())
	}
	if r.unique != 0 {
		first := r.Tags[r.unique.first()]
		row.UniqueKey = &first.Key
		row.UniqueValue = &first.Value
	}
	return row
}

func (row sandboxRow) record() record {
	return record{unique: row.UniqueTags, Sandbox: sandbox.Sandbox{
		Key:           sandbox.Key{Provider: row.Provider, ID: row.SandboxID},
		RequestedAt:   row.RequestedAt.Time(),
		StartedAt:     row.StartedAt.Time(),
		StoppedAt:     row.StoppedAt.Time(),
		ExpiresAt:     row.ExpiresAt.Time(),
		Size:          sandbox.Size{Class: row.SizeClass, Shape: pricing.Shape{VCPUs: row.VCPUs, MemoryMiB: row.MemoryMiB}},
		Unsized:       row.Unsized,
		Tags:          sandbox.TagsOf(row.Tags.V),
		Terms:         joinTerms(row.Hourly, row.IncrementMS, row.MinimumMS),
		RoutedFrom:    row.RoutedFrom,
		SizeAsRouted:  row.SizeAsRouted,
		BaselineTerms: joinTerms(row.BaselineHourly, row.BaselineIncrementMS, row.BaselineMinimumMS),
	}}
}

func splitTerms(t *pricing.Terms) (hourly *pricing.Hourly, incrementMS, minimumMS int64) {
	if t == nil {
		return nil, 0, 0
	}
	return &t.Hourly, t.Increment.Milliseconds(), t.Minimum.Milliseconds()
}

func joinTerms(hourly *pricing.Hourly, incrementMS, minimumMS int64) *pricing.Terms {
	if hourly == nil {
		return nil
	}
	return &pricing.Terms{
		Hourly:    *hourly,
		Increment: time.Duration(incrementMS) * time.Millisecond,
		Minimum:   time.Duration(minimumMS) * time.Millisecond,
	}
}
