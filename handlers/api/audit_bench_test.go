package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// BenchmarkAuditLog reads a log of a million rows: 495,000 sign-ins by 200 people, and 5,000 changes to budgets among them.
func BenchmarkAuditLog(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkAuditLog(b, dbtest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { benchmarkAuditLog(b, dbtest.Open(b, dbtest.PostgresURL(b))) })
}

func benchmarkAuditLog(b *testing.B, database *db.DB) {
	const saves = 500_000
	s := apptest.On(b, database)
	reader := s.Key(account.ScopeAuditRead)
	first := noon.Add(-saves * time.Minute)
	fillAuditLog(b, database, s.Caller(apptest.Org, account.Owner).Org.ID, first, saves)

	deep := domain.Cursor{UnixMilli: first.Add(24 * time.Hour).UnixMilli(), Keys: []string{""}}
	for _, read := range [][2]string{
		{"first page", auditPath},
		{"deep page", auditPath + "?cursor=" + deep.String()},
		{"one area", auditPath + "?area=budgets"},
		{"all but sign-ins", auditPath + "?area=all_but_sign_ins"},
		{"two rare areas", auditPath + "?area=alerts,billing"},
		{"one person", auditPath + "?who=person7@example.com"},
		{"nobody", auditPath + "?who=nobody"},
		{"words", auditPath + "?search=wrong+password"},
		{"words that match nothing", auditPath + "?search=no+such+thing"},
		{"words that match nothing but sign-ins left out", auditPath + "?search=no+such+thing&area=all_but_sign_ins"},
		{"export", auditExportPath},
	} {
		b.Run(read[0], func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, http.StatusOK, reader.Get(read[1]).Status)
			}
		})
	}
}

func fillAuditLog(b *testing.B, database *db.DB, orgID string, first time.Time, saves int) {
	var changes []audit.Change
	for i := range saves {
		email := fmt.Sprintf("person%d@example.com", i%200)
		area, subject := audit.SignIns, "Account "+email
		values := [][2]string{{"address", fmt.Sprintf(`"203.0.113.%d"`, i%251)}, {"event", `"signed_in_with_password"`}}
		switch i % 100 {
		case 0:
			area, subject, values = audit.Budgets, "Company", [][2]string{{"limit_usd", "500"}, {"max_running", "20"}}
		case 1:
			values[1][1] = `"wrong_password"`
		}
		for _, value := range values {
			at := first.Add(time.Duration(i) * time.Minute)
			changes = append(changes, audit.Change{OrgID: orgID, Area: area, At: at, By: email, Subject: subject, Field: value[0], From: audit.Unset, To: value[1]})
		}
		if len(changes) == 20_000 || i == saves-1 {
			require.NoError(b, database.Write(b.Context(), func(tx db.Tx) error { return auditstore.Insert(b.Context(), tx, changes) }))
			changes = nil
		}
	}
	if database.Dialect() == db.Postgres {
		require.NoError(b, db.Exec(b.Context(), database, "gather statistics", `ANALYZE changes`))
	}
}
