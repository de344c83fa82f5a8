package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestTheExportPageSaysWhatItsFileHolds(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go("/autopilot/billing/export")
	tab.Sees("Nothing ran in this period")

	start := time.Now().Add(-12 * time.Hour)
	sendEvents(server.WithKey(server.NewKey(email)), []any{
		startFor("acme", "a", start),
		map[string]any{"type": "stopped", "provider": "daytona", "sandbox_id": "a", "at": start.Add(10 * time.Hour)},
		map[string]any{"type": "started", "provider": "own-cluster", "sandbox_id": "b", "at": start},
	})
	tab.Go("/autopilot/billing/export?group_by=Customer")
	tab.Sees("No sandbox in this period has the tag key", "1 sandbox run")
	require.Equal(t, []string{"$1.66", "1"}, []string{tab.Tile("Total"), tab.Tile("Left out")})

	tab.Fill("Split by tag key", "customer")
	tab.Click("Split")
	tab.Sees("Sandboxes with “customer” cost $1.66")
	tab.Audit("billing-export")

	link, err := tab.Page.Locator("#download").GetAttribute("href")
	require.NoError(t, err)
	file := server.SignedIn(email).Get(link)
	require.Equal(t, http.StatusOK, file.Status)
	require.Contains(t, file.Body, `"{""customer"":""acme""}"`)
}
