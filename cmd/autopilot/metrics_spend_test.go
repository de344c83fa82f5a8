package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

func TestSpendGaugesAreBoundedCachedAndOutliveTheDatabase(t *testing.T) {
	server := apptest.New(t)
	noon := time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC)
	server.SetNow(noon)
	owner := server.SignedIn(account.Owner)
	owner.Put("/api/v1/tenant/sandboxes/autopilot/rates", `{"provider":"flat","usd_per_vcpu_hour":3,"usd_per_gib_hour":0,"billing_increment_ms":1}`).Data()
	owner.Post("/api/v1/tenant/sandboxes/events",
		`{"events":[{"type":"started","provider":"flat","sandbox_id":"a","at":"2026-11-19T23:00:00Z","size_class":"md"}]}`).Data()
	for i := range budgetsExported + 10 {
		owner.Put("/api/v1/tenant/budgets", fmt.Sprintf(`{"name":"b%d","period":"day","limit_usd":%d}`, i, 40*(i+1))).Data()
	}

	registry := prometheus.NewRegistry()
	registry.MustRegister(newSpendCollector(server.App, server.Now))
	scrape := func() string {
		response := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		require.Equal(t, http.StatusOK, response.Code)
		return response.Body.String()
	}

	first := scrape()
	for _, line := range []string{
		`autopilot_spend_usd{organization="Acme",period="day",product="sandboxes"} 72`,
		`autopilot_spend_usd{organization="Acme",period="month",product="sandboxes"} 78`,
		`autopilot_spend_usd{organization="Acme",period="month",product="ci"} 0`,
		`autopilot_sandboxes_running{organization="Acme"} 1`,
		`autopilot_sandboxes_usd_per_hour{organization="Acme"} 6`,
		`autopilot_budgets{organization="Acme",state="exceeded"} 1`,
		`autopilot_budgets{organization="Acme",state="near"} 1`,
		`autopilot_budgets{organization="Acme",state="within"} 58`,
		`autopilot_budget_used_ratio{budget="b0",organization="Acme"} 1.8`,
		`autopilot_budget_spent_usd{budget="b0",organization="Acme"} 72`,
		`autopilot_budget_limit_usd{budget="b0",organization="Acme"} 40`,
	} {
		require.Contains(t, first, line+"\n")
	}
	require.Equal(t, budgetsExported, strings.Count(first, "autopilot_budget_used_ratio{"))

	server.SetNow(noon.Add(10 * time.Second))
	require.Equal(t, first, scrape())
	server.SetNow(noon.Add(time.Hour))
	later := scrape()
	require.Contains(t, later, `period="day",product="sandboxes"} 78`)

	require.NoError(t, server.DB.Close())
	server.SetNow(noon.Add(2 * time.Hour))
	require.Equal(t, later, scrape())
}
