package api_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

const (
	billsAPI      = "/api/v1/tenant/bills"
	usageHeadings = "date,product,sku,quantity,unit_type,applied_cost_per_quantity,gross_amount,net_amount,username,organization,repository\n"
	usageRow      = "2026-11-02,actions,actions_linux,10,minutes,0.006,0.06,0.05,sam-example,acme,api\n"
)

func TestABillIsImportedListedAndRemoved(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		admin := s.SignedIn(account.Admin)
		rival := s.SignedInTo("Rival", account.Owner)

		bill := admin.Post(billsAPI+"?name=usage.csv", usageHeadings+usageRow+usageRow).Data()
		require.Subset(t, bill, map[string]any{"name": "usage.csv", "kind": "github", "month": "2026-11", "rows": 2.0, "gross_usd": 0.12, "billed_usd": 0.1})
		require.Contains(t, admin.Post(billsAPI, usageHeadings+usageRow+"2026-11-0").Refused(http.StatusBadRequest), "Row 3")
		require.Equal(t, []any{bill}, s.Key().Get(billsAPI).Data()["bills"])

		stored, err := db.Get[[]byte](t.Context(), database, "read the lines", `SELECT lines FROM bill_chunks`)
		require.NoError(t, err)
		require.True(t, bytes.Contains(stored, []byte("acme/api")))
		require.False(t, bytes.Contains(stored, []byte("sam-example")))

		address := billsAPI + "/" + bill["id"].(string)
		require.Empty(t, rival.Get(billsAPI).Data()["bills"])
		rival.Delete(address).Refused(http.StatusNotFound)
		admin.Delete(address).Data()
		require.Empty(t, admin.Get(billsAPI).Data()["bills"])

		changes, err := s.Audit.Latest(t.Context(), s.Caller(apptest.Org, account.Admin), audit.Billing, 100)
		require.NoError(t, err)
		var amounts []string
		for _, change := range changes {
			if change.Field == "billed_usd" {
				amounts = append(amounts, change.From+" to "+change.To)
			}
		}
		require.ElementsMatch(t, []string{"null to 0.1", "0.1 to null"}, amounts)
	})
}

// readerFunc runs in the middle of a body.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestALargeUploadHoldsUpNoOtherForm(t *testing.T) {
	s := apptest.New(t)
	admin := s.SignedIn(account.Admin)
	other := s.SignedIn(account.Owner)

	var status int
	padded := strings.Replace(usageRow, "sam", strings.Repeat("x", 1000), 1)
	body := io.MultiReader(
		strings.NewReader("--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"usage.csv\"\r\n\r\n"+usageHeadings),
		strings.NewReader(strings.Repeat(padded, 20_000)),
		readerFunc(func() {
			status = other.Post("/autopilot/billing/bills/total", url.Values{"provider": {"E2B"}, "month": {"2026-10"}, "amount_usd": {"5"}}).Status
		}),
		strings.NewReader("\r\n--edge--\r\n"),
	)
	response := admin.With("Content-Type", "multipart/form-data; boundary=edge").Post("/autopilot/billing/bills", body)
	require.Equal(t, http.StatusSeeOther, status)
	require.Contains(t, response.Header.Get("Location"), "/autopilot/billing/reconciliation?month=2026-11")

	imports := admin.Get(billsAPI).Data()["bills"].([]any)
	require.Len(t, imports, 2)
	require.Subset(t, imports[0], map[string]any{"rows": 20_000.0, "billed_usd": 1000.0})
}
