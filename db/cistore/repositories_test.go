package cistore_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

const (
	cloud      = "github.com"
	enterprise = "git.acme.example"
)

type sighting = repositories.Sighting

// repositoryFixture identifies repositories in one organization, on a clock that moves a minute with each sighting.
type repositoryFixture struct {
	t        testing.TB
	database *db.DB
	orgID    string
	now      time.Time
}

func newRepositoryFixture(t testing.TB, database *db.DB) *repositoryFixture {
	return &repositoryFixture{t: t, database: database, orgID: dbtest.Owner(t, database).Org.ID, now: epoch}
}

func eachRepositoryFixture(t *testing.T, test func(*testing.T, *repositoryFixture)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newRepositoryFixture(t, database)) })
}

func (f *repositoryFixture) identify(s sighting) (name string) {
	f.t.Helper()
	f.now = f.now.Add(time.Minute)
	require.NoError(f.t, cistore.New(f.database).Routing.Update(f.t.Context(), f.orgID, func(tx routing.Tx) (err error) {
		name, err = repositories.Identify(f.t.Context(), tx, s, f.now)
		return err
	}))
	return name
}

// deliver identifies the repository of an event that has only just happened.
func (f *repositoryFixture) deliver(name string, id int64, host string) string {
	f.t.Helper()
	return f.identify(sighting{Name: name, ID: id, Host: host, At: f.now.Add(time.Second)})
}

func (f *repositoryFixture) updateSettings(change func(settings.Tx) error) {
	f.t.Helper()
	require.NoError(f.t, cistore.New(f.database).Settings.Update(f.t.Context(), f.orgID, change))
}

func (f *repositoryFixture) currentName(name string) (current string) {
	f.t.Helper()
	f.updateSettings(func(tx settings.Tx) (err error) {
		current, err = repositories.CurrentName(f.t.Context(), tx, name)
		return err
	})
	return current
}

func (f *repositoryFixture) config(name string) (config settings.Config) {
	f.t.Helper()
	f.updateSettings(func(tx settings.Tx) (err error) {
		config, err = tx.Config(f.t.Context(), settings.Level{Repository: name})
		return err
	})
	return config
}

func (f *repositoryFixture) setMaxCores(name string, cores int) {
	f.t.Helper()
	f.updateSettings(func(tx settings.Tx) error {
		return tx.SaveSettings(f.t.Context(), settings.Level{Repository: name}, settings.Values{MaxCores: &cores})
	})
}

// maxCores returns the limit that is stored under exactly this name, or 0 if there is none.
func (f *repositoryFixture) maxCores(name string) int {
	f.t.Helper()
	cores := f.config(name).Settings[settings.Level{Repository: name}].MaxCores
	if cores == nil {
		return 0
	}
	return *cores
}

func TestEveryFormerNameFindsTheCurrentOne(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.identify(sighting{Name: "acme/a"})
		f.setMaxCores("acme/a", 4)
		require.Equal(t, "acme/a", f.deliver("acme/a", 1, cloud))
		require.Equal(t, "acme/b", f.deliver("acme/b", 1, cloud))
		require.Equal(t, "other/c", f.identify(sighting{Name: "other/c", ID: 1}))

		for _, name := range []string{"acme/a", "acme/b", "other/c"} {
			require.Equal(t, "other/c", f.currentName(name))
			require.Equal(t, "other/c", f.identify(sighting{Name: name}))
		}
		require.Equal(t, 4, f.maxCores("other/c"))
		require.Zero(t, f.maxCores("acme/a"))
		require.Equal(t, "acme/unseen", f.currentName("acme/unseen"))

		neighbor := newRepositoryFixture(t, f.database)
		require.Equal(t, "acme/a", neighbor.currentName("acme/a"))
		require.Equal(t, "acme/d", neighbor.deliver("acme/d", 1, cloud))
		require.Equal(t, 4, f.maxCores("other/c"))
	})
}

func TestOnlyALaterEventBringsAFormerNameBack(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.deliver("acme/a", 1, cloud)
		f.setMaxCores("acme/a", 4)
		f.deliver("acme/b", 1, cloud)
		renamedAt := f.now

		require.Equal(t, "acme/b", f.identify(sighting{Name: "acme/a", ID: 1, Host: cloud, At: renamedAt}))
		require.Equal(t, "acme/b", f.identify(sighting{Name: "acme/a", ID: 1, Host: cloud}))

		require.Equal(t, "acme/a", f.deliver("acme/a", 1, cloud))
		require.Equal(t, "acme/a", f.currentName("acme/b"))
		require.Equal(t, 4, f.maxCores("acme/a"))
	})
}

func TestAClockThatRunsAheadDoesNotUndoARename(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.deliver("acme/a", 1, enterprise)
		ahead := f.now.Add(time.Hour)
		f.identify(sighting{Name: "acme/b", ID: 1, Host: enterprise, At: ahead})

		require.Equal(t, "acme/b", f.identify(sighting{Name: "acme/a", ID: 1, Host: enterprise, At: ahead.Add(-time.Second)}))
	})
}

func TestANewRepositoryGetsAFormerNameFresh(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.deliver("acme/a", 1, cloud)
		f.setMaxCores("acme/a", 4)
		f.deliver("acme/b", 1, cloud)

		require.Equal(t, "acme/a", f.deliver("acme/a", 2, cloud))
		require.Equal(t, "acme/b", f.identify(sighting{Name: "acme/a", ID: 1, Host: cloud, At: epoch}), "a late event")
		require.Equal(t, "acme/a", f.currentName("acme/a"))
		require.Zero(t, f.maxCores("acme/a"))
		require.Equal(t, 4, f.maxCores("acme/b"))

		f.deliver("acme/c", 2, cloud)
		require.Equal(t, "acme/c", f.currentName("acme/a"), "the last to have had the name")
	})
}

