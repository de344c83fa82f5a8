package audittext_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/views/audittext"
)

func isWorded(area audit.Area, subject, field, value string) bool {
	entry := auditlog.Entry{Area: area, Subject: subject, Changes: []audit.Change{{Field: field, From: audit.Unset, To: value}}}
	return !audittext.Wording{Zone: time.UTC}.Describe(entry).Changes[0].Unworded
}

// These types go into the log whole, so a field that is added to one is recorded even if no other test sets it.
func TestEveryFieldOfASettingHasAWording(t *testing.T) {
	for _, stored := range []struct {
		area    audit.Area
		subject string
		value   any
		hidden  []string
	}{
		{audit.Sandboxes, "Routing", sandbox.Settings{}, nil},
		{audit.Sandboxes, "Rate for e2b", sandbox.Rate{}, []string{"provider", "name", "as_of"}},
		{audit.CI, "Organization", settings.Values{}, nil},
		{audit.CI, "acme/api › ci.yml", settings.Values{}, nil},
		{audit.CI, "Provider depot", settings.Limits{}, nil},
		{audit.CI, "Runner pool", runners.OwnRunner{}, nil},
		{audit.Budgets, "Company", budget.Budget{}, nil},
	} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(stored.value)) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && !field.Anonymous && name != "-" && !slices.Contains(stored.hidden, name) {
				assert.True(t, isWorded(stored.area, stored.subject, name, audit.Unset), "%s of %s", field.Name, stored.subject)
			}
		}
	}
}

func TestWhatHasNoWordingIsNoticed(t *testing.T) {
	require.True(t, isWorded(audit.SignIns, "Account a@example.com", "event", `"wrong_password"`))
	assert.False(t, isWorded(audit.SignIns, "Account a@example.com", "event", `"locked_out"`))
	assert.False(t, isWorded(audit.SignIns, "Account a@example.com", "browser", `"Firefox"`))
	assert.False(t, isWorded(audit.People, "Group admins", "role", `"admin"`))
	assert.False(t, isWorded(audit.Sandboxes, "Pausing", "enabled", "true"))
	assert.False(t, isWorded(audit.CI, "Caching", "enabled", "true"))
	assert.False(t, isWorded("newer", "Organization", "name", `"Acme"`))
}

func TestEveryAreaHasALabel(t *testing.T) {
	for _, area := range audit.Areas {
		assert.NotEqual(t, string(area), audittext.AreaLabel(area))
	}
}
