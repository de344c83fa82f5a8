package reports

import (
	"math"
	"slices"
	"time"

	"autopilot/domain/ci/routing"
)

// Stats is how the jobs that have ended went.
type Stats struct {
	Billed time.Duration
	// Finished counts the jobs that passed or failed. One that was canceled shows neither.
	Finished int64
	Failed   int64
	Run      Spread
	Wait     Spread
}

// FailureRate returns the share of the finished jobs that failed, or false if none finished.
func (s Stats) FailureRate() (rate float64, known bool) {
	if s.Finished == 0 {
		return 0, false
	}
	return float64(s.Failed) / float64(s.Finished), true
}

func (s *Stats) count(c *Charge) {
	s.Billed += millis(c.BilledMS)
	if c.Outcome == routing.Passed || c.Outcome == routing.Failed {
		s.Finished++
	}
	if c.Outcome == routing.Failed {
		s.Failed++
	}
	s.Run.Count++
	if c.WaitMS != NoWait {
		s.Wait.Count++
	}
}

// add adds up all but the percentiles.
func (s *Stats) add(other Stats) {
	s.Billed += other.Billed
	s.Finished += other.Finished
	s.Failed += other.Failed
	s.Run.Count += other.Run.Count
	s.Wait.Count += other.Wait.Count
}

// Spread describes some lengths of time. It is zero if there are none.
type Spread struct {
	Count  int64
	Median time.Duration
	P95    time.Duration // the least that 95% of them do not exceed
}

// spreadFiller completes a Spread whose Count is set, from its values in ascending order.
type spreadFiller struct {
	spread *Spread
	seen   int64
	next   int64 // the next rank that is needed, counted from 1
}

func (f *spreadFiller) take(ms uint32) {
	f.seen++
	if f.seen >= f.next {
		f.record(millis(int64(ms)))
	}
}

func (f *spreadFiller) record(value time.Duration) {
	count := f.spread.Count
	lower := (count + 1) / 2
	upper := count/2 + 1
	p95 := (95*count + 99) / 100
	if f.seen == lower {
		f.spread.Median += value / 2
	}
	if f.seen == upper {
		f.spread.Median += value / 2
	}
	if f.seen == p95 {
		f.spread.P95 = value
	}

	f.next = math.MaxInt64
	for _, rank := range []int64{lower, upper, p95} {
		if rank > f.seen {
			f.next = min(f.next, rank)
		}
	}
}

// sample is one job's run time or wait. No job runs or waits for more than 35 days, which fits.
type sample struct {
	ms    uint32
	place uint32 // the index of its facets, and in the lowest bits that of its bucket of time
}

// bucketBits suffice because no period has more than 93 buckets.
const bucketBits = 7

func newSample(ms int64, facets, bucket int) sample {
	return sample{ms: uint32(ms), place: uint32(facets<<bucketBits | bucket)}
}

func (s sample) facets() uint32 { return s.place >> bucketBits }

func (s sample) bucket() uint32 { return s.place % (1 << bucketBits) }

// appendSample doubles a full slice. append grows a large one by a quarter, and would allocate five times its final size.
func appendSample(samples []sample, s sample) []sample {
	if len(samples) == cap(samples) {
		samples = slices.Grow(samples, len(samples))
	}
	return append(samples, s)
}

// sortSamples returns the samples in ascending order. It is a radix sort, since a sort by comparison would take most of a report's time.
func sortSamples(samples []sample) []sample {
	const digitBits = 11
	const mask = 1<<digitBits - 1
	sorted := make([]sample, len(samples))
	for shift := 0; shift < 32; shift += digitBits {
		var positions [mask + 2]int
		for _, s := range samples {
			positions[s.ms>>shift&mask+1]++
		}
		for digit := range mask {
			positions[digit+1] += positions[digit]
		}
		for _, s := range samples {
			digit := s.ms >> shift & mask
			sorted[positions[digit]] = s
			positions[digit]++
		}
		samples, sorted = sorted, samples
	}
	return samples
}

func millis(ms int64) time.Duration {
	return time.Duration(ms) * time.Millisecond
}