func TestARepositoryWhoseNameIsTakenIsParkedUntilItIsSeenAgain(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.identify(sighting{Name: "acme/a", ID: 1, Host: cloud, Private: new(false)})
		f.setMaxCores("acme/a", 4)

		require.Equal(t, "acme/a", f.deliver("acme/a", 2, cloud))
		require.Equal(t, 4, f.maxCores("acme/a"))
		require.Equal(t, 4, f.maxCores("acme/a.former-1"))
		require.False(t, f.config("acme/a").VisibilityKnown)
		require.Equal(t, "acme/a.former-1", f.identify(sighting{Name: "acme/a", ID: 1, Host: cloud, At: epoch}), "a late event")

		f.setMaxCores("acme/a", 8)
		require.Equal(t, "acme/b", f.deliver("acme/b", 1, cloud))
		require.Equal(t, 4, f.maxCores("acme/b"))
		require.Equal(t, 8, f.maxCores("acme/a"))
		require.True(t, f.config("acme/b").Public)
	})
}

func TestTwoRepositoriesCanSwapNames(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.deliver("acme/a", 1, cloud)
		f.deliver("acme/b", 2, cloud)
		f.deliver("acme/b.former-2", 3, cloud) // even the name for parking is taken
		f.setMaxCores("acme/a", 4)
		f.setMaxCores("acme/b", 8)

		require.Equal(t, "acme/b", f.deliver("acme/b", 1, cloud))
		require.Equal(t, "acme/a", f.deliver("acme/a", 2, cloud))
		require.Equal(t, 4, f.maxCores("acme/b"))
		require.Equal(t, 8, f.maxCores("acme/a"))
	})
}

func TestHostsHaveTheirOwnIDsAndShareNames(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.deliver("acme/a", 1, cloud)
		f.setMaxCores("acme/a", 4)
		require.Equal(t, "acme/b", f.deliver("acme/b", 1, enterprise))
		require.Equal(t, "acme/a", f.identify(sighting{Name: "acme/a", ID: 1}), "an id that both hosts use")
		require.Equal(t, "acme/new", f.identify(sighting{Name: "acme/new", ID: 1}))
		require.Equal(t, "acme/a", f.currentName("acme/a"))

		for range 2 {
			require.Equal(t, "acme/a", f.deliver("acme/a", 7, enterprise))
			require.Equal(t, "acme/a", f.deliver("acme/a", 1, cloud))
		}
		require.Zero(t, f.maxCores("acme/a.former-1"))

		require.Equal(t, "acme/c", f.deliver("acme/c", 7, enterprise))
		require.Equal(t, "acme/c", f.identify(sighting{Name: "acme/a", Host: enterprise}))
		require.Equal(t, "acme/a", f.currentName("acme/a"))
		require.Equal(t, 4, f.maxCores("acme/a"))
		require.Equal(t, 4, f.maxCores("acme/c"))
	})
}

func TestFormerNamesOutlastLearningTheHost(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.identify(sighting{Name: "acme/a", ID: 1})
		f.identify(sighting{Name: "acme/b", ID: 1})
		f.deliver("acme/b", 1, enterprise)

		require.Equal(t, "acme/b", f.currentName("acme/a"))
	})
}

func TestVisibilityFollowsTheLatestEvent(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		f.identify(sighting{Name: "acme/a", ID: 1})
		require.False(t, f.config("acme/a").VisibilityKnown)

		f.identify(sighting{Name: "acme/a", ID: 1, Private: new(true), At: f.now})
		require.True(t, f.config("acme/a").VisibilityKnown)
		require.False(t, f.config("acme/a").Public)

		f.identify(sighting{Name: "acme/a", ID: 1, Private: new(false), At: f.now})
		f.identify(sighting{Name: "acme/a", ID: 1, Private: new(true), At: epoch})
		f.identify(sighting{Name: "acme/a", ID: 1})
		require.True(t, f.config("acme/a").Public)
	})
}

func TestAnUnknownHostIsEnterpriseServerOnlyIfEveryKnownOneIs(t *testing.T) {
	eachRepositoryFixture(t, func(t *testing.T, f *repositoryFixture) {
		unknown := []string{"", "acme/unseen", "acme/hostless"}
		f.identify(sighting{Name: "acme/hostless"})
		require.False(t, f.config("").EnterpriseServer)

		f.deliver("acme/a", 1, enterprise)
		for _, name := range unknown {
			require.True(t, f.config(name).EnterpriseServer, name)
		}

		f.deliver("acme/b", 2, "acme.ghe.com")
		for _, name := range append(unknown, "acme/b") {
			require.False(t, f.config(name).EnterpriseServer, name)
		}
		require.True(t, f.config("acme/a").EnterpriseServer)
	})
}

// readOnlyTx panics at any call but the one read that a sighting with no news may make.
type readOnlyTx struct {
	repositories.Tx
	stored routing.Tx
}

func (tx readOnlyTx) RepositoriesWithID(ctx context.Context, id int64) ([]repositories.Repository, error) {
	return tx.stored.RepositoriesWithID(ctx, id)
}

func TestASightingWithNoNewsOnlyReads(t *testing.T) {
	f := newRepositoryFixture(t, dbtest.SQLite(t))
	s := sighting{Name: "acme/a", ID: 1, Host: cloud, Private: new(true), At: f.now}
	f.identify(s)

	s.At = f.now
	require.NoError(t, cistore.New(f.database).Routing.Update(t.Context(), f.orgID, func(tx routing.Tx) error {
		name, err := repositories.Identify(t.Context(), readOnlyTx{stored: tx}, s, f.now)
		require.Equal(t, "acme/a", name)
		return err
	}))
}
