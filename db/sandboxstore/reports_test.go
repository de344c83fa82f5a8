package sandboxstore_test

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/sandboxstore"
	"autopilot/domain/sandbox"
)

func TestAnyOrderAndRepetitionOfEventsGivesTheReportsOfAPlainScan(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(oneOf(random, presents...))
		lives := drawLives(t, m.now())
		events := eventsOf(lives, m.decide())
		distinct := len(events)
		for range random.IntN(distinct) {
			events = append(events, oneOf(random, events...))
		}
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })

		accepted := 0
		for batch := range slices.Chunk(events, 1+len(events)/oneOf(random, 1, 4, 12)) {
			accepted += m.record(batch...)
		}
		require.Equal(t, distinct, accepted)

		// With no further event, sandboxes grow, expire and reach the cap.
		for _, later := range []time.Duration{0, 2 * time.Hour, 30 * time.Hour} {
			m.wait(later)
			m.agreesWithScan(lives, everything())
			for range 6 {
				m.agreesWithScan(lives, randomQuery(random, m.now().Add(-later), lives))
			}
		}
	})
}

func TestHistoryPagesHoldEachSandboxOnceInEitherOrder(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(presents[0])
		lives := randomLives(random, m.now(), 60)
		m.live(lives)
		query := randomQuery(random, m.now(), lives)
		want := m.entries(query)

		for _, order := range []string{"newest", "oldest"} {
			query.Params.Set("order", order)
			var paged []sandbox.HistoryRow
			for more := true; more; {
				entries, next, err := m.History(m.ctx, m.owner, query)
				require.NoError(t, err)
				paged = append(paged, entries...)
				more = next != ""
				query.Params.Set("cursor", next)
			}
			require.Equal(t, want, paged)
			slices.Reverse(want)
		}
	})
}

// So many unique tags are found another way than a few are.
func TestRankingsStayExactAmongThousandsOfUniqueTags(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(1, 1)), m.now(), 7000)
		m.live(lives)
		m.wait(24 * time.Hour)
		query := everything()
		query.Params.Set("group_by", "run")
		query.Params.Set("limit", "1000")
		m.agreesWithScan(lives, query)
	})
}

func TestBatchesThatOverlapInFlightAreCountedOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(2, 2)), m.now(), 200)
		forwards := eventsOf(lives, m.decide())
		backwards := slices.Clone(forwards)
		slices.Reverse(backwards)

		var senders errgroup.Group
		var accepted atomic.Int64
		for _, events := range [][]object{forwards, backwards} {
			m.restart()
			server := m.Service
			for batch := range slices.Chunk(events, 20) {
				senders.Go(func() error {
					receipt, err := server.Ingest(m.ctx, m.owner, sandbox.Batch{Events: asJSON(batch)})
					accepted.Add(int64(receipt.Accepted))
					return err
				})
			}
		}
		require.NoError(t, senders.Wait())
		require.EqualValues(t, len(forwards), accepted.Load())
		m.agreesWithScan(lives, everything())
	})
}

func TestVerifyFindsASumThatIsWrong(t *testing.T) {
	for _, damage := range []string{
		"UPDATE sandbox_sums SET cost = cost + 1 WHERE provider = 'modal'",
		"DELETE FROM sandbox_tag_sums WHERE tag_key = 'job'",
		"DELETE FROM sandboxes WHERE sandbox_id = 'sb-5'",
	} {
		m := newTeam(t, t, dbtest.SQLite(t), presents[0])
		m.live(randomLives(rand.New(rand.NewPCG(3, 3)), m.now(), 30))
		store := sandboxstore.New(m.database)
		totals, err := store.Verify(m.ctx)
		require.NoError(t, err)
		require.EqualValues(t, 30, totals.Sandboxes)

		err = db.Exec(m.ctx, m.database, "damage the store", damage)
		require.NoError(t, err)
		_, err = store.Verify(m.ctx)
		require.ErrorContains(t, err, "differ from its sandboxes", damage)
	}
}
