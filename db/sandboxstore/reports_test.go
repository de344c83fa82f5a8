package sandboxstore_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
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
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func TestAnyOrderAndRepetitionOfEventsGivesTheReportsOfAPlainScan(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(oneOf(random, presents...))
		lives := drawLives(t, m.now())
		m.deliverInAnyOrder(random, eventsOf(lives, m.decide()), feedEventsOf(lives))

		// With no further event, runs grow, expire and reach the cap, and some are finalized.
		for _, later := range []time.Duration{0, 2 * time.Hour, 30 * time.Hour} {
			m.wait(later)
			if random.IntN(2) == 0 {
				m.finalize()
			}
			m.agreesWithScan(lives, everything())
			for range 5 {
				m.agreesWithScan(lives, randomQuery(random, m.now().Add(-later), lives))
			}
		}
	})
}

// deliverInAnyOrder shuffles a client's events and a feed's, repeats some, and sends them by turns while runs are being finalized.
func (m *team) deliverInAnyOrder(random *rand.Rand, client []object, feed []sandbox.Event) {
	client = shuffledWithRepeats(random, client)
	feed = shuffledWithRepeats(random, feed)
	turns := oneOf(random, 1, 4, 12)
	for i := range turns {
		m.record(client[i*len(client)/turns : (i+1)*len(client)/turns]...)
		m.recordFeed(feed[i*len(feed)/turns : (i+1)*len(feed)/turns]...)
		if random.IntN(4) == 0 {
			m.finalize()
		}
	}
}

func shuffledWithRepeats[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	for range random.IntN(len(items) + 1) {
		items = append(items, oneOf(random, items...))
	}
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// These events make no sense together: they collide, contradict each other and are partly lost. Their order must still not matter.
func TestEvenSenselessEventsGiveTheSameRunsInAnyOrder(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		someTime := func() time.Time {
			return presents[0].Add(-oneOf(random, time.Hour, 2*time.Hour, 40*time.Hour) - oneOf(random, 0, 0, 20*time.Second, 70*time.Second))
		}
		var client []object
		var feed []sandbox.Event
		for range 200 {
			e := sandbox.Event{
				Key:       sandbox.Key{Provider: "vercel", ID: fmt.Sprint(random.IntN(25))},
				Type:      oneOf[sandbox.EventType](random, "started", "resumed", "extended", "paused", "stopped"),
				At:        someTime(),
				ExpiresAt: oneOf(random, time.Time{}, someTime()),
				Size:      sandbox.SizeNamed(oneOf(random, sizes...)),
			}
			if random.IntN(3) == 0 {
				feed = append(feed, e)
				continue
			}
			client = append(client, object{
				"type": e.Type, "provider": e.Provider, "sandbox_id": e.ID, "at": e.At, "expires_at": e.ExpiresAt, "size_class": e.Size.Class,
				"metadata": object{oneOf(random, tagKeys...): oneOf(random, values...)}, "active_cpu_ms": oneOf[any](random, nil, 0, 5000),
			})
		}

		var reports []sandbox.Report
		var histories [][]sandbox.HistoryRow
		for range 2 {
			m := newTeam(presents[0])
			m.deliverInAnyOrder(random, client, feed)
			m.finalize()
			require.Zero(t, m.record(client...), "a resend changes nothing")
			reports = append(reports, m.report(everything()))
			histories = append(histories, m.entries(everything()))
		}
		require.Equal(t, histories[0], histories[1])
		require.Equal(t, reports[0], reports[1])
	})
}

func TestAnySplitOfAPeriodAddsUpExactly(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(presents[0])
		m.live(drawLives(t, m.now()))
		cuts := []time.Time{m.now().AddDate(0, -6, 0), m.now().Add(time.Hour)}
		for range 6 {
			cuts = append(cuts, someTimeBefore(random, m.now()).Add(oneOf(random, 0, time.Microsecond)))
		}
		slices.SortFunc(cuts, time.Time.Compare)
		cuts = slices.Compact(cuts)

		// sums returns the figures that must add up, in total and for each customer.
		sums := func(from, to time.Time, into map[string][4]int64) {
			report := m.report(sandbox.ReportRequest{
				Period: domain.PeriodQuery{From: from.Format(time.RFC3339Nano), To: to.Format(time.RFC3339Nano)},
				Params: url.Values{"basis": {"accrued"}, "group_by": {"customer"}, "by_tag": {"false"}},
			})
			add := func(name string, u sandbox.Usage, saved pricing.Money) {
				was := into[name]
				into[name] = [4]int64{was[0] + u.Runs, was[1] + u.RunMS, was[2] + int64(u.Cost), was[3] + int64(saved)}
			}
			add("total", report.Totals.Usage, report.Totals.Saved)
			add("untagged", report.Grouping.Untagged, 0)
			for _, row := range report.Grouping.Groups {
				add("customer "+row.Value, row.Usage, 0)
			}
		}
		whole := map[string][4]int64{}
		parts := map[string][4]int64{}
		sums(cuts[0], cuts[len(cuts)-1], whole)
		for i := range cuts[1:] {
			sums(cuts[i], cuts[i+1], parts)
		}
		require.Equal(t, whole, parts)
	})
}

