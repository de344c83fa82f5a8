package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/domain/audit"
)

var sandboxA = fields{"provider": "e2b", "sandbox_id": "a"}

// auditLog returns the changes in an area, newest first.
func (m team) auditLog(area audit.Area) (lines []string) {
	m.t.Helper()
	changes, err := m.Audit.Latest(m.t.Context(), m.Caller("Acme", account.Owner), area, 10)
	require.NoError(m.t, err)
	for _, c := range changes {
		lines = append(lines, c.Subject+": "+c.Field+" from "+c.From+" to "+c.To)
	}
	return lines
}

func TestAnAdminEndsAForgottenRun(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		start := started("e2b", "a", hour(0))
		m.record(start)
		m.shows("a", cappedRun("running", 24, 3.9744, 16.56))

		m.admin().Post(endPath, sandboxA.with("at", hour(46))).Data()
		ended := runOf("stopped", 46, 7.6176, "ended_by_admin", true)
		m.shows("a", ended)
		require.Equal(t, []string{`Sandbox a on e2b: ended_at from null to "2026-11-18T06:00:00Z"`}, m.auditLog(audit.Corrections))

		require.Equal(t, 2, m.send([]fields{start, stopped("e2b", "a", noon)}).Duplicates)
		m.shows("a", ended)
		m.totalsAre("", fields{"running": 0.0, "capped": 0.0, "estimated_cost_usd": 7.6176})
	})
}

func TestAMistakenEndCanBeUndoneAndMadeAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		const reopenPath = "/api/v1/tenant/sandboxes/autopilot/reopen"
		admin := m.admin()
		m.record(started("e2b", "a", hour(0)))
		require.Contains(t, admin.Post(reopenPath, sandboxA.with("run", 1)).Refused(http.StatusBadRequest), "that an admin has ended")

		for range 2 {
			admin.Post(endPath, sandboxA.with("at", hour(4))).Data()
			m.shows("a", runOf("stopped", 4, 0.6624))
			admin.Post(reopenPath, sandboxA.with("run", 1)).Data()
			m.shows("a", cappedRun("running", 24, 3.9744, 16.56))
		}
		require.Equal(t, `Sandbox a on e2b: ended_at from "2026-11-16T12:00:00Z" to null`, m.auditLog(audit.Corrections)[0])
		admin.Post(endPath, sandboxA.with("at", hour(46))).Data()
		m.shows("a", runOf("stopped", 46, 7.6176))
	})
}

func TestAnEndIsRefusedWithItsCause(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.record(started("e2b", "a", hour(0)), paused("e2b", "a", hour(1)), resumed("e2b", "a", hour(2)), started("e2b", "a", hour(50)))

		for want, request := range map[string]fields{
			"at: this run already ended":    sandboxA.with("at", hour(0.5)),
			"at: must not be before":        sandboxA.with("at", hour(1.5), "run", 2),
			"when the next run started":     sandboxA.with("at", hour(51), "run", 2),
			"at: must not be in the future": sandboxA.with("at", noon.Add(time.Second)),
			"at: must be a date":            sandboxA.with("at", "yesterday"),
			"run: must be from 1 to 3":      sandboxA.with("at", noon, "run", 4),
		} {
			assert.Contains(t, admin.Post(endPath, request).Refused(http.StatusBadRequest), want)
		}
		admin.Post(endPath, sandboxA.with("at", noon, "sandbox_id", "b")).Refused(http.StatusNotFound)
		require.Empty(t, m.auditLog(audit.Corrections))

		admin.Post(endPath, sandboxA.with("at", hour(4))).Data()
		admin.Post(endPath, sandboxA.with("at", hour(51).Format(time.DateTime))).Data()
		m.shows("a", runOf("paused", 1, 0.1656), runOf("stopped", 2, 0.3312), runOf("stopped", 1, 0.1656))
	})
}

func TestAVoidedSandboxIsInNoReportUntilItIsRestored(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		life := []fields{started("e2b", "a", hour(0)).with("metadata", fields{"customer": "acme"}), paused("e2b", "a", hour(1))}
		m.record(life...)
		rival := m.rival()
		rival.record(life...)

		for range 2 {
			admin.Post(voidPath, sandboxA).Data()
		}
		m.send(append(life, resumed("e2b", "a", hour(99))))
		for _, basis := range []string{"basis=started", "basis=accrued"} {
			report := m.report(basis + "&group_by=customer")
			require.Zero(t, report.Totals)
			require.Empty(t, report.ByProvider)
			require.Empty(t, report.ByTag)
			require.Empty(t, report.Groups)
			require.Empty(t, m.history(basis))
			require.Empty(t, m.export(basis))
		}
		require.Zero(t, m.simulate(fields{"providers": []string{"modal"}}).Actual.Cost)
		m.shows("a&state=voided", runOf("voided", 1, 0.1656), runOf("voided", 1, 0.1656))
		rival.shows("a", runOf("paused", 1, 0.1656))

		admin.Post(restorePath, sandboxA).Data()
		m.shows("a", runOf("paused", 1, 0.1656), runOf("running", 1, 0.1656))
		m.totalsAre("", fields{"sandboxes": 1.0, "runs": 2.0, "estimated_cost_usd": 0.3312})
		require.Equal(t, []string{"Sandbox a on e2b: voided from true to false", "Sandbox a on e2b: voided from false to true"}, m.auditLog(audit.Corrections))
		admin.Post(voidPath, sandboxA.with("provider", "modal")).Refused(http.StatusNotFound)
	})
}
