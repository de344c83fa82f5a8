package api

import (
	"autopilot/domain"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/pricing"
)

type firstEstimateJSON struct {
	FirstDay  *string                `json:"first_day"`
	LastDay   *string                `json:"last_day"`
	Gross     pricing.Money          `json:"gross_usd"`
	Billed    *pricing.Money         `json:"billed_usd"`
	Saving    pricing.Money          `json:"potential_saving_usd"`
	Workflows []workflowEstimateJSON `json:"workflows"`
}

type workflowEstimateJSON struct {
	Repository   *string           `json:"repository"`
	WorkflowPath *string           `json:"workflow_path"`
	Gross        pricing.Money     `json:"gross_usd"`
	Saving       pricing.Money     `json:"potential_saving_usd"`
	SKUs         []skuEstimateJSON `json:"skus"`
}

type skuEstimateJSON struct {
	SKU      string        `json:"sku"`
	Minutes  float64       `json:"minutes"`
	Gross    pricing.Money `json:"gross_usd"`
	To       *string       `json:"to"`
	Provider *string       `json:"provider"`
	Saving   pricing.Money `json:"saving_usd"`
}

func toFirstEstimateJSON(e opportunities.FirstEstimate) firstEstimateJSON {
	j := firstEstimateJSON{
		FirstDay: dateOrNil(e.FirstDay), LastDay: dateOrNil(e.LastDay), Gross: e.Gross, Saving: e.Saving,
		Workflows: domain.Map(e.Workflows, toWorkflowEstimateJSON),
	}
	if !e.BilledUnknown {
		j.Billed = &e.Billed
	}
	return j
}

func toWorkflowEstimateJSON(w opportunities.WorkflowEstimate) workflowEstimateJSON {
	return workflowEstimateJSON{
		Repository: domain.OrNil(w.Level.Repository), WorkflowPath: domain.OrNil(w.Level.WorkflowPath), Gross: w.Gross, Saving: w.Saving,
		SKUs: domain.Map(w.SKUs, func(s opportunities.SKUEstimate) skuEstimateJSON {
			return skuEstimateJSON{SKU: s.SKU, Minutes: s.Minutes, Gross: s.Gross, To: domain.OrNil(s.To), Provider: domain.OrNil(s.Provider), Saving: s.Saving}
		}),
	}
}
