package sandboxstore

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/packed"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func TestASeriesIsTheSumOfItsChangesInFewSegments(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		random := rand.New(rand.NewPCG(1, 1))
		want := map[string]packed.Sums{}
		commit := func(entries map[string]packed.Sums) (segments int) {
			change := seriesChange{series: "s", sums: packed.Pack(entries), maxSegment: math.MaxInt}
			require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error { return appendSegments(t.Context(), tx, "org", []seriesChange{change}) }))
			for key, sums := range entries {
				want[key] = want[key].Add(sums)
			}

			var stored [][]byte
			require.NoError(t, eachSegment(t.Context(), database, "org", []string{"s"}, func(_ string, sums []byte) error {
				stored = append(stored, slices.Clone(sums))
				return nil
			}))
			merged, err := packed.Merge(stored...)
			require.NoError(t, err)
			require.Equal(t, string(packed.Pack(want)), string(merged))
			return len(stored)
		}

		most := 0
		for range 60 {
			entries := map[string]packed.Sums{}
			for range 1 << random.IntN(9) {
				entries[fmt.Sprint(random.Uint64())] = packed.Sums{1}
			}
			most = max(most, commit(entries))
		}
		require.Greater(t, most, 2)
		require.Less(t, most, 7)

		left := most
		for keys := range slices.Chunk(slices.Collect(maps.Keys(want)), 200) {
			entries := map[string]packed.Sums{}
			for _, key := range keys {
				entries[key] = packed.Sums{-1}
			}
			left = commit(entries)
		}
		require.Zero(t, left, "what has been taken away takes no room")
	})
}

func TestTheTopOfMoreValuesThanCanBeHeld(t *testing.T) {
	const values = 5 * maxValuesHeld / 2
	for name, costOf := range map[string]func(int) pricing.Money{
		"all alike": func(int) pricing.Money { return 0 },
		"spread":    func(i int) pricing.Money { return pricing.Money(i * 7919 % 5000) },
	} {
		all := make([]sandbox.TagRow, values)
		for i := range all {
			all[i] = sandbox.TagRow{Tag: sandbox.Tag{Value: fmt.Sprint(i)}, Usage: sandbox.Usage{Runs: 1, Cost: costOf(i)}}
		}
		scan := func(visit valueVisitor) error {
			for _, row := range all {
				visit(row.Value, sandbox.Usage{Runs: 1, Cost: row.Cost + 5})
			}
			for _, row := range all {
				visit(row.Value, sandbox.Usage{Cost: -5})
			}
			return nil
		}
		want := slices.SortedFunc(slices.Values(all), sandbox.TagRow.Compare)[:120]

		top, err := topValues(len(want), want[len(want)-1].Cost, scan)
		require.NoError(t, err)
		require.Equal(t, want, top, name)
	}
}

func TestASketchStaysAnUpperBoundWhereASumWouldWrap(t *testing.T) {
	sketch := make(costSketch, 1)
	for _, value := range []string{"a", "b", "c", "d"} {
		sketch.add(value, pricing.MaxSum-1)
	}
	require.Equal(t, pricing.MaxSum, sketch.highest())
}

// Stored records are taken away by their bytes, so these must stay as they are.
func TestALiveRecordKeepsEveryFieldInTheStoredFormat(t *testing.T) {
	at := func(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
	run := sandbox.Run{
		Key: sandbox.Key{Provider: "e2b", ID: "x"}, Number: 2,
		RequestedAt: at(1), StartedAt: at(2), StoppedAt: at(3), ExpiresAt: at(4), CapAt: at(5),
		Paused: true, EndedByAdmin: true, Voided: true,
		Machine: sandbox.Machine{
			Size: sandbox.Size{Class: "md", Shape: pricing.Shape{VCPUs: 2, MemoryMiB: 6}}, Unsized: true, GPU: pricing.GPU{Type: "t4", Count: 7},
		},
		ActiveCPU: new(8 * time.Millisecond), Tags: sandbox.Tags{{Key: "k", Value: "v"}}, Reserved: 9,
		Terms: &pricing.Terms{
			Hourly: 10, Increment: 11 * time.Millisecond, Minimum: 12 * time.Millisecond, IdleHourly: 13, BusyCPUHourly: 14, AssumesFullCPU: true, OwnRate: true,
		},
		RoutedFrom: "fly", SizeAsRouted: true, BaselineTerms: &pricing.Terms{Hourly: 15},
	}
	record := liveRecord(run)
	const kind = "n\x06e2b\x06fly\x04md\x04t4\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01\f\x0e" + "\x06\x14\x16\x18\x1a\x1c" + "\x00\x1e\x00\x00\x00\x00"
	require.Equal(t, "N"+kind+"\x04\x02\x06\b\n\x04\x12\x10\x02x\x02k\x02v", record)

	var d recordDecoder
	// The two differ only in their last byte, so the second's id is part of the prefix that they share.
	twin := run
	twin.Tags = sandbox.Tags{{Key: "k", Value: "w"}}
	entries := packed.NewReader(string(packed.Pack(map[string]packed.Sums{record: {1}, liveRecord(twin): {1}})))
	for _, want := range []sandbox.Run{run, twin} {
		require.True(t, entries.Next())
		require.NoError(t, d.decode(entries))
		d.run.Tags = d.tags.unpack()
		require.Equal(t, want, d.run)
	}
}

func TestAllValuesAreListedOnlyIfTheyCanBeHeld(t *testing.T) {
	for values, wantRows := range map[int]int{maxValuesHeld: maxValuesHeld, maxValuesHeld + 1: 0} {
		rows, fits, err := allValues(func(visit valueVisitor) error {
			for i := range 2 * values {
				visit(fmt.Sprint(i%values), sandbox.Usage{Runs: 1})
			}
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, wantRows > 0, fits)
		require.Equal(t, wantRows, len(rows))
		require.False(t, slices.ContainsFunc(rows, func(row sandbox.TagRow) bool { return row.Runs != 2 }))
	}
}
