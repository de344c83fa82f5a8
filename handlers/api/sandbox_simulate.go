package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

type simulationJSON struct {
	From      time.Time     `json:"from"`
	To        time.Time     `json:"to"`
	Providers []string      `json:"providers"`
	Actual    outcomeJSON   `json:"actual"`
	Baseline  outcomeJSON   `json:"baseline"`
	Policies  []outcomeJSON `json:"policies"`
}

type outcomeJSON struct {
	Policy sandbox.Policy `json:"policy,omitempty"`
	figuresJSON
	Unpriced int64      `json:"unpriced"`
	Sizes    []pickJSON `json:"sizes"`
}

type pickJSON struct {
	SizeClass *string `json:"size_class"`
	pricing.Shape
	Provider    string   `json:"provider"`
	StartTimeMS *float64 `json:"start_time_ms"`
	figuresJSON
}

func toOutcomeJSON(o sandbox.Scenario) outcomeJSON {
	return outcomeJSON{Policy: o.Policy, figuresJSON: toFiguresJSON(o.Usage), Unpriced: o.Unpriced, Sizes: domain.Map(o.Choices, func(p sandbox.SizeChoice) pickJSON {
		return pickJSON{
			SizeClass:   orNull(p.Size.Class),
			Shape:       p.Size.Shape,
			Provider:    p.Provider,
			StartTimeMS: toCandidateJSON(p.Candidate).StartTimeMS,
			figuresJSON: toFiguresJSON(p.Usage),
		}
	})}
}

func (h Sandboxes) simulate(c echo.Context) error {
	// The period may be in the query, as for reports, or in the body.
	request := struct {
		Providers json.RawMessage `json:"providers"`
		domain.PeriodQuery
	}{PeriodQuery: periodQuery(c)}
	if err := readJSON(c, &request); err != nil {
		return err
	}
	providers, err := sandbox.DecodeProviders(request.Providers)
	if err != nil {
		return err
	}
	s, err := h.Service.Simulate(c.Request().Context(), auth.Caller(c), sandbox.ReportRequest{Period: request.PeriodQuery, Params: c.QueryParams()}, providers)
	if err != nil {
		return err
	}
	return ok(c, simulationJSON{
		From:      s.Period.From,
		To:        s.Period.To,
		Providers: s.Providers,
		Actual:    toOutcomeJSON(s.Actual),
		Baseline:  toOutcomeJSON(s.Baseline),
		Policies:  domain.Map(s.Policies, toOutcomeJSON),
	})
}
