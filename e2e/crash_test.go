package e2e

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"autopilot/db/dbtest"
	"autopilot/e2e/harness"
)

func TestKillingTheServerLosesNoAcknowledgedEvent(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		random := rand.New(rand.NewPCG(9, 9))
		load := newLoadGenerator(t, installation)
		for range 8 {
			server := installation.Serve()
			stop := load.start(server)
			load.waitFor(1+random.IntN(10), http.StatusOK)
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
			server.Kill()
			stop()
		}
		load.requireDurable(installation.Serve(), database, load.withStatus(http.StatusOK))
	})
}
