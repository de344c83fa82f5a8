package ui

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/format"
)

func TestAChangeThatNoSubjectDescribesIsStillInWords(t *testing.T) {
	subject := ChangeSubject{Fields: []ChangeField{{Name: "cap", Label: "Cap", Format: FormatAs(format.Price)}}}
	entry := auditlog.Entry{Changes: []audit.Change{
		{Field: "alert_rules", From: "[]", To: `[{"at_percent":80,"muted":false}]`},
		{Field: "cap", From: `"unlimited"`, To: "5"},
		{Field: "ends_at", From: `"2026-11-20T23:00:00Z"`, To: audit.Unset},
	}}

	save := subject.Describe(entry, time.FixedZone("", 2*60*60))
	require.Equal(t, []changeLine{
		{label: "Cap", from: "unlimited", to: "$5.00"},
		{label: "Alert rules", from: "None", to: "at percent 80, muted Off"},
		{label: "Ends at", from: "Nov 21, 2026, 01:00", to: "Not set"},
	}, save.lines())
	for _, change := range save.Changes {
		require.True(t, change.Unworded, change.Field)
	}
}
