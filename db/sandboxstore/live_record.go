package sandboxstore

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"autopilot/db/packed"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// A live run's record is its kind, which is all that it has in common with many others, and then the rest. Records are stored
// in order, so each kind is stored and decoded only once in a row.
//
// A run is taken away by a record with the same bytes. Any change to the format therefore needs the records packed again.

func flagsOfRun(r *sandbox.Run) []*bool {
	return []*bool{&r.Paused, &r.EndedByAdmin, &r.Voided, &r.Finalized, &r.Unsized, &r.SizeAsRouted}
}

func flagsOfTerms(t *pricing.Terms) []*bool {
	return []*bool{&t.AssumesFullCPU, &t.OwnRate}
}

func appendInts(to []byte, values ...int64) []byte {
	for _, value := range values {
		to = binary.AppendVarint(to, value)
	}
	return to
}

func liveRecord(r sandbox.Run) string {
	r.Finalized = r.Finalized && r.StoppedAt.IsZero() // as it is read back from its row
	kind := appendFlags(make([]byte, 0, 128), flagsOfRun(&r))
	for _, text := range []string{r.Provider, r.RoutedFrom, r.Size.Class, r.GPU.Type} {
		kind = packed.AppendText(kind, text)
	}
	kind = appendInts(kind, int64(math.Float64bits(r.Size.VCPUs)), r.Size.MemoryMiB, int64(r.GPU.Count))
	kind = appendTerms(appendTerms(kind, r.Terms), r.BaselineTerms)

	activeCPU := int64(-1)
	if r.ActiveCPU != nil {
		activeCPU = r.ActiveCPU.Milliseconds()
	}
	record := packed.AppendText(make([]byte, 0, 256), kind)
	for _, at := range []time.Time{r.StartedAt, r.RequestedAt, r.StoppedAt, r.ExpiresAt, r.CapAt} {
		record = binary.AppendVarint(record, millisOrZero(at))
	}
	record = appendInts(record, int64(r.Number), int64(r.Reserved), activeCPU)
	return string(appendTags(packed.AppendText(record, r.ID), r.Tags))
}

func appendTerms(to []byte, t *pricing.Terms) []byte {
	if t == nil {
		return binary.AppendVarint(to, -1)
	}
	to = appendFlags(to, flagsOfTerms(t))
	return appendInts(to, int64(t.Hourly), t.Increment.Milliseconds(), t.Minimum.Milliseconds(), int64(t.IdleHourly), int64(t.BusyCPUHourly))
}

// recordDecoder decodes one record after another into the same Run, which has no Tags.
type recordDecoder struct {
	run  sandbox.Run
	tags packedTags
	kind string
}

// decode reads the record that a reader stands at. The id and the tags are parts of its blob, and not copies.
func (d *recordDecoder) decode(entry *packed.Reader[string]) error {
	fields := packed.Fields[[]byte]{Rest: entry.Key}
	if kind := fields.Text(); string(kind) != d.kind {
		if err := d.decodeKind(string(kind)); err != nil {
			return err
		}
	}

	r := &d.run
	r.StartedAt = timeOrZero(fields.Int())
	r.RequestedAt = timeOrZero(fields.Int())
	r.StoppedAt = timeOrZero(fields.Int())
	r.ExpiresAt = timeOrZero(fields.Int())
	r.CapAt = timeOrZero(fields.Int())
	r.Number = int(fields.Int())
	r.Reserved = pricing.Money(fields.Int())
	r.ActiveCPU = nil
	if millis := fields.Int(); millis >= 0 {
		r.ActiveCPU = fromMillis(&millis)
	}

	names := packed.Fields[string]{Rest: entry.KeySuffix(len(fields.Rest)), Err: fields.Err}
	r.ID = names.Text()
	d.tags = packedTags(names.Rest)
	return names.Err
}

func (d *recordDecoder) decodeKind(kind string) error {
	d.kind = kind
	fields := packed.Fields[string]{Rest: kind}
	r := &d.run
	setFlags(fields.Int(), flagsOfRun(r))
	for _, text := range []*string{&r.Provider, &r.RoutedFrom, &r.Size.Class, &r.GPU.Type} {
		*text = fields.Text()
	}
	r.Size.VCPUs = math.Float64frombits(uint64(fields.Int()))
	r.Size.MemoryMiB = fields.Int()
	r.GPU.Count = int(fields.Int())
	r.Terms = readTerms(&fields)
	r.BaselineTerms = readTerms(&fields)
	return fields.Err
}

func readTerms(fields *packed.Fields[string]) *pricing.Terms {
	flags := fields.Int()
	if flags < 0 {
		return nil
	}
	t := &pricing.Terms{
		Hourly:        pricing.Hourly(fields.Int()),
		Increment:     time.Duration(fields.Int()) * time.Millisecond,
		Minimum:       time.Duration(fields.Int()) * time.Millisecond,
		IdleHourly:    pricing.Hourly(fields.Int()),
		BusyCPUHourly: pricing.Hourly(fields.Int()),
	}
	setFlags(flags, flagsOfTerms(t))
	return t
}

// packedTags are a run's keys and values by turns. They can be read without allocating.
type packedTags string

func appendTags(to []byte, tags sandbox.Tags) []byte {
	for _, tag := range tags {
		to = packed.AppendText(packed.AppendText(to, tag.Key), tag.Value)
	}
	return to
}

func (t packedTags) all() iter.Seq[sandbox.Tag] {
	return func(yield func(sandbox.Tag) bool) {
		fields := packed.Fields[string]{Rest: string(t)}
		for fields.Rest != "" {
			if !yield(sandbox.Tag{Key: fields.Text(), Value: fields.Text()}) {
				return
			}
		}
	}
}

func (t packedTags) unpack() sandbox.Tags {
	var usual [8]sandbox.Tag // on the stack, so that the result is allocated once
	return append(sandbox.Tags(nil), slices.AppendSeq(usual[:0], t.all())...)
}

func (t packedTags) value(key string) (value string, found bool) {
	for tag := range t.all() {
		if tag.Key == key {
			return tag.Value, true
		}
	}
	return "", false
}
