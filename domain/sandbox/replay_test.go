package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/assert/v2"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

var epoch = time.Date(2026, time.November, 1, 0, 0, 0, 0, time.UTC)

// script reads events such as "feed started 10m expires=1h size=md tag=a". Times are since epoch, and the reporter is a client by default.
func script(t *testing.T, text string) (events []Event) {
	since := func(text string) time.Time {
		d, err := time.ParseDuration(text)
		require.NoError(t, err)
		return epoch.Add(d)
	}
	for line := range strings.SplitSeq(text, ",") {
		words := strings.Fields(line)
		e := Event{Reporter: ByClient}
		if words[0] == "feed" || words[0] == "admin" {
			e.Reporter = Reporter(words[0])
			words = words[1:]
		}
		e.Type = EventType(words[0])
		e.At = since(words[1])
		for _, option := range words[2:] {
			switch name, value, _ := strings.Cut(option, "="); name {
			case "expires":
				e.ExpiresAt = since(value)
			case "cpu":
				e.ActiveCPU = new(since(value).Sub(epoch))
			case "gpu":
				e.GPU = &pricing.GPU{Type: value, Count: 1}
			case "session":
				e.SessionID = value
			case "size":
				e.Size = SizeNamed(value)
			default:
				e.Tags = append(e.Tags, Tag{Key: name, Value: value})
			}
		}
		events = append(events, e)
	}
	return events
}

// describe writes runs as "0s+10m0s stopped md a=1", as they stand long afterwards.
func describe(runs []Run) string {
	return strings.Join(domain.Map(runs, func(r Run) string {
		e := r.EstimateAt(epoch.AddDate(1, 0, 0))
		text := fmt.Sprintf("%s+%s %s", r.StartedAt.Sub(epoch), e.Length, e.State)
		if e.Capped {
			text += " capped"
		}
		if r.Size.Class != "" {
			text += " " + r.Size.Class
		}
		if r.GPU.Count > 0 {
			text += " " + r.GPU.Type
		}
		if r.ActiveCPU != nil {
			text += " cpu=" + r.ActiveCPU.String()
		}
		for _, tag := range r.Tags {
			text += " " + tag.Key + "=" + tag.Value
		}
		return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
	}), ", ")
}

