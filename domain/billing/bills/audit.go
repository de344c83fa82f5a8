package bills

import (
	"context"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/pricing"
)

// AuditPrefix comes before an import's name in the subjects of the audit log.
const AuditPrefix = "Bill "

type auditFields struct {
	Providers []string       `json:"providers"`
	FirstDay  string         `json:"first_day"`
	LastDay   string         `json:"last_day"`
	Billed    pricing.Money  `json:"billed_usd"`
	Replaced  *pricing.Money `json:"replaced_usd,omitzero"`
}

func auditFieldsOf(bill Import) *auditFields {
	fields := &auditFields{
		Providers: bill.Providers, FirstDay: bill.FirstDay.Format(time.DateOnly), LastDay: bill.LastDay.Format(time.DateOnly), Billed: bill.Billed,
	}
	if bill.Replaced.Rows > 0 {
		fields.Replaced = &bill.Replaced.Billed
	}
	return fields
}

func (s *Service) audit(ctx context.Context, tx Tx, caller account.Caller, name string, before, after *auditFields) error {
	changes, err := audit.Edit{Caller: caller, Area: audit.Billing, At: s.now(), Subject: AuditPrefix + name}.Diff(before, after)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}
