package idempotencystore_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/idempotencystore"
	"autopilot/domain/idempotency"
)

// server stands for one of several processes on a database.
func server(database *db.DB) *idempotency.Service {
	return idempotency.NewService(idempotencystore.New(database))
}

func TestParallelRepeatsActOnceAndShareAResultThatIsStoredEncrypted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		const secret = "a new API key"
		var acted, replayed atomic.Int32
		var repeats sync.WaitGroup
		for range 8 {
			repeats.Go(func() {
				earlier, err := server(database).Do(t.Context(), request("token"), func(context.Context) ([]byte, error) {
					acted.Add(1)
					return []byte(secret), nil
				})
				assert.NoError(t, err)
				if string(earlier) == secret {
					replayed.Add(1)
				}
			})
		}
		repeats.Wait()
		require.EqualValues(t, 1, acted.Load())
		require.EqualValues(t, 7, replayed.Load())

		stored, err := db.Select[[]byte](t.Context(), database, "read results", `SELECT result FROM idempotent_requests`)
		require.NoError(t, err)
		require.Len(t, stored, 1)
		require.NotContains(t, string(stored[0]), secret)
	})
}

func TestRequestsWithOneLockRunOneAtATime(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var running, finished atomic.Int32
		var requests sync.WaitGroup
		for i := range 5 {
			requests.Go(func() {
				_, err := server(database).Do(t.Context(), request(strconv.Itoa(i)), func(context.Context) ([]byte, error) {
					assert.EqualValues(t, 1, running.Add(1))
					time.Sleep(10 * time.Millisecond)
					running.Add(-1)
					finished.Add(1)
					return []byte("done"), nil
				})
				assert.NoError(t, err)
			})
		}
		requests.Wait()
		require.EqualValues(t, 5, finished.Load())
	})
}

func TestARequestThatFailedOrWhoseServerCrashedCanBeSentAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		anHourAgo := time.Now().Add(-time.Hour)
		claimed, err := idempotencystore.New(database).Claim(t.Context(), "crashed", "acme", anHourAgo, anHourAgo.Add(time.Minute))
		require.NoError(t, err)
		require.True(t, claimed)

		failure := errors.New("refused")
		for range 2 {
			_, err := server(database).Do(t.Context(), request("token"), func(context.Context) ([]byte, error) {
				return nil, failure
			})
			require.ErrorIs(t, err, failure)
		}
	})
}

func TestAnActionOutlastsItsCaller(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	service := server(dbtest.SQLite(t))
	_, err := service.Do(ctx, request("token"), func(ctx context.Context) ([]byte, error) {
		leave()
		return []byte("done"), ctx.Err()
	})
	require.NoError(t, err)

	result, err := service.Result(t.Context(), idempotency.NewKey("token"))
	require.NoError(t, err)
	require.Equal(t, "done", string(result))
}

func request(token string) idempotency.Request {
	return idempotency.Request{Key: idempotency.NewKey(token), Lock: "acme", Timeout: time.Minute}
}