func TestRunsFollowFromEventsInEitherOrder(t *testing.T) {
	for why, c := range map[string]struct{ events, runs string }{
		"a pause is not billed":             {"started 0s size=md a=1, paused 30m, resumed 4h, stopped 5h", "0s+30m paused md a=1, 4h+1h stopped md a=1"},
		"a later run has its own details":   {"started 0s size=md a=1, stopped 1m, started 2m b=2, stopped 3m size=lg", "0s+1m stopped md a=1, 2m+1m stopped lg b=2"},
		"a stop does not change the size":   {"started 0s size=md, stopped 1m size=lg", "0s+1m stopped md"},
		"a second start opens nothing":      {"started 0s, started 1m size=lg, stopped 2m, stopped 3m", "0s+2m stopped"},
		"a stop after a pause is no change": {"started 0s, paused 1m, stopped 2h", "0s+1m paused"},
		"a restart at one instant":          {"started 0s, stopped 1m, started 1m, stopped 2m", "0s+1m stopped, 1m+1m stopped"},
		"a start and stop at one instant":   {"started 0s, stopped 0s", "0s+0s stopped"},
		"openings merge":                    {"started 0s a=1 expires=1m, resumed 0s b=2 size=md expires=2m", "0s+2m expired md a=1 b=2"},
		"closings merge":                    {"started 0s, paused 1m size=md, stopped 1m", "0s+1m stopped md"},

		"a GPU is inherited":         {"started 0s size=md gpu=H100, paused 1m, resumed 2m size=md, stopped 3m", "0s+1m paused md H100, 2m+1m stopped md H100"},
		"but not by another machine": {"started 0s gpu=H100, stopped 1m, started 2m size=xs, stopped 3m", "0s+1m stopped H100, 2m+1m stopped xs"},
		"CPU time is not inherited":  {"started 0s, paused 1m cpu=41s, resumed 2m, stopped 3m", "0s+1m paused cpu=41s, 2m+1m stopped"},
		"CPU time in the wrong unit": {"started 0s size=md, stopped 1m cpu=41000s", "0s+1m stopped md"},

		"CPU time of a busy machine":   {"started 0s size=md, stopped 1h cpu=2h1m", "0s+1h stopped md cpu=2h1m"},
		"more than its vCPUs can use":  {"started 0s size=md, stopped 1h cpu=2h3m", "0s+1h stopped md"},
		"CPU time with no stated size": {"started 0s, stopped 1h cpu=8h", "0s+1h stopped cpu=8h"},

		"an empty run after an expiry":  {"started 0s expires=5m, started 10h, stopped 10h", "0s+5m expired, 10h+0s stopped"},
		"a restart after an expiry":     {"started 0s expires=5m, started 6m, stopped 6m, stopped 7m", "0s+6m stopped, 6m+1m stopped"},
		"a stop before a lone start":    {"stopped 0s, started 1s", "1s+0s stopped"},
		"a pause before a lone start":   {"paused 0s, started 1s", "1s+24h running capped"},
		"a feed's stop before it":       {"feed stopped 0s, started 1h", "1h+24h running capped"},
		"a stop before a resume":        {"stopped 0s, resumed 1s", "1s+24h running capped"},
		"a start that lived on":         {"stopped 0s, started 1s, extended 1h expires=2h", "1s+1h59m59s expired"},
		"a start with a stop after it":  {"stopped 0s, started 1m, stopped 2m", "1m+1m stopped"},
		"an extension with no open run": {"extended 0s, started 1m, stopped 2m, extended 3m expires=1h", "1m+1m stopped"},

		"a known end is not capped":      {"started 0s, stopped 46h", "0s+46h stopped"},
		"nor is one before the expiry":   {"started 0s expires=50h, stopped 46h", "0s+46h stopped"},
		"a stop after the expiry is":     {"started 0s expires=5m, stopped 46h", "0s+24h stopped capped"},
		"and so is a distant expiry":     {"started 0s expires=50h", "0s+24h expired capped"},
		"the cap follows signs of life":  {"started 0s, extended 20h, started 30h", "0s+54h running capped"},
		"an expiry can be shortened":     {"started 0s expires=1h, extended 1m expires=5m, extended 2m", "0s+5m expired"},
		"an extension revives a run":     {"started 0s expires=5m, extended 1h, stopped 46h", "0s+46h stopped"},
		"an opening after the expiry":    {"started 0s expires=5m, resumed 1h, stopped 2h", "0s+5m expired, 1h+1h stopped"},
		"an opening after a silent day":  {"started 0s, started 25h, stopped 26h", "0s+24h expired capped, 25h+1h stopped"},
		"an admin's end is not in doubt": {"started 0s expires=5m, admin stopped 46h, stopped 50h", "0s+46h stopped"},

		"an admin's end keeps the stop's size": {"started 0s expires=5m, admin stopped 2h, stopped 3h size=xl", "0s+2h stopped xl"},
		"so does the feed's":                   {"feed started 0s, feed stopped 1h, stopped 1h1s size=lg cpu=5s", "0s+1h stopped lg cpu=5s"},
		"but not from the middle of the run":   {"feed started 0s, feed stopped 1h, paused 5m cpu=5s", "0s+1h stopped"},
		"a feed's tags do not displace inherited ones": {
			"feed started 0s a=1, started 1s b=2, feed paused 5m, feed resumed 1h a=3, feed stopped 2h", "0s+5m paused a=1 b=2, 1h+1h stopped a=3 b=2",
		},
		"the feed has the times, the client the rest": {
			"feed started 2s a=feed, feed stopped 10m size=lg, started 0s size=md a=client b=2 expires=1m, stopped 5m", "2s+9m58s stopped lg a=feed b=2",
		},
		"a client's start inside the feed's run":   {"feed started 0s, feed stopped 50h, started 40h a=1", "0s+50h stopped a=1"},
		"a client's start just after it":           {"feed started 0s, feed stopped 5m, started 6m a=1", "0s+5m stopped a=1"},
		"a client's start well after it":           {"feed started 0s, feed stopped 5m, started 6m1s a=1, stopped 7m1s", "0s+5m stopped, 6m1s+1m stopped a=1"},
		"the feed's stop is lost":                  {"feed started 0s, stopped 5m", "0s+5m stopped"},
		"the feed's stop is lost before a restart": {"feed started 0s, stopped 5m, feed started 1h, feed stopped 2h", "0s+5m stopped, 1h+1h stopped"},
		"the feed's start is lost":                 {"started 0s, stopped 5m, feed stopped 5m2s", "0s+5m2s stopped"},
		"the feed deletes a long-stopped sandbox":  {"started 0s, stopped 5m, feed stopped 100h", "0s+5m stopped"},
		"the client never saw the pause": {
			"started 1s a=1, feed started 0s, feed paused 5m, feed resumed 1h, feed stopped 2h, stopped 3h", "0s+5m paused a=1, 1h+1h stopped a=1",
		},
		"a client's expiry in the feed's run": {"feed started 0s, started 1s expires=5m", "0s+24h running capped"},
		"but an extension's counts":           {"feed started 0s, started 1s, extended 2s expires=5m", "0s+5m expired"},
		"a session opens and closes once": {
			"feed started 0s session=a, feed stopped 10s session=a, feed started 30s session=a, feed stopped 40s session=a", "0s+10s stopped",
		},
		"a session's repeats add details": {
			"feed started 0s session=a, feed stopped 5m session=a, feed started 6m session=a b=2, feed stopped 7m session=a cpu=5s",
			"0s+5m stopped cpu=5s b=2",
		},
		"a repeat does not close the next session": {
			"feed started 0s session=a, feed stopped 5m session=a, feed started 6m session=b, feed stopped 7m session=a, feed stopped 9m session=b",
			"0s+5m stopped, 6m+3m stopped",
		},
		"a session's only start is after its stop": {"feed stopped 5m session=a, feed started 6m session=a", ""},
		"a session's stop is lost": {
			"feed started 0s session=a, feed resumed 7h session=b, feed stopped 8h session=b", "0s+7h expired, 7h+1h stopped",
		},
		"a session's id is used again": {
			"feed started 0s session=a, feed paused 5m session=a, feed resumed 1h session=a, feed stopped 2h session=a", "0s+5m paused, 1h+1h stopped",
		},
		"a session of no length": {"feed stopped 5m session=a, feed started 5m session=a", "5m+0s stopped"},
		"the client trails a quick restart": {
			"feed started 0s, feed paused 5m, feed resumed 5m1s, paused 5m2s, resumed 5m3s b=2, stopped 10m1s", "0s+5m paused, 5m1s+5m stopped b=2",
		},
	} {
		events := script(t, c.events)
		for range 2 {
			runs, _ := replayEvents(events)
			assert.Equal(t, c.runs, describe(runs), why)
			slices.Reverse(events)
		}
	}
}
