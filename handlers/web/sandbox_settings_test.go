package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhatIfStartsFromTheLastListAndShowsTheSavingWhileRoutingIsOff(t *testing.T) {
	m := newSandboxTeam(t)
	m.ran("modal", "20T09:00", time.Hour)
	m.Post(sandboxesAPI+"/route", `{"providers":["modal","daytona"]}`).Data()

	page := m.page("/autopilot/sandboxes/settings")
	require.Equal(t, "modal, daytona", page.Find("#providers").AttrOr("value", ""))
	require.Contains(t, page.Find(`section[aria-label="What if"]`).Text(), "$0.07236 less (30.4%)")
	require.Contains(t, m.page("/autopilot/sandboxes/settings?providers=Modal+northflank").Text(), "$0.1713 less")

	refused := m.Get("/autopilot/sandboxes/settings?providers=+").Page(http.StatusUnprocessableEntity)
	require.Equal(t, "true", refused.Find("#providers").AttrOr("aria-invalid", ""))
}

func TestWhatIfDoesNotShowAnUnpricedProviderAsFree(t *testing.T) {
	m := newSandboxTeam(t)
	m.ran("modal", "20T09:00", time.Hour)

	row := m.page("/autopilot/sandboxes/settings?providers=modl").Find(`section[aria-label="What if"] tr:contains("Routing off")`).Text()
	require.Contains(t, row, "Unpriced")
	require.NotContains(t, row, "$")
}