func TestVoidingEqualsNeverHavingReportedAndRestoringUndoesIt(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		m := newTeam(presents[0])
		lives := drawLives(t, m.now())
		m.live(lives)
		m.finalize()
		chosen := oneOf(random, lives...)
		key := sandbox.Key{Provider: chosen.provider, ID: chosen.id}
		others := slices.DeleteFunc(slices.Clone(lives), func(l life) bool { return l.provider == key.Provider && l.id == key.ID })

		require.NoError(t, m.SetVoided(m.ctx, m.owner, key, true))
		m.live(lives)
		m.agreesWithScan(others, everything())
		m.agreesWithScan(others, randomQuery(random, m.now(), lives))

		require.NoError(t, m.SetVoided(m.ctx, m.owner, key, false))
		m.agreesWithScan(lives, everything())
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

func TestGroupsCanBePagedAndSearched(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(1, 1)), m.now(), 300)
		m.live(lives)
		query := everything()
		query.Params.Set("limit", "1000")
		whole := m.report(query)

		query.Params.Set("limit", "50")
		var paged []sandbox.TagRow
		for more := true; more; {
			query.Params.Set("offset", fmt.Sprint(len(paged)))
			page := m.report(query).Grouping
			paged = append(paged, page.Groups...)
			more = page.HasMore
		}
		require.Equal(t, whole.Grouping.Groups, paged)

		for search, want := range map[string][]string{"ACM": {"Acme", "acme"}, `\"`: {`"quoted\"`}, "%": nil, "_": nil} {
			query.Params = url.Values{"basis": {"accrued"}, "group_by": {"customer"}, "group_search": {search}}
			g := m.report(query).Grouping
			sum := g.Other.Add(g.Untagged)
			var found []string
			for _, row := range g.Groups {
				found = append(found, row.Value)
				sum = sum.Add(row.Usage)
			}
			require.ElementsMatch(t, want, found, search)
			require.Equal(t, whole.Totals.Usage, sum, search)
		}
	})
}

func TestBatchesThatOverlapInFlightAreCountedOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(2, 2)), m.now(), 200)
		lives = slices.DeleteFunc(lives, func(l life) bool { return l.earlierRuns > 0 || l.clientLag > 0 || !l.extended.IsZero() })
		for i := range lives {
			lives[i].followedAt = time.Time{}
		}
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
		"UPDATE sandbox_rollups SET cost = cost + 1 WHERE provider = 'modal'",
		"DELETE FROM sandbox_rollups WHERE width_ms = 0",
		"DELETE FROM sandbox_segments WHERE series LIKE '% job'",
		"DELETE FROM sandbox_segments WHERE series LIKE 'live%'",
		"DELETE FROM sandbox_runs WHERE state = 'paused'",
		"UPDATE sandbox_runs SET cost = cost + 1 WHERE state = 'running'",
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

// Extensions that arrive in order take a shortcut, and any others are replayed with the sandbox's whole history.
func TestExtensionsGiveTheSameRunsOneByOneAsAllAtOnce(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newTeam func(time.Time) *team) {
		random := drawRandom(t)
		var events []object
		at := presents[0].AddDate(0, 0, -60)
		for range 40 {
			at = at.Add(oneOf(random, 0, time.Minute, time.Hour, 30*time.Hour))
			events = append(events, object{
				"type": oneOf(random, "resumed", "paused", "extended", "extended", "extended", "extended"), "at": at,
				"provider": oneOf(random, "daytona", "e2b"), "sandbox_id": "a", "size_class": "md",
				"expires_at": oneOf[any](random, nil, at.Add(time.Minute), at.Add(2*time.Hour)),
			})
		}
		oneByOne := newTeam(presents[0])
		for i, event := range events {
			oneByOne.record(event)
			if i%7 == 0 {
				oneByOne.finalize()
			}
			if i%10 == 9 {
				atOnce := newTeam(presents[0])
				atOnce.record(events[:i+1]...)
				require.Equal(t, atOnce.report(everything()), oneByOne.report(everything()))
			}
		}
	})
}

// Fifty customers fill the list, so a key that is skipped too eagerly would go unnoticed but for its one expensive value.
func TestTheTopTagsStayExactWhenKeysAreSkipped(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		var lives []life
		add := func(ago, length time.Duration, tags map[string]string) {
			l := life{provider: "daytona", id: fmt.Sprint(len(lives)), size: "md", started: m.now().Add(-ago), tags: tags}
			if length > 0 {
				l.stopped = l.started.Add(length)
			}
			lives = append(lives, l)
			m.live([]life{l})
		}
		for i := range 60 {
			add(5*time.Hour, time.Hour, map[string]string{"customer": fmt.Sprint(i)})
		}
		add(5*time.Hour, time.Minute, map[string]string{"cheap": "1"})
		add(5*time.Hour, time.Hour, map[string]string{"a tie": "1"})
		add(2*time.Hour, 0, map[string]string{"running": "1"})
		for i := range 3 {
			add(5*time.Hour, 25*time.Minute, map[string]string{"in several commits": "1"})
			add(time.Duration(i+1)*24*time.Hour, 25*time.Minute, map[string]string{"on several days": "1"})
		}
		m.agreesWithScan(lives, everything())
	})
}

func TestAnUpgradePacksWhatEventsWouldHave(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		m := newTeam(t, t, database, presents[0])
		lives := randomLives(rand.New(rand.NewPCG(4, 4)), m.now(), 60)
		m.live(lives)
		require.NoError(t, db.Exec(m.ctx, database, "unpack", `DELETE FROM sandbox_segments`))
		require.NoError(t, db.Exec(m.ctx, database, "list", `INSERT INTO sandbox_unpacked_organizations VALUES (?)`, m.owner.Org.ID))

		for range 2 {
			require.NoError(t, sandboxstore.FinishUpgrade(m.ctx, database))
			m.agreesWithScan(lives, everything())
			_, err := sandboxstore.New(database).Verify(m.ctx)
			require.NoError(t, err)
		}
	})
}
