package cistore_test

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

func TestADecisionThatCannotBeSavedIsLogged(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		prices, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
		require.NoError(t, err)
		service := routing.NewService(cistore.New(database).Routing, prices, backgroundtest.Group(t), time.Now)
		owner := dbtest.Owner(t, database)
		request, err := routing.ParseRequest([]byte(`{"repository":"acme/api","run_id":7,"default":"ubuntu-24.04"}`))
		require.NoError(t, err)

		var log bytes.Buffer
		defer slog.SetDefault(slog.Default())
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

		// Routing uses this table only to store its decision.
		require.NoError(t, db.Exec(t.Context(), database, "break the rollup", `DROP TABLE ci_charges`))
		_, err = service.Route(t.Context(), owner, request)
		require.ErrorContains(t, err, "ci_charges")
		require.Contains(t, log.String(), "could not save a CI routing decision")
		require.Contains(t, log.String(), "repository=acme/api run_id=7")
	})
}
