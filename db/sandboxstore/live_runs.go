package sandboxstore

import (
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"autopilot/db"
	"autopilot/db/packed"
	"autopilot/domain/sandbox"
)

// Every report works out every live run, and reading their rows would be nearly all of its time. So they are also kept packed,
// in a few series. An entry's key is a run's record, and its first sum is 1, or -1 to take the run away.

// liveSeries spread the runs by their id, so that no merge is large. Changing their number needs the records packed again.
var liveSeries = func() (names []string) {
	for i := range 16 {
		names = append(names, "live "+strconv.Itoa(i))
	}
	return names
}()

// liveSums gathers the live runs that a commit adds and takes away, by series.
type liveSums map[string]map[string]packed.Sums

func (l liveSums) add(run sandbox.Run, sign int64) {
	series := liveSeries[int(crc32.ChecksumIEEE([]byte(run.ID))%uint32(len(liveSeries)))]
	if l[series] == nil {
		l[series] = map[string]packed.Sums{}
	}
	record := liveRecord(run)
	l[series][record] = l[series][record].Add(packed.Sums{sign})
}

func (l liveSums) changes() (changes []seriesChange) {
	for series, entries := range l {
		// Only a merge frees a run that has been taken away, so none is too large.
		changes = append(changes, seriesChange{series: series, sums: packed.Pack(entries), maxSegment: math.MaxInt})
	}
	return changes
}

// liveRuns are all of a snapshot's live runs, which its reports share.
type liveRuns struct {
	records []string
	isRead  bool
	// charged holds each of records as of asOf.
	charged []liveRun
	asOf    time.Time
}

type liveRun struct {
	sandbox.Charge
	id   string
	tags packedTags
}

func (l *liveRuns) read(ctx context.Context, q db.Querier, orgID string) error {
	if l.isRead {
		return nil
	}
	segments := map[string][][]byte{}
	err := eachSegment(ctx, q, orgID, liveSeries, func(series string, sums []byte) error {
		segments[series] = append(segments[series], slices.Clone(sums))
		return nil
	})
	if err != nil {
		return err
	}

	var records []string
	for _, series := range liveSeries {
		merged, err := packed.Merge(segments[series]...)
		if err != nil {
			return err
		}
		entries := packed.NewReader(merged)
		for entries.Next() {
			if entries.Sums != (packed.Sums{1}) {
				return fmt.Errorf("%w: to pack them again, insert %q into sandbox_unpacked_organizations and restart", packed.ErrDamaged, orgID)
			}
			records = append(records, string(entries.Key))
		}
		if err := entries.Err(); err != nil {
			return err
		}
	}
	l.records, l.isRead = records, true
	return nil
}

// chargedAt returns every live run, the voided ones too, as of now.
func (l *liveRuns) chargedAt(ctx context.Context, q db.Querier, orgID string, now time.Time) ([]liveRun, error) {
	if err := l.read(ctx, q, orgID); err != nil || l.asOf.Equal(now) {
		return l.charged, err
	}
	charged := make([]liveRun, len(l.records))
	var d recordDecoder
	for i, record := range l.records {
		if err := d.decode(record); err != nil {
			return nil, err
		}
		charged[i] = liveRun{Charge: d.run.ChargeAt(now), id: d.run.ID, tags: d.tags}
	}
	l.charged, l.asOf = charged, now
	return charged, nil
}

// open returns the runs whose figures still change with time, except for voided ones. Each is decoded as it is visited.
func (l *liveRuns) open(ctx context.Context, q db.Querier, orgID string) (iter.Seq[sandbox.Run], error) {
	if err := l.read(ctx, q, orgID); err != nil {
		return nil, err
	}
	var check recordDecoder
	for _, record := range l.records {
		if err := check.decode(record); err != nil {
			return nil, err
		}
	}

	return func(yield func(sandbox.Run) bool) {
		var d recordDecoder
		for _, record := range l.records {
			_ = d.decode(record) // checked above
			if d.run.IsFinal() || d.run.Voided {
				continue
			}
			run := d.run
			run.Tags = slices.Collect(d.tags.all())
			if !yield(run) {
				return
			}
		}
	}, nil
}
