package apptest

import (
	"context"
	"encoding/json"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/audittext"
)

// Record adds a save to the audit log of Org, as if someone had made it. before and after are JSON objects, or "null".
func (s *Server) Record(area audit.Area, at time.Time, by, subject, before, after string) {
	s.t.Helper()
	ctx := s.t.Context()
	author := account.Caller{Org: s.Caller(Org, account.Owner).Org, User: account.User{Email: by}}
	changes, err := audit.Edit{Caller: author, Area: area, At: at, Subject: subject}.Diff(json.RawMessage(before), json.RawMessage(after))
	require.NoError(s.t, err)
	require.NoError(s.t, s.DB.Write(ctx, func(tx db.Tx) error { return auditstore.Insert(ctx, tx, changes) }))
}

// checkAuditWording fails a test that left a subject, a field or a value in the audit log which has no wording.
// It runs after every test of a Server, so whatever any test can change is covered.
func (s *Server) checkAuditWording() {
	const checked = 500 // of each organization's latest entries
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()

	// Errors are left alone, since some tests end with their database down.
	orgIDs, _ := db.Select[string](ctx, s.DB, "list organizations", `SELECT id FROM organizations`)
	for _, orgID := range orgIDs {
		entries, _ := auditstore.New(s.DB).Entries(ctx, orgID, auditlog.Filter{}, checked)
		for _, entry := range entries {
			for _, change := range (audittext.Wording{Zone: time.UTC}).Describe(entry).Changes {
				if change.Unworded {
					s.t.Errorf("the audit log has no wording for %s of %q in %s, from %s to %s: see views/audittext",
						change.Field, entry.Subject, entry.Area, change.From, change.To)
				}
			}
		}
	}
}
