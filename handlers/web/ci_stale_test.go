package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

// sendForm posts a form as its page showed it, with the given names and values added in pairs, and returns the status.
func (m *ciTeam) sendForm(form *goquery.Selection, pairs ...string) int {
	m.t.Helper()
	require.Equal(m.t, 1, form.Length())
	values := submittedValues(form)
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return m.Post(form.AttrOr("action", ""), values).Status
}

func TestAnOlderChecklistDoesNotUndoABlock(t *testing.T) {
	const blocked, other = "ubicloud-standard-2-ubuntu-2404", "ubicloud-standard-4-ubuntu-2404"
	m := newCITeam(t)
	older := m.page(ciOverview + "/runners").Find("form:has(input[name=labels])")
	m.Put(ciAPI+"/labels", `{"labels":[{"label":"`+blocked+`","enabled":false}]}`).Data()
	blockedNow := func() []string {
		return attributes(m.page(ciOverview+"/runners?state=blocked").Find("input[name=labels]"), "value")
	}

	require.Equal(t, http.StatusSeeOther, m.sendForm(older, "labels", other, "choice", "allow"))
	require.Equal(t, http.StatusSeeOther, m.sendForm(older, "labels", blocked, "choice", "block"))
	require.Equal(t, http.StatusUnprocessableEntity, m.sendForm(older, "labels", blocked, "choice", "inherit"))

	values := submittedValues(older)
	values.Set("labels", blocked)
	values.Set("choice", "allow")
	refused := m.Post(older.AttrOr("action", ""), values).Page(http.StatusUnprocessableEntity)
	require.Contains(t, shown(refused.Selection), "Someone else changed "+blocked)
	require.Equal(t, []string{blocked}, blockedNow())

	require.Equal(t, http.StatusSeeOther, m.sendForm(refused.Find("form:has(input[name=labels])"), "choice", "allow"))
	require.Empty(t, blockedNow())
}

func TestAnOlderPageDoesNotReplaceOrRemoveAnAssignment(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	_, runners := m.route(run, map[string]any{"api": "", "web": ""})
	m.finish(run, "Server tests", runners["api"], time.Minute, "success")
	m.finish(run, "Browser tests", runners["web"], time.Minute, "success")
	assignElsewhere := func(key string) {
		m.Put(ciAPI+"/assignments", `{"repository":"acme/api","workflow_path":"ci.yml","job":"Browser tests","key":"`+key+`"}`).Data()
	}
	const removeForm = `form[action*="/assignments/remove"]`

	assign := m.page(ciSettings).Find(`#ambiguous-jobs form:has([value="browser tests" i])`)
	assignElsewhere("")
	require.Equal(t, http.StatusConflict, m.sendForm(assign, "key", "api"))

	remove := m.page(ciSettings).Find(removeForm)
	assignElsewhere("web")
	require.Equal(t, http.StatusConflict, m.sendForm(remove))
	require.Contains(t, m.Get(ciAPI+"/assignments").Body, `"key":"web"`)

	require.Equal(t, http.StatusSeeOther, m.sendForm(assign, "key", "web"))
	require.Equal(t, http.StatusSeeOther, m.sendForm(m.page(ciSettings).Find(removeForm)))
	require.NotContains(t, m.Get(ciAPI+"/assignments").Body, `"key":"web"`)
}

func TestAPinFromAnOlderPageKeepsTheOtherPins(t *testing.T) {
	m := newCITeam(t)
	older := m.page(ciSettings + "?repository=acme/api&workflow_path=ci.yml").Find("form:has(#pin)")
	m.Put(ciAPI+"/pins", `{"repository":"acme/api","workflow_path":"ci.yml","job":"api"}`).Data()

	require.Equal(t, http.StatusSeeOther, m.sendForm(older, "job", "web"))
	require.Equal(t, []string{"api", "web"}, attributes(m.page(ciSettings).Find("#pins [name=job]"), "value"))
}

func TestARunnerThatWasEditedMeanwhileIsNotRemoved(t *testing.T) {
	const removeForm = `form[action*="/own/remove"]`
	m := newCITeam(t)
	m.Put(ciAPI+"/own-runners", `{"label":"ubuntu-24.04","usd_per_minute":0.001}`).Data()
	older := m.page(ciOverview + "/runners").Find(removeForm)
	m.Put(ciAPI+"/own-runners", `{"label":"ubuntu-24.04","usd_per_minute":0.002}`).Data()

	require.Equal(t, http.StatusConflict, m.sendForm(older))
	require.Equal(t, http.StatusSeeOther, m.sendForm(m.page(ciOverview+"/runners").Find(removeForm)))
	require.NotContains(t, m.Get(ciAPI+"/own-runners").Body, "ubuntu")
}

func TestASuggestionThatNobodyHasSeenIsNotDismissed(t *testing.T) {
	const dismissForm = `form[action*="/dismiss"]`
	m := newCITeam(t)
	owner := m.server.Caller(apptest.Org, account.Owner)
	require.NoError(t, m.server.CI.Settings.Suggest(t.Context(), owner, "Cirrus", "Cheaper"))
	older := m.page(ciOverview + "/providers").Find(dismissForm)
	require.NoError(t, m.server.CI.Settings.Suggest(t.Context(), m.server.Caller(apptest.Org, account.Member), "Cirrus", "Has Macs"))

	require.Equal(t, http.StatusConflict, m.sendForm(older))
	page := m.page(ciOverview + "/providers")
	require.Contains(t, shown(page.Selection), "Has Macs")
	require.Equal(t, http.StatusSeeOther, m.sendForm(page.Find(dismissForm)))
	require.Zero(t, m.page(ciOverview+"/providers").Find(dismissForm).Length())
}
