package sandboxstore

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"strconv"
	"time"
	"unique"

	"autopilot/db"
	"autopilot/db/packed"
	"autopilot/domain"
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
	segments lazy[liveSegments]
	// charged holds each run as of asOf.
	charged []liveRun
	asOf    time.Time
}

// liveRun is a sandbox.Charge in less room, with the run's names.
type liveRun struct {
	facets *sandbox.Facets // shared with its neighbors, if theirs are the same
	sandbox.Sums
	startedAt int64
	id        string
	tags      packedTags
}

func (r *liveRun) endsAt() int64 {
	return r.startedAt + r.RunMS
}

// liesIn reports whether the run counts in a span as a whole, on either basis.
func (r *liveRun) liesIn(span db.Span) bool {
	return r.startedAt >= span.From && r.startedAt < span.To && r.endsAt() <= span.To
}

func (r *liveRun) charge() sandbox.Charge {
	return sandbox.Charge{Facets: *r.facets, Sums: r.Sums, StartedAt: time.UnixMilli(r.startedAt)}
}

func (l *liveRuns) read(ctx context.Context, q db.Querier, orgID string) (liveSegments, error) {
	return l.segments.get(func() (liveSegments, error) {
		segments := liveSegments{orgID: orgID, bySeries: map[string][]unique.Handle[string]{}}
		err := eachSegment(ctx, q, orgID, liveSeries, func(series string, sums []byte) error {
			segments.bySeries[series] = append(segments.bySeries[series], unique.Make(string(sums)))
			return nil
		})
		return segments, err
	})
}

// chargedAt returns every live run, the voided ones too, as of now.
func (l *liveRuns) chargedAt(ctx context.Context, q db.Querier, orgID string, now time.Time) ([]liveRun, error) {
	segments, err := l.read(ctx, q, orgID)
	if err != nil || l.asOf.Equal(now) {
		return l.charged, err
	}

	charged := make([]liveRun, 0, segments.count())
	facets := &sandbox.Facets{}
	err = segments.each(func(d *recordDecoder) bool {
		charge := d.run.ChargeAt(now)
		if charge.Facets != *facets {
			facets = new(charge.Facets)
		}
		charged = append(charged, liveRun{facets: facets, Sums: charge.Sums, startedAt: charge.StartedAt.UnixMilli(), id: d.run.ID, tags: d.tags})
		return true
	})
	if err != nil {
		return nil, err
	}
	l.charged, l.asOf = charged, now
	return charged, nil
}

// open returns the runs whose figures still change with time, except for voided ones. Each is decoded as it is visited,
// since all of them would take several times the memory.
func (l *liveRuns) open(ctx context.Context, q db.Querier, orgID string) (iter.Seq[sandbox.Run], error) {
	segments, err := l.read(ctx, q, orgID)
	if err == nil && l.charged == nil {
		// An iterator cannot fail, so every record must have been decoded once.
		err = segments.each(func(*recordDecoder) bool { return true })
	}
	if err != nil {
		return nil, err
	}

	return func(yield func(sandbox.Run) bool) {
		_ = segments.each(func(d *recordDecoder) bool {
			if d.run.IsFinal() || d.run.Voided {
				return true
			}
			run := d.run
			run.Tags = d.tags.unpack()
			return yield(run)
		})
	}, nil
}

// liveSegments are an organization's live series as they are stored.
type liveSegments struct {
	orgID string
	// The large segments seldom change, so snapshots that overlap share them.
	bySeries map[string][]unique.Handle[string]
}

// count is quick, and spares a large slice of the runs from growing. It is right only if no segment is damaged.
func (s liveSegments) count() (runs int) {
	for _, segments := range s.bySeries {
		for _, segment := range segments {
			for entries := packed.NewReader(segment.Value()); entries.Next(); {
				runs += cmp.Compare(entries.Sums[0], 0)
			}
		}
	}
	return max(runs, 0)
}

// each decodes one run after another, until visit returns false.
func (s liveSegments) each(visit func(*recordDecoder) bool) error {
	var d recordDecoder
	for _, series := range liveSeries {
		entries := packed.NewMergeReader(domain.Map(s.bySeries[series], unique.Handle[string].Value))
		for entries.Next() {
			if entries.Sums != (packed.Sums{1}) || d.decode(entries.Reader) != nil {
				return s.errDamaged()
			}
			if !visit(&d) {
				return nil
			}
		}
		if entries.Err() != nil {
			return s.errDamaged()
		}
	}
	return nil
}

func (s liveSegments) errDamaged() error {
	return fmt.Errorf("%w: to pack them again, insert %q into sandbox_unpacked_organizations and restart", packed.ErrDamaged, s.orgID)
}
