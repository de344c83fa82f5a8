package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/cistore"
	"autopilot/domain/account"
	"autopilot/domain/ci/settings"
)

func TestAnUpgradeTellsAPrivateRepositoryFromAnUnknownOne(t *testing.T) {
	type visibility struct{ known, public bool }
	want := map[string]visibility{
		"acme/public":     {known: true, public: true},
		"acme/has-job":    {known: true},
		"acme/has-run":    {known: true},
		"acme/only-asked": {},
	}

	const insertJob = `INSERT INTO ci_jobs SELECT id, `
	const restOfJob = `, FALSE, FALSE, FALSE, '', NULL, NULL, NULL, '', '', 'test', 'github', '', 0, FALSE, '', '', NULL, 0, 0, NULL, FALSE,
		0, 0, 0, 0, 0, 0, 0, NULL FROM organizations`
	statements := []string{
		`INSERT INTO ci_seen_levels SELECT id, column1, '', column1 = 'acme/public'
			FROM organizations, (VALUES ('acme/public'), ('acme/has-job'), ('acme/has-run'), ('acme/only-asked'))`,
		`INSERT INTO ci_runs SELECT id, 'acme/has-run', '1', '.github/workflows/ci.yml', 0 FROM organizations`,
		insertJob + `'acme/has-job', '2', 'a', 7, 1, 'test', '', 3` + restOfJob,
		insertJob + `'acme/only-asked', '3', 'b', 0, 1, '', '', 0` + restOfJob,
	}

	eachUpgrade(t, func(t *testing.T, u upgraded) {
		orgID := u.Caller(apptest.Org, account.Owner).Org.ID
		require.NoError(t, cistore.New(u.DB).Settings.View(t.Context(), orgID, func(r settings.Reader) error {
			for name, want := range want {
				config, err := r.Config(t.Context(), settings.Level{Repository: name})
				require.NoError(t, err)
				require.Equal(t, want, visibility{known: config.VisibilityKnown, public: config.Public}, name)
			}
			return nil
		}))
	}, statements...)
}
