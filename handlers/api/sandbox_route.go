package api

import (
	"encoding/json"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

const encodedDecisionsKept = 256

func (h Sandboxes) route(encoder decisionEncoder) echo.HandlerFunc {
	return func(c echo.Context) error {
		var request sandbox.RouteRequest
		if err := readJSON(c, &request); err != nil {
			return err
		}
		decision, err := h.Service.Route(c.Request().Context(), auth.Caller(c), request)
		if err != nil {
			return err
		}
		body, err := encoder.encode(decision)
		if err != nil {
			return err
		}
		return c.JSONBlob(http.StatusOK, body)
	}
}

type decisionJSON struct {
	DecisionID         string          `json:"decision_id"`
	Provider           string          `json:"provider"`
	Order              []string        `json:"order"`
	Reason             sandbox.Reason  `json:"reason"`
	Policy             sandbox.Policy  `json:"policy"`
	ExpectedRunSeconds float64         `json:"expected_run_seconds"`
	Candidates         []candidateJSON `json:"candidates"`
	EnforcedBudget     bool            `json:"enforced_budget,omitzero"`
	BudgetName         string          `json:"budget_name,omitzero"`
	ReservationID      string          `json:"reservation_id,omitzero"`
	MetadataWarning    string          `json:"metadata_warning,omitzero"`
}

type candidateJSON struct {
	Provider          string          `json:"provider"`
	USDPerHour        *float64        `json:"usd_per_hour"`
	ExpectedCost      *pricing.Money  `json:"expected_cost_usd"`
	StartTimeMS       *float64        `json:"start_time_ms"`
	StartTimeSource   *sandbox.Source `json:"start_time_source"`
	SuccessRate       *float64        `json:"success_rate"`
	SuccessRateSource *sandbox.Source `json:"success_rate_source"`
	AssumesFullCPU    bool            `json:"assumes_full_cpu,omitempty"`
	Note              string          `json:"note"`
	BudgetName        string          `json:"budget_name,omitzero"`
}

func toCandidateJSON(c sandbox.Candidate) candidateJSON {
	j := candidateJSON{Provider: c.Provider, Note: c.Note, BudgetName: c.BlockedBy}
	if c.Terms != nil {
		j.USDPerHour = new(c.Terms.Hourly.Dollars())
		j.ExpectedCost = &c.ExpectedCost
		j.AssumesFullCPU = c.Terms.AssumesFullCPU
	}
	if c.StartTime.Known() {
		j.StartTimeMS = &c.StartTime.Value
		j.StartTimeSource = &c.StartTime.Source
	}
	if c.SuccessRate.Known() {
		j.SuccessRate = &c.SuccessRate.Value
		j.SuccessRateSource = &c.SuccessRate.Source
	}
	return j
}

func toDecisionJSON(d sandbox.Decision) decisionJSON {
	order := domain.Map(d.Candidates, func(c sandbox.Candidate) string { return c.Provider })
	return decisionJSON{
		DecisionID: d.ID, Provider: order[0], Order: order, Reason: d.Reason, Policy: d.Policy,
		ExpectedRunSeconds: float64(d.ExpectedRun.Microseconds()) / 1e6, Candidates: domain.Map(d.Candidates, toCandidateJSON),
		EnforcedBudget: d.Budget.Enforced, BudgetName: d.Budget.RefusedBy, ReservationID: d.Budget.ReservationID,
		MetadataWarning: d.Budget.MetadataWarning,
	}
}

// decisionEncoder reuses the JSON of a decision that has come out the same again, since encoding one costs as much as making it.
type decisionEncoder struct {
	latest *lru.Cache[string, *encodedDecision] // by id
}

type encodedDecision struct {
	sandbox.Decision
	body []byte
}

func newDecisionEncoder() decisionEncoder {
	latest, _ := lru.New[string, *encodedDecision](encodedDecisionsKept) // fails only for a size below 1
	return decisionEncoder{latest}
}

func (e decisionEncoder) encode(d sandbox.Decision) ([]byte, error) {
	if last, ok := e.latest.Get(d.ID); ok && last.Equal(d) {
		return last.body, nil
	}
	body, err := json.Marshal(success{Status: "success", Data: toDecisionJSON(d)})
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	if d.Budget.ReservationID == "" { // an answer with a reservation never comes again
		e.latest.Add(d.ID, &encodedDecision{Decision: d, body: body})
	}
	return body, nil
}
