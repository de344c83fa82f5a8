package cistore

import (
	"encoding/binary"
	"errors"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// A chunk of ci_charges is a sequence of records. A record is the id of its facets as a uvarint, the length of its payload in
// one byte, and the payload, so that a filter can pass over it unread.
//
// A payload is the numbers of a reports.Charge as uvarints, in the order that packCharge writes them. To change the format,
// write a migration that fills ci_unpacked_organizations again.

var errCorruptChunk = errors.New("a chunk of ci_charges is corrupt")

// The flags of a payload. Each says that some fields follow, which are otherwise zero.
const (
	hasUnusualTotals = 1 << iota
	hasRun
)

type record struct {
	facets  int64
	payload []byte
}

func (r record) appendTo(chunk []byte) []byte {
	chunk = binary.AppendUvarint(chunk, uint64(r.facets))
	chunk = append(chunk, byte(len(r.payload)))
	return append(chunk, r.payload...)
}

// cutRecord returns the first record of a chunk, and what follows it.
func cutRecord(chunk []byte) (first record, rest []byte, err error) {
	facets, n := binary.Uvarint(chunk)
	if n <= 0 || n == len(chunk) || n+1+int(chunk[n]) > len(chunk) {
		return record{}, nil, errCorruptChunk
	}
	end := n + 1 + int(chunk[n])
	return record{facets: int64(facets), payload: chunk[n+1 : end]}, chunk[end:], nil
}

// packCharge returns the payload of a charge in the bucket that starts at a time.
func packCharge(c reports.Charge, startAt int64) (payload []byte) {
	put := func(numbers ...int64) {
		for _, number := range numbers {
			payload = binary.AppendUvarint(payload, uint64(number))
		}
	}

	var flags int64
	if c.Totals != (routing.Totals{Jobs: c.Jobs, RunMS: c.RunMS, Cost: c.Cost}) {
		flags |= hasUnusualTotals
	}
	if c.Ran {
		flags |= hasRun
	}
	put(c.AtMS-startAt, flags, int64(c.Run), c.Jobs, c.RunMS, int64(c.Cost))
	if flags&hasUnusualTotals != 0 {
		put(c.Routed, c.Unpriced, c.Estimated, int64(c.Saved), int64(c.Overhead))
	}
	if c.Ran {
		put(c.BilledMS, c.WaitMS-reports.NoWait, int64(c.Outcome), int64(c.Attempt))
		payload = binary.LittleEndian.AppendUint32(payload, c.Name)
		payload = binary.LittleEndian.AppendUint64(payload, c.Commit)
	}
	return payload
}

// unpackCharge reverses packCharge.
func unpackCharge(payload []byte, startAt int64, c *reports.Charge) error {
	const hashBytes = 4 + 8
	r := numberReader{data: payload}
	*c = reports.Charge{AtMS: startAt + r.next(), WaitMS: reports.NoWait}
	flags := r.next()
	c.Run = uint64(r.next())
	c.Jobs = r.next()
	c.RunMS = r.next()
	c.Cost = pricing.Money(r.next())
	if flags&hasUnusualTotals != 0 {
		c.Routed = r.next()
		c.Unpriced = r.next()
		c.Estimated = r.next()
		c.Saved = pricing.Money(r.next())
		c.Overhead = pricing.Money(r.next())
	}
	if flags&hasRun != 0 {
		c.Ran = true
		c.BilledMS = r.next()
		c.WaitMS += r.next()
		c.Outcome = routing.Outcome(r.next())
		c.Attempt = int(r.next())
		if len(payload)-r.read != hashBytes {
			return errCorruptChunk
		}
		c.Name = binary.LittleEndian.Uint32(payload[r.read:])
		c.Commit = binary.LittleEndian.Uint64(payload[r.read+4:])
	}
	if r.failed {
		return errCorruptChunk
	}
	return nil
}

type numberReader struct {
	data   []byte
	read   int
	failed bool
}

func (r *numberReader) next() int64 {
	number, n := binary.Uvarint(r.data[r.read:])
	if n <= 0 {
		r.failed = true
		return 0
	}
	r.read += n
	return int64(number)
}
