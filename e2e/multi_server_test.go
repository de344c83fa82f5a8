package e2e

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestTwoServersOnOnePostgreSQLActAsOne(t *testing.T) {
	t.Parallel()
	database := dbtest.PostgresURL(t)
	installation := harness.InstallOn(t, database)
	var servers [2]*harness.Server
	inParallel(2, func(i int) { servers[i] = installation.Serve() })
	require.False(t, t.Failed())
	email := installation.AddUser(account.Owner)
	key := installation.NewKey(email)
	owner := servers[0].SignedIn(email)

	t.Run("each migration ran once", func(t *testing.T) { requireMigratedOnce(t, database) })

	t.Run("a sign-in holds on both", func(t *testing.T) {
		owner.For(t).At(servers[1].URL).Get("/api/v1/tenant").Data()
	})

	t.Run("overlapping batches in opposite orders count once", func(t *testing.T) {
		const batches = 24
		responses := make([]postResult, 2*batches)
		inParallel(len(responses), func(i int) {
			events := slices.Concat(numberedBatch(i/2), numberedBatch((i/2+1)%batches))
			if i%2 == 1 {
				slices.Reverse(events)
			}
			responses[i] = tryPost(t.Context(), servers[i%2].URL+sandboxesAPI+"/events", key, batchOf(events))
		})
		var total int
		for _, response := range responses {
			var receipt struct{ Accepted int }
			response.into(t, &receipt)
			total += receipt.Accepted
		}
		require.Equal(t, batches*eventsPerBatch, total)
		for _, server := range servers {
			requireBatches(t, server.WithKey(key).For(t), database, batches)
		}
	})

	t.Run("parallel CI requests fill a limit exactly", func(t *testing.T) {
		const (
			limit = 7
			runs  = 20
		)
		owner := owner.For(t)
		owner.Put(ciPath+"/autopilot/providers", map[string]any{"provider": "ubicloud", "connected": true, "max_concurrent": limit}).Data()
		responses := make([]postResult, 2*runs)
		inParallel(len(responses), func(i int) {
			responses[i] = tryPost(t.Context(), servers[i%2].URL+ciPath+"/route", key, ciRequest(1+i/2))
		})

		var moved int
		for pair := range slices.Chunk(responses, 2) {
			var decision struct {
				Jobs map[string]struct{ Runner string }
			}
			pair[0].into(t, &decision)
			require.JSONEq(t, string(pair[0].body), string(pair[1].body), "both servers give one run one decision")
			if decision.Jobs["test"].Runner == cheapRunner {
				moved++
			}
		}
		require.Equal(t, limit, moved)
	})

	t.Run("a revoked key is refused by both within five seconds", func(t *testing.T) {
		owner := owner.For(t)
		revoke := owner.Get("/settings/keys").Page(http.StatusOK).Find(`form[action*="/revoke"]`).AttrOr("action", "")
		servers[1].WithKey(key).For(t).Get("/api/v1/tenant").Data()
		owner.Post(revoke, nil)
		deadline := time.Now().Add(5 * time.Second)
		for _, server := range servers {
			for {
				// The deadline applies to when a request was sent, so that a slow response cannot fail the test.
				sentAt := time.Now()
				if server.WithKey(key).For(t).Get("/api/v1/tenant").Status == http.StatusUnauthorized {
					break
				}
				require.True(t, sentAt.Before(deadline))
				time.Sleep(100 * time.Millisecond)
			}
			server.WithKey(key).For(t).Post(sandboxesAPI+"/route", `{"providers":["modal"]}`).Refused(http.StatusUnauthorized)
		}
	})
}

func inParallel(n int, run func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { run(i) })
	}
	all.Wait()
}
