package packed_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/db/packed"
)

func unpack(blob []byte) (map[string]packed.Sums, error) {
	entries := map[string]packed.Sums{}
	r := packed.NewReader(blob)
	for r.Next() {
		entries[string(r.Key)] = r.Sums
	}
	return entries, r.Err()
}

func TestMergingAddsUpByKeyAndDropsWhatCancels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want := map[string]packed.Sums{}
		var blobs [][]byte
		for range random.IntN(6) {
			entries := map[string]packed.Sums{}
			for range random.IntN(20) {
				key := strings.Repeat("a", random.IntN(3)*100) + strings.Repeat("\x00\xff", random.IntN(3))
				entries[key] = packed.Sums{random.Int64N(3) - 1, 0, 0, (random.Int64N(3) - 1) << 50}
			}
			for key, sums := range entries {
				want[key] = want[key].Add(sums)
			}
			blobs = append(blobs, packed.Pack(entries))
		}
		maps.DeleteFunc(want, func(_ string, sums packed.Sums) bool { return sums == packed.Sums{} })

		merged, err := packed.Merge(blobs...)
		require.NoError(t, err)
		require.Equal(t, string(packed.Pack(want)), string(merged))
		got, err := unpack(merged)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestTheStoredFormat(t *testing.T) {
	entries := map[string]packed.Sums{"acme": {1, -1, 64, 0}, "acorn": {0, 0, 0, math.MinInt64}}
	blob := "\x00\x08acme\x02\x01\x80\x01\x00" + "\x04\x06orn\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	require.Equal(t, blob, string(packed.Pack(entries)))
	got, err := unpack([]byte(blob))
	require.NoError(t, err)
	require.Equal(t, entries, got)
}

func TestADamagedBlobIsAnError(t *testing.T) {
	whole := packed.Pack(map[string]packed.Sums{"acme": {1, 2, 3, 1 << 40}})
	damaged := [][]byte{[]byte("\x02\x00\x02\x00\x00\x00"), []byte("\x00\x01\x02\x00\x00\x00")}
	for length := 1; length < len(whole); length++ {
		damaged = append(damaged, whole[:length])
	}
	for _, blob := range damaged {
		_, err := unpack(blob)
		require.ErrorIs(t, err, packed.ErrDamaged, "%q", blob)
		_, err = packed.Merge(whole, blob)
		require.ErrorIs(t, err, packed.ErrDamaged, "%q", blob)
	}
}
