package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/views/billingtab"
)

func TestBillingKeepsItsMonthFromViewToView(t *testing.T) {
	admin := apptest.New(t).SignedIn(account.Admin)

	export := admin.Get(billingtab.ExportPath + "?month=2026-10").Page(http.StatusOK)
	assert.Equal(t, "2026-10-01", export.Find("input[type=date][name=from]").AttrOr("value", ""))
	assert.Equal(t, "2026-10-31", export.Find("input[type=date][name=to]").AttrOr("value", ""))

	bills := admin.Get(billingtab.BillsPath + "?month=2026-10").Page(http.StatusOK)
	assert.Contains(t, bills.Find("form[enctype]").AttrOr("action", ""), "month=2026-10")
}

func TestBillingWarnsOfBillingTheSameRunsTwice(t *testing.T) {
	server := apptest.New(t)
	server.SetNow(time.Date(2026, time.November, 2, 0, 0, 0, 0, time.UTC))
	admin := server.SignedIn(account.Admin)
	admin.Post("/api/v1/tenant/sandboxes/events", `{"events": [{"type": "started", "provider": "daytona", "sandbox_id": "a",
		"at": "2026-10-05T00:00:00Z", "size_class": "md", "metadata": {"customer": "acme"}}]}`).Data()
	admin.Post("/api/v1/tenant/statements", `{"month": "2026-10", "group_by": "custmer"}`).Data()

	page := shown(admin.Get(billingtab.StatementsPath).Page(http.StatusOK).Find("main"))
	assert.Contains(t, page, "Preview", "the page opens on the key that runs have")
	assert.Contains(t, page, "October 2026 is already closed by custmer")
}

func TestUsageSaysWhatItsOwnMonthLeavesOut(t *testing.T) {
	server := apptest.New(t)
	server.SetNow(time.Date(2026, time.November, 2, 0, 0, 0, 0, time.UTC))
	admin := server.SignedIn(account.Admin)
	admin.Post("/api/v1/tenant/sandboxes/events", `{"events": [
		{"type": "started", "provider": "rack", "sandbox_id": "a", "at": "2026-10-05T00:00:00Z", "size_class": "md", "metadata": {"customer": "acme"}},
		{"type": "started", "provider": "daytona", "sandbox_id": "b", "at": "2026-11-01T12:00:00Z", "size_class": "md", "metadata": {"customer": "acme"}}]}`).Data()
	admin.Post("/api/v1/tenant/statements", `{"month": "2026-10", "group_by": "customer"}`).Data()
	month := func(month string) string {
		return shown(admin.Get(billingtab.StatementsPath + "?month=" + month).Page(http.StatusOK).Find("main"))
	}

	assert.Contains(t, month("2026-10"), "Leaves out 1 with no price")
	assert.Contains(t, month("2026-11"), "1 run with no price, in closed months")
	assert.NotContains(t, month("2026-11"), "Leaves out")
}
