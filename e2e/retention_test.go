package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestRetentionIsReviewedAndTurnedOn(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))

	old := time.Now().AddDate(0, 0, -200)
	event := func(kind, id string, at time.Time) map[string]any {
		return map[string]any{"type": kind, "provider": "modal", "sandbox_id": id, "at": at, "size_class": "md"}
	}
	key.Post("/api/v1/tenant/sandboxes/events", map[string]any{
		"events": []any{event("started", "old", old), event("stopped", "old", old.Add(time.Hour)), event("started", "forgotten", old)},
	}).Data()
	report := "/autopilot/sandboxes?from=" + old.AddDate(0, 0, -2).Format(time.DateOnly)

	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go(report)
	cost := tab.Tile("Estimated cost")

	tab.Go("/settings/organization")
	tab.Fill("Days to keep", "30")
	tab.Click("Review")
	tab.Sees("from 90 to 3650")
	tab.Fill("Days to keep", "120")
	tab.Click("Review")
	tab.Sees("Up to 1 sandbox from before", "1 older run never ended")
	tab.Audit("retention-review")
	tab.Click("Keep 120 days")
	tab.Sees("Retention saved.")

	require.Eventually(t, func() bool {
		sandboxes := key.Get("/api/v1/tenant/retention").Data()["products"].([]any)[0].(map[string]any)
		return sandboxes["deleted"] == 1.0 && sandboxes["running"] == false
	}, time.Minute, 50*time.Millisecond)
	tab.Go("/settings/organization")
	tab.Sees("1 sandbox deleted in all")
	tab.Audit("retention")

	tab.Go(report)
	tab.Sees("Only totals are kept for the time before")
	require.Equal(t, cost, tab.Tile("Estimated cost"))
	tab.Audit("purged-report")
	tab.Go(report + "&group_by=customer")
	tab.Sees("Costs by tag are not kept")
	tab.Audit("not-kept")

	tab.Go("/settings/organization")
	tab.Click("Turn retention off")
	tab.Sees("Retention is off.", "1 sandbox deleted in all")
}
