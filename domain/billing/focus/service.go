// Package focus exports cost with the columns of FOCUS, the FinOps Foundation's format.
package focus

import (
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// Service works out the rows of the export.
type Service struct {
	Spend  *spend.View
	Prices *pricing.Service
	Now    domain.Clock
}
