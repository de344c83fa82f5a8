package sandboxstore

import (
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	// maxValuesHeld bounds the memory that grouping takes, to about 15 MB. A key such as a run id has millions of values.
	maxValuesHeld = 100_000
	// sketchSlots take 8 MB.
	sketchSlots = 1 << 20
)

var valueSeed = maphash.MakeSeed()

// valueScan gives a visitor every part of some values' figures. It can be run again.
type valueScan func(valueVisitor) error

// topValues returns the n most expensive values that have a run, in order. It may leave out those that cost less than floor.
//
// If there are too many to hold, it scans again for each range of their hashes, and passes over those that a sketch shows to be cheap.
func topValues(n int, floor pricing.Money, scan valueScan) (top []sandbox.TagRow, err error) {
	sums, sketch, err := sumOrSketch(scan)
	switch {
	case err != nil:
		return nil, err
	case sketch == nil:
		top = ranked(nil, sums)
		return top[:min(n, len(top))], nil
	case sketch.highest() < floor:
		return nil, nil
	}

	for first := uint64(0); ; {
		sums, last, err := sumHashRange(scan, first, func(hash uint64) bool { return *sketch.slot(hash) >= floor })
		if err != nil {
			return nil, err
		}
		if top = ranked(top, sums); len(top) >= n {
			top = top[:n]
			floor = max(floor, top[n-1].Cost)
		}
		if last == math.MaxUint64 {
			return top, nil
		}
		first = last + 1
	}
}

// allValues returns every value that has a run, in order, unless there are too many to hold.
func allValues(scan valueScan) (rows []sandbox.TagRow, fits bool, err error) {
	sums := valueSums{}
	err = scan(func(value string, part sandbox.Usage) {
		if len(sums) <= maxValuesHeld {
			sums.add(value, part)
		}
	})
	if err != nil || len(sums) > maxValuesHeld {
		return nil, false, err
	}
	return ranked(nil, sums), true, nil
}

// sumOrSketch sums the values. If there turn out to be too many, it returns a sketch of their costs instead.
func sumOrSketch(scan valueScan) (sums valueSums, sketch costSketch, err error) {
	sums = valueSums{}
	err = scan(func(value string, part sandbox.Usage) {
		if sketch != nil {
			sketch.add(value, part.Cost)
			return
		}
		if sums.add(value, part); len(sums) > maxValuesHeld {
			sketch = make(costSketch, sketchSlots)
			for value, usage := range sums {
				sketch.add(value, usage.Cost)
			}
			sums = nil
		}
	})
	return sums, sketch, err
}

// sumHashRange sums the wanted values whose hash is first or more, up to the last hash for which there is room.
func sumHashRange(scan valueScan, first uint64, isWanted func(hash uint64) bool) (sums valueSums, last uint64, err error) {
	sums, last = valueSums{}, math.MaxUint64
	err = scan(func(value string, part sandbox.Usage) {
		if hash := hashOf(value); hash < first || hash > last || !isWanted(hash) {
			return
		}
		if sums.add(value, part); len(sums) > maxValuesHeld {
			last = first + (last-first)/2
			maps.DeleteFunc(sums, func(value string, _ *sandbox.Usage) bool { return hashOf(value) > last })
		}
	})
	return sums, last, err
}

func hashOf(value string) uint64 {
	return maphash.String(valueSeed, value)
}

type valueSums map[string]*sandbox.Usage

func (s valueSums) add(value string, part sandbox.Usage) {
	if sum := s[value]; sum != nil {
		*sum = sum.Add(part)
	} else {
		s[strings.Clone(value)] = new(part) // or it would keep a whole segment alive
	}
}

// ranked adds to rows the values that have a run, and sorts them all.
func ranked(rows []sandbox.TagRow, sums valueSums) []sandbox.TagRow {
	rows = slices.Grow(rows, len(sums))
	for value, usage := range sums {
		if usage.AllRuns() > 0 {
			rows = append(rows, sandbox.TagRow{Tag: sandbox.Tag{Value: value}, Usage: *usage})
		}
	}
	slices.SortFunc(rows, sandbox.TagRow.Compare)
	return rows
}

// costSketch is a count-min sketch of one row. No value's cost is negative, so its slot is an upper bound on it.
// Its length must be a power of two.
type costSketch []pricing.Money

func (s costSketch) slot(hash uint64) *pricing.Money {
	return &s[hash&uint64(len(s)-1)]
}

func (s costSketch) add(value string, cost pricing.Money) {
	slot := s.slot(hashOf(value))
	*slot = slot.Plus(cost)
}

func (s costSketch) highest() pricing.Money {
	return slices.Max(s)
}
