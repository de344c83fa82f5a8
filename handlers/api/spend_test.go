package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const spendPath = "/api/v1/tenant/spend"

type costByProduct struct{ Sandboxes, CI pricing.Money }

// anyReport holds the fields of all three reports.
type anyReport struct {
	From, To  string
	Total     pricing.Money `json:"total_usd"`
	Saved     pricing.Money `json:"saved_usd"`
	ByProduct costByProduct `json:"by_product"`
	Unpriced  struct{ Sandboxes, CI int }
	Estimated map[string]int
	Totals    struct {
		Cost  pricing.Money `json:"estimated_cost_usd"`
		Saved pricing.Money `json:"saved_usd"`
	}
	ByProvider []struct {
		Provider string
		Cost     pricing.Money `json:"estimated_cost_usd"`
	} `json:"by_provider"`
	Series []struct {
		Start      string
		ByProvider map[string]pricing.Money `json:"by_provider"`
		ByProduct  costByProduct            `json:"by_product"`
	}
}

// costsOf sums reports by provider, and by provider within each point of their series.
func costsOf(reports ...anyReport) map[string]pricing.Money {
	costs := map[string]pricing.Money{}
	for _, report := range reports {
		for _, row := range report.ByProvider {
			costs[row.Provider] += row.Cost
		}
		for _, point := range report.Series {
			for provider, cost := range point.ByProvider {
				costs[point.Start+provider] += cost
			}
		}
	}
	return costs
}

func TestSpendIsTheSumOfTheTwoReports(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.admin.Put("/api/v1/tenant/sandboxes/autopilot/settings", fields{"enabled": true, "policy": "cheapest"}).Data()

		// Steps of an odd length put runs and jobs on both sides of Kolkata's hours and midnights.
		for i := range 12 {
			var routed struct {
				ID       string `json:"decision_id"`
				Provider string
			}
			s.key.Post(routePath, fields{"providers": []string{"modal", "namespace"}, "size_class": "md"}).Into(&routed)
			start := fields{"type": "started", "provider": routed.Provider, "sandbox_id": fmt.Sprint(i), "at": *s.now, "size_class": "md"}
			s.key.Post(eventsPath, fields{"events": []fields{start.with("decision_id", routed.ID), start.with("provider", "own-cluster")}}).Data()

			r := s.newRun()
			jobs := []string{r.route().Jobs["test"].Runner, "nscloud-ubuntu-24.04-amd64-2x4", "gpu-pool"}
			for j, label := range jobs {
				s.deliver(r.job([]string{"test", "build", "train"}[j], label, 7*time.Minute+11*time.Second).Event("completed"))
			}

			s.advanceClock(3*time.Hour + 17*time.Minute + 1234*time.Millisecond)
			if i%4 != 3 {
				s.key.Post(eventsPath, fields{"events": []fields{start.with("type", "stopped", "at", *s.now)}}).Data()
			}
		}
		s.newRun().route()

		day := noon.AddDate(0, 0, 1).Format(time.DateOnly)
		for _, period := range []string{"", "&from=" + day + "&to=" + day, "&from=" + day + "T01:10:00Z", "&from=2026-01-01"} {
			var spend, sandboxes, ci anyReport
			query := "?tz=Asia/Kolkata" + period
			s.key.Get(spendPath + query).Into(&spend)
			s.key.Get("/api/v1/tenant/sandboxes/autopilot/report" + query + "&basis=accrued").Into(&sandboxes)
			s.key.Get(ciReportPath + query).Into(&ci)

			require.NotContains(t, []pricing.Money{sandboxes.Totals.Cost, sandboxes.Totals.Saved, ci.Totals.Cost, ci.Totals.Saved}, pricing.Money(0))
			require.Equal(t, []string{ci.From, ci.To}, []string{spend.From, spend.To})
			require.Equal(t, costByProduct{Sandboxes: sandboxes.Totals.Cost, CI: ci.Totals.Cost}, spend.ByProduct, query)
			require.Equal(t, sandboxes.Totals.Cost+ci.Totals.Cost, spend.Total, query)
			require.Equal(t, sandboxes.Totals.Saved+ci.Totals.Saved, spend.Saved, query)
			require.Equal(t, costsOf(sandboxes, ci), costsOf(spend), query)

			var overTime costByProduct
			for _, point := range spend.Series {
				overTime.Sandboxes += point.ByProduct.Sandboxes
				overTime.CI += point.ByProduct.CI
			}
			require.Equal(t, spend.ByProduct, overTime, query)
		}

		var spend anyReport
		s.key.Get(spendPath).Into(&spend)
		require.Equal(t, struct{ Sandboxes, CI int }{12, 12}, spend.Unpriced)
		require.Equal(t, 1, spend.Estimated["ci_jobs"])

		other := s.KeyIn("Other").Get(spendPath).Data()
		require.Zero(t, other["total_usd"])
		require.Equal(t, []any{}, other["by_provider"])
	})
}

func TestSpendRefusesABadPeriodAndAKeyThatCannotRead(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Contains(t, s.key.Get(spendPath+"?tz=Mars").Refused(http.StatusBadRequest), "tz")
		require.Contains(t, s.key.Get(spendPath+"?from=2026-03-02&to=2026-03-01").Refused(http.StatusBadRequest), "from")
		s.Key(account.ScopeSandboxRoute).Get(spendPath).Refused(http.StatusForbidden)
	})
}
