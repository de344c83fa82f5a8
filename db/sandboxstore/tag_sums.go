package sandboxstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"autopilot/db"
	"autopilot/db/packed"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// Tag sums are a series for each tag key and bucket of time. An entry's key is a tag's value, a NUL and packed facets.
// Its sums are those of the rolled-up runs that started in the bucket: sandboxes, runs, milliseconds and cost.

// maxTagSegment keeps a merge to a few milliseconds. A key with more than that has few runs for each value, so merging saves little.
const maxTagSegment = 1 << 20

// tagWidths are the widths of the buckets, widest first. There are no hours, which have hardly fewer entries than their quarters.
var tagWidths = []int64{week, day, quarterHour}

type tagSeries struct {
	width, startsAt int64
	key             string
}

func (s tagSeries) name() string {
	return fmt.Sprintf("tag %d %d %s", s.width, s.startsAt, s.key)
}

// parseTagSeries returns the bucket of a series' name, without its key.
func parseTagSeries(name string) (s tagSeries, isTag bool) {
	_, err := fmt.Sscanf(name, "tag %d %d", &s.width, &s.startsAt)
	return s, err == nil
}

// tagSeriesIn returns the names of a key's series that make up some spans, except those that have no width.
func tagSeriesIn(key string, spans ...db.Span) (names []string) {
	for _, span := range spans {
		for at := span.From; span.Width > 0 && at < span.To; at += span.Width {
			names = append(names, tagSeries{width: span.Width, startsAt: at, key: key}.name())
		}
	}
	return names
}

// tagSums gathers what some runs add to the stored sums.
type tagSums map[tagSeries]map[string]packed.Sums

func (t tagSums) add(tags sandbox.Tags, charge sandbox.Charge, sign int64) {
	facets := "\x00" + string(appendFacets(nil, charge.Facets))
	sums := packed.Sums{sign * charge.Sandboxes, sign * charge.Runs, sign * charge.RunMS, sign * int64(charge.Cost)}
	for _, tag := range tags {
		entry := tag.Value + facets
		for _, width := range tagWidths {
			series := tagSeries{width: width, startsAt: db.FloorTo(charge.StartedAt.UnixMilli(), width), key: tag.Key}
			entries := t[series]
			if entries == nil {
				entries = map[string]packed.Sums{}
				t[series] = entries
			}
			entries[entry] = entries[entry].Add(sums)
		}
	}
}

func (t tagSums) changes() (changes []seriesChange) {
	for series, entries := range t {
		changes = append(changes, seriesChange{
			series: series.name(), endsAt: new(series.startsAt + series.width), sums: packed.Pack(entries), maxSegment: maxTagSegment,
		})
	}
	return changes
}

// storedStates are stored by their position, so a new one goes at the end.
var storedStates = []sandbox.State{sandbox.Running, sandbox.Paused, sandbox.Stopped, sandbox.Expired, sandbox.Voided}

func flagsOfFacets(f *sandbox.Facets) []*bool {
	return []*bool{&f.Routed, &f.Unpriced, &f.Capped, &f.DefaultSize, &f.CostIsCeiling, &f.SavingIsCeiling}
}

// appendFacets puts last what differs most often, since an entry stores only what differs from the one before.
func appendFacets(to []byte, f sandbox.Facets) []byte {
	to = binary.AppendVarint(to, int64(slices.Index(storedStates, f.State)))
	to = appendFlags(to, flagsOfFacets(&f))
	return packed.AppendText(packed.AppendText(to, f.Provider), f.SizeClass)
}

func readFacets(text string) (f sandbox.Facets, err error) {
	fields := packed.Fields[string]{Rest: text}
	state := fields.Int()
	if state < 0 || state >= int64(len(storedStates)) {
		return f, packed.ErrDamaged
	}
	f.State = storedStates[state]
	setFlags(fields.Int(), flagsOfFacets(&f))
	f.Provider = fields.Text()
	f.SizeClass = fields.Text()
	return f, fields.Err
}

func appendFlags(to []byte, flags []*bool) []byte {
	var bits int64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	return binary.AppendVarint(to, bits)
}

func setFlags(bits int64, flags []*bool) {
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// valueVisitor is given one part of a tag value's figures. A value may have many parts.
type valueVisitor func(value string, part sandbox.Usage)

// tagSumsReader adds up the entries whose facets it admits.
type tagSumsReader struct {
	admits   func(sandbox.Facets) bool
	verdicts map[string]facetsVerdict // by packed facets
}

type facetsVerdict struct{ admitted, unpriced bool }

func eachTagSum(ctx context.Context, q db.Querier, orgID string, series []string, admits func(sandbox.Facets) bool, visit valueVisitor) error {
	t := tagSumsReader{admits: admits, verdicts: map[string]facetsVerdict{}}
	return eachSegment(ctx, q, orgID, series, func(_ string, segment []byte) error { return t.read(segment, visit) })
}

func (t tagSumsReader) read(segment []byte, visit valueVisitor) error {
	var value []byte
	var sums packed.Sums
	var unpriced int64
	flush := func() {
		if sums != (packed.Sums{}) || unpriced != 0 {
			visit(string(value), sandbox.Usage{Sandboxes: sums[0], Runs: sums[1], Unpriced: unpriced, RunMS: sums[2], Cost: pricing.Money(sums[3])})
		}
		sums, unpriced = packed.Sums{}, 0
	}

	entries := packed.NewReader(segment)
	for entries.Next() {
		if entries.Shared <= len(value) {
			flush()
			next, _, found := bytes.Cut(entries.Key, []byte{0})
			if !found {
				return packed.ErrDamaged
			}
			value = append(value[:0], next...)
		}

		verdict, err := t.judge(entries.Key[len(value)+1:])
		if err != nil {
			return err
		}
		if verdict.admitted {
			sums = sums.Add(entries.Sums)
		}
		if verdict.admitted && verdict.unpriced {
			unpriced += entries.Sums[1]
		}
	}
	flush()
	return entries.Err()
}

func (t tagSumsReader) judge(packedFacets []byte) (facetsVerdict, error) {
	if verdict, known := t.verdicts[string(packedFacets)]; known {
		return verdict, nil
	}
	facets, err := readFacets(string(packedFacets))
	verdict := facetsVerdict{admitted: t.admits(facets), unpriced: facets.Unpriced}
	t.verdicts[string(packedFacets)] = verdict
	return verdict, err
}

// valueOfEntry returns the tag value in an entry's key.
func valueOfEntry(key string) string {
	value, _, _ := strings.Cut(key, "\x00")
	return value
}
