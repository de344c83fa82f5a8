package sandboxstore

import (
	"encoding/json"
	"fmt"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// termsJSON is the stored form of pricing.Terms. Prices are in pico-dollars an hour.
type termsJSON struct {
	Hourly         pricing.Hourly `json:"hourly"`
	StepMS         int64          `json:"step_ms"`
	MinimumMS      int64          `json:"minimum_ms,omitzero"`
	IdleHourly     pricing.Hourly `json:"idle_hourly,omitzero"`
	BusyCPUHourly  pricing.Hourly `json:"busy_cpu_hourly,omitzero"`
	AssumesFullCPU bool           `json:"full_cpu,omitzero"`
	OwnRate        bool           `json:"own_rate,omitzero"`
}

func encodeTerms(t *pricing.Terms) *db.JSON[termsJSON] {
	if t == nil {
		return nil
	}
	return new(db.AsJSON(termsJSON{
		Hourly:         t.Hourly,
		StepMS:         t.Increment.Milliseconds(),
		MinimumMS:      t.Minimum.Milliseconds(),
		IdleHourly:     t.IdleHourly,
		BusyCPUHourly:  t.BusyCPUHourly,
		AssumesFullCPU: t.AssumesFullCPU,
		OwnRate:        t.OwnRate,
	}))
}

func decodeTerms(column *db.JSON[termsJSON]) *pricing.Terms {
	if column == nil {
		return nil
	}
	t := column.V
	return &pricing.Terms{
		Hourly:         t.Hourly,
		Increment:      time.Duration(t.StepMS) * time.Millisecond,
		Minimum:        time.Duration(t.MinimumMS) * time.Millisecond,
		IdleHourly:     t.IdleHourly,
		BusyCPUHourly:  t.BusyCPUHourly,
		AssumesFullCPU: t.AssumesFullCPU,
		OwnRate:        t.OwnRate,
	}
}

// tagsJSON is a JSON object of tags that is decoded only when a reader needs them.
type tagsJSON string

func encodeTags(tags sandbox.Tags) tagsJSON {
	text, _ := json.Marshal(tags.Map()) // strings cannot fail
	return tagsJSON(text)
}

func (text tagsJSON) decode() (sandbox.Tags, error) {
	var values map[string]string
	if err := json.Unmarshal([]byte(text), &values); err != nil {
		return nil, fmt.Errorf("decode a run's tags: %w", err)
	}
	return sandbox.TagsOf(values), nil
}

func (text tagsJSON) pack() (packedTags, error) {
	tags, err := text.decode()
	return packedTags(appendTags(nil, tags)), err
}

func toMillis(d *time.Duration) *int64 {
	if d == nil {
		return nil
	}
	return new(d.Milliseconds())
}

func fromMillis(millis *int64) *time.Duration {
	if millis == nil {
		return nil
	}
	return new(time.Duration(*millis) * time.Millisecond)
}

func millisOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func timeOrZero(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
