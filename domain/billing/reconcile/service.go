// Package reconcile explains how providers' bills differ from AutoPilot's estimates.
package reconcile

import (
	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Service compares bills with estimates.
type Service struct {
	Bills     *bills.Service
	Spend     *spend.View
	Prices    *pricing.Service
	Sandboxes *sandbox.Service
	CI        ci.Services
	Now       domain.Clock
}
