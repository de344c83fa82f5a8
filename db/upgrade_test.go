package db_test

import (
	"encoding/json"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/sandboxstore"
	"autopilot/domain/account"
	"autopilot/domain/sandbox"
)

// The two files in testdata were written by release 0.1, and must never be edited. One is a database of untidy sandboxes.
// The other holds the events that it was sent, and what release 0.1 then answered.

const (
	release01    = 4 // its last migration
	sandboxesAPI = "/api/v1/tenant/sandboxes"
	wholePeriod  = "?from=2026-10-31&to=2026-11-08"
)

type upgraded struct {
	*apptest.Server
	key     *apptest.Client
	Events  []any
	Answers map[string]any
}

// eachUpgrade opens the data of release 0.1 on both databases, after running any statements on it as that release left it.
func eachUpgrade(t *testing.T, test func(*testing.T, upgraded), statements ...string) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		restoreRelease01(t, "testdata/sandboxes-v0.1.sqlite", target, statements...)

		u := upgraded{Server: apptest.On(t, dbtest.Open(t, target))}
		u.key = u.Key().WithoutRequestValidation()
		recorded, err := os.ReadFile("testdata/sandboxes-v0.1.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(recorded, &u))
		test(t, u)

		_, err = sandboxstore.New(u.DB).Verify(t.Context())
		require.NoError(t, err)
	})
}

// restoreRelease01 puts a database of release 0.1 at target, without upgrading it.
func restoreRelease01(t *testing.T, source, target string, statements ...string) {
	file := target
	if db.DialectOf(target) == db.Postgres {
		file = dbtest.SQLitePath(t)
	}
	contents, err := os.ReadFile(source)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, contents, 0o600))

	old, err := db.OpenAt(t.Context(), file, release01)
	require.NoError(t, err)
	defer old.Close()
	for _, statement := range statements {
		require.NoError(t, db.Exec(t.Context(), old, "change the old data", statement))
	}

	if file != target {
		postgres, err := db.OpenAt(t.Context(), target, release01)
		require.NoError(t, err)
		defer postgres.Close()
		require.NoError(t, db.Copy(t.Context(), old, postgres, func(string, int64, int64) {}))
	}
}

// requireOldAnswers allows for fields that have been added since, and for nothing else.
func (u upgraded) requireOldAnswers(t *testing.T) {
	t.Helper()
	for path, want := range u.Answers {
		require.Equal(t, want, cutTo(want, u.key.Get(sandboxesAPI+path).Data()), path)
	}
}

// cutTo returns got without the fields that want lacks.
func cutTo(want, got any) any {
	switch got := got.(type) {
	case map[string]any:
		wanted, _ := want.(map[string]any)
		for name := range got {
			_, isOld := wanted[name]
			if !isOld {
				delete(got, name)
			} else if _, isList := got[name].([]any); isList || name != "tags" && name != "by_provider" {
				got[name] = cutTo(wanted[name], got[name])
			}
		}
	case []any:
		wanted, _ := want.([]any)
		for i := range min(len(got), len(wanted)) {
			got[i] = cutTo(wanted[i], got[i])
		}
	}
	return got
}

func (u upgraded) send(events ...any) map[string]any {
	return u.key.Post(sandboxesAPI+"/events", map[string]any{"events": events}).Data()
}

func (u upgraded) firstRun(id string) any {
	return u.key.Get(sandboxesAPI + "/autopilot/history" + wholePeriod + "&order=oldest&sandbox_id=" + url.QueryEscape(id)).Data()["sandboxes"].([]any)[0]
}

func (u upgraded) awaitRepricing(t *testing.T) {
	require.Eventually(t, func() bool {
		left, err := u.Sandboxes.Repricings(t.Context(), u.Caller(apptest.Org, account.Owner))
		return err == nil && len(left) == 0
	}, time.Minute, 10*time.Millisecond)
}

func TestAnUpgradeChangesNoFigureAndNorDoesAResend(t *testing.T) {
	eachUpgrade(t, func(t *testing.T, u upgraded) {
		u.requireOldAnswers(t)
		require.Subset(t, u.send(u.Events...), map[string]any{"accepted": 0.0, "duplicates": float64(len(u.Events))})
		require.NoError(t, u.Sandboxes.Finalize(t.Context()))
		u.requireOldAnswers(t)
	})
}

// Voiding and restoring derives each run again from the events that the upgrade rebuilt.
func TestRebuiltEventsGiveTheStoredRunsAtTheStoredPrices(t *testing.T) {
	eachUpgrade(t, func(t *testing.T, u upgraded) {
		owner := u.Caller(apptest.Org, account.Owner)
		for _, provider := range []string{"daytona", "vercel", "modal", "namespace", "runloop"} {
			require.NoError(t, u.Sandboxes.SetRate(t.Context(), owner, sandbox.RateInput{Provider: provider, DiscountPercent: new(90.0)}))
		}
		history := u.key.Get(sandboxesAPI + "/autopilot/history" + wholePeriod + "&limit=1000").Data()["sandboxes"].([]any)
		require.NotEmpty(t, history)
		for _, row := range history {
			run := row.(map[string]any)
			key := sandbox.Key{Provider: run["provider"].(string), ID: run["sandbox_id"].(string)}
			require.NoError(t, u.Sandboxes.SetVoided(t.Context(), owner, key, true))
			require.NoError(t, u.Sandboxes.SetVoided(t.Context(), owner, key, false))
		}
		u.requireOldAnswers(t)
	})
}

func TestOnlyANewEventOrARepricingLiftsTheOldCap(t *testing.T) {
	eachUpgrade(t, func(t *testing.T, u upgraded) {
		capped := map[string]any{"estimated_cost_usd": 3.9744, "capped": true}
		inFull := map[string]any{"estimated_cost_usd": 7.6176, "capped": false}
		event := func(eventType, id, at string) any {
			return map[string]any{"type": eventType, "provider": "daytona", "sandbox_id": id, "at": at, "size_class": "md"}
		}
		u.send(event("resumed", "long", "2026-11-05T00:00:00Z"), event("started", "early", "2026-11-02T01:00:00Z"))
		require.Subset(t, u.firstRun("long"), inFull)
		require.EqualValues(t, 1, u.send(event("stopped", "long too", "2026-11-03T23:00:01Z"))["duplicates"])
		require.Subset(t, u.firstRun("long too"), capped)
		require.Subset(t, u.firstRun("early"), map[string]any{"state": "stopped", "estimated_cost_usd": 0.0276}, "its stop was waiting")

		u.SignedIn(account.Owner).Post(sandboxesAPI+"/autopilot/reprice", `{"provider":"daytona","reprice_since":"2026-11-01"}`).Data()
		u.awaitRepricing(t)
		require.Subset(t, u.firstRun("long too"), inFull)
	})
}

func TestARepricingThatWasUnderWayFinishesAfterTheUpgrade(t *testing.T) {
	eachUpgrade(t, func(t *testing.T, u upgraded) {
		u.awaitRepricing(t)
		require.Subset(t, u.firstRun("long"), map[string]any{"estimated_cost_usd": 46.0})
	}, `INSERT INTO sandbox_repricings SELECT id, 'daytona',
		'{"name":"daytona","usd_per_vcpu_hour":1,"usd_per_gib_hour":0,"billing_increment_ms":1000}', 50, 0, 1900000000000, 0, '', ''
		FROM organizations`)
}
