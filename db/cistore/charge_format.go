package cistore

import (
	"encoding/binary"
	"errors"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// A chunk of ci_charges is a sequence of records, each a reports.Charge and the id of its facets. The fields have fixed places,
// which makes a record several times quicker to read than varints would. To change the format, write a migration that fills
// ci_unpacked_organizations again.
//
// These are the offsets of the fields, which are little-endian. Lengths of time are at most 35 days, and so fit 32 bits.
const (
	facetsAt     = 0
	flagsAt      = 4
	outcomeAt    = 5
	attemptAt    = 6
	timeAt       = 8 // since the start of the quarter hour
	runMSAt      = 12
	roundingMSAt = 16
	waitMSAt     = 20
	nameAt       = 24
	runAt        = 28
	commitAt     = 36
	costAt       = 44
	shortRecord  = 52

	// Only a job that was routed, or is unusual in some other way, has the rest of its totals.
	jobsAt      = 52
	routedAt    = 56
	unpricedAt  = 60
	estimatedAt = 64
	savedAt     = 68
	overheadAt  = 76
	longRecord  = 84
)

const (
	flagLong = 1 << iota
	flagRan
	flagBilled
	flagWaited
)

var (
	order           = binary.LittleEndian
	errCorruptChunk = errors.New("a chunk of ci_charges ends within a record")
)

type record []byte

// cutRecord returns the first record of a chunk, and what follows it.
func cutRecord(chunk []byte) (first record, rest []byte, err error) {
	size := shortRecord
	if len(chunk) > flagsAt && chunk[flagsAt]&flagLong != 0 {
		size = longRecord
	}
	if len(chunk) < size {
		return nil, nil, errCorruptChunk
	}
	return chunk[:size], chunk[size:], nil
}

func (r record) facets() int64 {
	return int64(order.Uint32(r[facetsAt:]))
}

// packCharge returns the record of a charge, for the bucket that it counts in.
func packCharge(facets int64, c reports.Charge) record {
	r := make(record, longRecord)
	order.PutUint32(r[facetsAt:], uint32(facets))
	r[outcomeAt] = byte(c.Outcome)
	order.PutUint16(r[attemptAt:], uint16(c.Attempt))
	order.PutUint32(r[timeAt:], uint32(c.AtMS-bucketOf(c)))
	order.PutUint32(r[runMSAt:], uint32(c.RunMS))
	order.PutUint32(r[nameAt:], c.Name)
	order.PutUint64(r[runAt:], c.Run)
	order.PutUint64(r[commitAt:], c.Commit)
	order.PutUint64(r[costAt:], uint64(c.Cost))
	if c.Ran {
		r[flagsAt] |= flagRan
	}
	if c.BilledMS > 0 {
		r[flagsAt] |= flagBilled
		order.PutUint32(r[roundingMSAt:], uint32(c.BilledMS-c.RunMS))
	}
	if c.WaitMS != reports.NoWait {
		r[flagsAt] |= flagWaited
		order.PutUint32(r[waitMSAt:], uint32(c.WaitMS))
	}
	if c.Totals == (routing.Totals{Jobs: r.usualJobs(), RunMS: c.RunMS, Cost: c.Cost}) {
		return r[:shortRecord]
	}

	r[flagsAt] |= flagLong
	order.PutUint32(r[jobsAt:], uint32(c.Jobs))
	order.PutUint32(r[routedAt:], uint32(c.Routed))
	order.PutUint32(r[unpricedAt:], uint32(c.Unpriced))
	order.PutUint32(r[estimatedAt:], uint32(c.Estimated))
	order.PutUint64(r[savedAt:], uint64(c.Saved))
	order.PutUint64(r[overheadAt:], uint64(c.Overhead))
	return r
}

func (r record) usualJobs() int64 {
	if r[flagsAt]&flagRan == 0 {
		return 0
	}
	return 1
}

// unpack reverses packCharge, for a record in the bucket that starts at a time.
func (r record) unpack(startAt int64, c *reports.Charge) {
	flags := r[flagsAt]
	c.Totals = routing.Totals{Jobs: r.usualJobs(), RunMS: r.number(runMSAt), Cost: r.money(costAt)}
	c.AtMS = startAt + r.number(timeAt)
	c.Ran = flags&flagRan != 0
	c.Outcome = routing.Outcome(r[outcomeAt])
	c.Attempt = int(order.Uint16(r[attemptAt:]))
	c.Name = order.Uint32(r[nameAt:])
	c.Run = order.Uint64(r[runAt:])
	c.Commit = order.Uint64(r[commitAt:])
	c.BilledMS = 0
	if flags&flagBilled != 0 {
		c.BilledMS = c.RunMS + r.number(roundingMSAt)
	}
	c.WaitMS = reports.NoWait
	if flags&flagWaited != 0 {
		c.WaitMS = r.number(waitMSAt)
	}
	if flags&flagLong != 0 {
		c.Jobs = r.number(jobsAt)
		c.Routed = r.number(routedAt)
		c.Unpriced = r.number(unpricedAt)
		c.Estimated = r.number(estimatedAt)
		c.Saved = r.money(savedAt)
		c.Overhead = r.money(overheadAt)
	}
}

func (r record) number(at int) int64 {
	return int64(order.Uint32(r[at:]))
}

func (r record) money(at int) pricing.Money {
	return pricing.Money(order.Uint64(r[at:]))
}
