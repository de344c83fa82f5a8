package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

type simulationJSON struct {
	From             time.Time      `json:"from"`
	To               time.Time      `json:"to"`
	Providers        []string       `json:"providers"`
	UnknownProviders []string       `json:"unknown_providers"`
	LeftOut          leftOutJSON    `json:"left_out"`
	Actual           scenarioJSON   `json:"actual"`
	Baseline         scenarioJSON   `json:"baseline"`
	Policies         []scenarioJSON `json:"policies"`
}

type leftOutJSON struct {
	Unpriced     int64 `json:"unpriced"`
	CannotCreate int64 `json:"cannot_create"`
}

type scenarioJSON struct {
	Policy sandbox.Policy `json:"policy,omitempty"`
	usageJSON
	AssumesFullCPU bool             `json:"assumes_full_cpu"`
	Sizes          []sizeChoiceJSON `json:"sizes"`
}

type sizeChoiceJSON struct {
	machineJSON
	Provider    string   `json:"provider"`
	StartTimeMS *float64 `json:"start_time_ms"`
	usageJSON
}

func toScenarioJSON(s sandbox.Scenario) scenarioJSON {
	return scenarioJSON{
		Policy:         s.Policy,
		usageJSON:      toUsageJSON(s.Usage),
		AssumesFullCPU: s.AssumesFullCPU,
		Sizes: domain.Map(s.Choices, func(choice sandbox.SizeChoice) sizeChoiceJSON {
			return sizeChoiceJSON{
				machineJSON: toMachineJSON(choice.Machine),
				Provider:    choice.Provider,
				StartTimeMS: toCandidateJSON(choice.Candidate).StartTimeMS,
				usageJSON:   toUsageJSON(choice.Usage),
			}
		}),
	}
}

func (h Sandboxes) simulate(c echo.Context) error {
	// The period and the basis may be in the query, as for reports, or in the body.
	body := struct {
		Providers json.RawMessage `json:"providers"`
		Basis     string          `json:"basis"`
		domain.PeriodQuery
	}{PeriodQuery: periodQuery(c), Basis: c.QueryParam("basis")}
	if err := readJSON(c, &body); err != nil {
		return err
	}
	providers, err := sandbox.DecodeProviders(body.Providers)
	if err != nil {
		return err
	}

	request := sandbox.ReportRequest{Period: body.PeriodQuery, Params: c.QueryParams()}
	request.Params.Set("basis", body.Basis)
	s, err := h.Service.Simulate(c.Request().Context(), auth.Caller(c), request, providers)
	if err != nil {
		return err
	}
	return ok(c, simulationJSON{
		From:             s.Period.From,
		To:               s.Period.To,
		Providers:        s.Providers,
		UnknownProviders: neverNull(s.UnknownProviders),
		LeftOut:          leftOutJSON(s.LeftOut),
		Actual:           toScenarioJSON(s.Actual),
		Baseline:         toScenarioJSON(s.Baseline),
		Policies:         domain.Map(s.Policies, toScenarioJSON),
	})
}
