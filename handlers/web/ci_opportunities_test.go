package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const ciOpportunities = ciOverview + "/opportunities"

func TestOpportunitiesLeadFromTheSavingToItsSteps(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	m.finish(run, "<b>test</b>", "ubuntu-24.04", 200*time.Minute, "failure")
	run.Attempt = 2
	m.finish(run, "<b>test</b>", "ubuntu-24.04", 300*time.Minute, "success")
	m.finish(m.startRun("acme/docs", ciWorkflow), "links", "ubuntu-slim", 15*time.Second, "success")
	m.finish(m.startRun("acme/models", ciWorkflow), "train", "gpu-pool", time.Minute, "success")

	page := m.page(ciOpportunities)
	require.Contains(t, shown(page.Find("#tile-routing-could-save")), "$1.42")
	require.Contains(t, shown(page.Find("#left-out")), "1 job ran on a runner with no price")
	require.Regexp(t, `Add the routing job.*\$3.00.*\$1.42.*Ubicloud.*379%.*2 other workflows`, shown(page.Find("#savings")))
	require.Regexp(t, `<b>test</b>.*1 of 2.*\$1.20`, shown(page.Find("#flaky")))
	require.Contains(t, shown(page.Find("#assumptions")), "premium runners")
	for _, address := range attributes(page.Find(`main a[href^="/"]`), "href") {
		require.Equal(t, http.StatusOK, m.Get(address).Status, address)
	}

	reruns := m.page(page.Find("#reruns tbody a").AttrOr("href", ""))
	require.Equal(t, 1, reruns.Find("main tbody a").Length())
	require.Contains(t, shown(reruns.Find("main tbody")), "$1.80")

	m.Put(ciAPI+"/providers", `{"provider":"ubicloud","connected":false}`).Data()
	require.Contains(t, shown(m.page(ciOpportunities).Find("#savings")), "Connect Ubicloud, then add the routing job")
	plan := shown(m.page(page.Find("#savings tbody a.link").AttrOr("href", "")).Find("#savings"))
	require.Regexp(t, `ubicloud-standard-2-ubuntu-2404 ?instead of ubuntu-24.04.*\$1.425.*The routing job.*\$0.002.*Open an account with Ubicloud`, plan)

	require.Contains(t, shown(m.page(ciOpportunities+"?repository=acme/docs").Find("#savings")), "Routing would save nothing here")
	require.Regexp(t, `acme/api › ci.yml › <b>test</b>.*\$1.20`, shown(m.page(wholeOverview).Find(`[data-action="fix_flaky_job"]`)))
}

func TestOpportunitiesSayWhyAJobCannotBeCompared(t *testing.T) {
	m := newCITeam(t)
	runner := `{"label":"big-8","provider":"github","os":"linux","arch":"x64","vcpus":8,"memory_gib":32,"usd_per_minute":0.022`
	m.Put(ciAPI+"/own-runners", runner+`}`).Data()
	m.finish(m.startRun("acme/api", ciWorkflow), "image", "big-8", 10*time.Minute, "success")
	m.finish(m.startRun("acme/models", ciWorkflow), "train", "gpu-pool", time.Minute, "failure")

	page := m.page(ciOpportunities + "?repository=acme/api&workflow_path=ci.yml")
	require.Contains(t, shown(page.Find("#left-out")), "1 job that cost $0.22 cannot be compared")
	require.Regexp(t, `image.*image is not known.*big-8.*\$0.22`, shown(page.Find("#savings")))

	page = m.page(ciOpportunities + "?repository=acme/models")
	require.Contains(t, shown(page.Find("#tile-failures")), "No job has a price")
	require.Contains(t, shown(page.Find("#failed tbody")), "unpriced")

	m.Put(ciAPI+"/own-runners", runner+`,"image":"ubuntu-24.04"}`).Data()
	require.Contains(t, shown(m.page(ciOpportunities).Find("#savings")), "Ubicloud")
}

func TestManyOpportunitiesArePagedAndSearched(t *testing.T) {
	m := newCITeam(t)
	for i := range 12 {
		m.finish(m.startRun(fmt.Sprintf("acme/app-%02d", i), ciWorkflow), "test", "ubuntu-24.04", time.Duration(10+i)*time.Minute, "success")
	}
	rows := func(query string) int { return m.page(ciOpportunities + query).Find("#savings tbody tr").Length() }
	require.Equal(t, []int{10, 2, 1}, []int{rows(""), rows("?workflows_page=2"), rows("?workflows_search=APP-03")})
}
