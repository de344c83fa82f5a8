package demo_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/demo"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/monitorstore"
	"autopilot/db/sandboxstore"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/monitor"
	"autopilot/domain/spend"
	"autopilot/views/alerttext"
)

// firstFindings keeps what would have become alerts.
type firstFindings map[string]alert.Finding

func (f firstFindings) Raise(_ context.Context, _ string, findings []alert.Finding) error {
	for _, finding := range findings {
		if _, known := f[finding.Key]; !known {
			f[finding.Key] = finding
		}
	}
	return nil
}

func TestThePlantedSpikeIsTheOnlyOneOfTheMonth(t *testing.T) {
	database := dbtest.SQLite(t)
	end := time.Date(2026, 11, 19, 15, 20, 0, 0, time.UTC)
	owner, err := demo.AddOwner(t.Context(), database, account.NewUser{Email: "owner@example.com", Password: "a sample password", Org: "Sample"}, end)
	require.NoError(t, err)
	require.NoError(t, demo.Fill(t.Context(), database, owner, end))

	var now time.Time
	clock := func() time.Time { return now }
	found := firstFindings{}
	monitors := monitor.NewService(monitor.Dependencies{
		Imports: connection.NewService(cistore.New(database).Connection, nil, nil, clock),
		Store:   monitorstore.New(database),
		Spend:   spend.NewView(sandboxstore.New(database), cistore.New(database).Reports, clock),
		Alerts:  found,
		Wording: alerttext.Wording{},
		Now:     clock,
	})
	// At the top of an hour, the monitor judges the whole of the hour before.
	for now = end.Truncate(time.Hour).AddDate(0, 0, -31); now.Before(end); now = now.Add(time.Hour) {
		require.NoError(t, monitors.CheckSpikes(t.Context(), owner.Org))
	}

	runaway := demo.PlantedRunaway(end)
	require.Len(t, found, 1)
	for _, spike := range found {
		assert.True(t, runaway.Spike.Contains(spike.Data["period_start"].(time.Time)), spike.Text)
		assert.Equal(t, "Sandbox spend has spiked for customer: "+runaway.Tag.Value, spike.Title)
	}
}
