package cistore_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/routing"
)

func TestARenameCoversEveryTableThatHasARepository(t *testing.T) {
	tables, err := db.Select[string](t.Context(), dbtest.SQLite(t), "list tables", `
		SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'repository'`)
	require.NoError(t, err)
	require.ElementsMatch(t, tables, cistore.RepositoryKeyedTables())
}

// BenchmarkRename renames a repository that has 100,000 jobs, in 5,000 runs over 100 days.
func BenchmarkRename(b *testing.B) {
	targets := map[string]func(testing.TB) string{"sqlite": dbtest.SQLitePath, "postgres": dbtest.PostgresURL}
	for name, target := range targets {
		b.Run(name, func(b *testing.B) {
			f := newRepositoryFixture(b, dbtest.Open(b, target(b)))
			f.deliver("acme/api", 1, cloud)
			f.fill("acme/api", 100)

			for i := 0; b.Loop(); i++ {
				f.deliver(fmt.Sprint("acme/api-", i), 1, cloud)
			}
		})
	}
}

// fill stores 50 runs of 20 jobs for each day.
func (f *repositoryFixture) fill(repository string, days int) {
	for day := range days {
		var changes []routing.JobChange
		for i := range 1000 {
			changes = append(changes, routing.JobChange{After: routing.Job{
				Run:      routing.RunKey{Repository: repository, ID: fmt.Sprint(day*50 + i/20)},
				ID:       fmt.Sprint(i),
				Report:   routing.JobReport{Name: fmt.Sprint("job-", i%20), Stage: routing.Completed, Conclusion: "success"},
				Group:    fmt.Sprint("job-", i%20),
				Provider: "github",
				Runner:   hosted,
				At:       epoch.Add(time.Duration(day) * 24 * time.Hour),
				Totals:   routing.Totals{Jobs: 1, Cost: 6000},
			}})
		}
		require.NoError(f.t, cistore.New(f.database).Routing.Update(f.t.Context(), f.orgID, func(tx routing.Tx) error {
			return tx.ApplyJobChanges(f.t.Context(), changes)
		}))
	}
}
