package githubtest_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github/githubtest"
)

var nextLink = regexp.MustCompile(`<([^>]+)>; rel="next"`)

// listRuns follows the Link headers to the end.
func listRuns(t *testing.T, hub *githubtest.Server, query url.Values) (ids []int64, total int) {
	query.Set("per_page", "100")
	address := hub.APIURL + "/repos/acme/api/actions/runs?" + query.Encode()
	for {
		answer := call(t, http.MethodGet, address, hub.NewToken(githubtest.Grant{}))
		page := decode[struct {
			Total int                  `json:"total_count"`
			Runs  []struct{ ID int64 } `json:"workflow_runs"`
		}](t, answer)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}

		next := nextLink.FindStringSubmatch(answer.header.Get("Link"))
		if next == nil {
			return ids, page.Total
		}
		address = next[1]
	}
}

func TestRunsAreFilteredAsOfTheClock(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	hub.AddJobs(
		job(3, 1, noon.Add(-30*time.Second), "success"),
		job(1, 1, noon.Add(-24*time.Hour), "success"),
		job(4, 1, noon.Add(time.Second), "success"),
		job(2, 1, noon.Add(-time.Hour), "failure"),
	)

	for query, want := range map[string][]int64{
		"":                               {3, 2, 1},
		"created=2026-03-09":             {1},
		"created=>2026-03-09":            {3, 2},
		"created=>=2026-03-10T11:00:00Z": {3, 2},
		"created=<2026-03-10T11:00:00Z":  {1},
		"created=<=2026-03-10T11:00:00Z": {2, 1},
		"created=2026-03-10T11:00:00Z..2026-03-10T11:00:00Z": {2},
		"created=2026-03-10T11:00:01Z..*":                    {3},
		"status=completed":                                   {2, 1},
		"status=in_progress":                                 {3},
		"status=failure":                                     {2},
	} {
		values, err := url.ParseQuery(query)
		require.NoError(t, err)
		ids, _ := listRuns(t, hub, values)
		assert.Equal(t, want, ids, query)
	}
}

func TestAFilteredListEndsAtAThousandRuns(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	createdAt := func(i int) time.Time { return noon.Add(time.Duration(i-2000) * time.Second) }
	hub.AddRepository(githubtest.Repository{Name: "api", History: &githubtest.History{
		Runs: 1001, FirstRunID: 1, CreatedAt: createdAt,
		Jobs: func(i int) []citest.Job { return []citest.Job{job(int64(i+1), 1, createdAt(i), "success")} },
	}})

	ids, total := listRuns(t, hub, url.Values{"created": {"2026-03-10"}})
	assert.Equal(t, 1001, total)
	require.Len(t, ids, 1000)
	assert.Equal(t, []int64{1001, 2}, []int64{ids[0], ids[999]})
}

func TestEarlierAttemptsAreListedOnlyOnRequest(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	hub.AddJobs(job(1, 1, noon.Add(-time.Hour), "failure"), job(1, 2, noon.Add(-10*time.Minute), "success"))

	for path, want := range map[string]string{"/jobs": "[{12}]", "/jobs?filter=all": "[{11} {12}]", "/attempts/1/jobs": "[{11}]"} {
		answer := call(t, http.MethodGet, hub.APIURL+"/repos/acme/api/actions/runs/1"+path, hub.NewToken(githubtest.Grant{}))
		assert.Equal(t, want, fmt.Sprint(decode[struct{ Jobs []struct{ ID int64 } }](t, answer).Jobs), path)
	}
}

func TestANotModifiedAnswerSparesTheRateLimit(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	hub.SetRateLimit(githubtest.RateLimit{Calls: 2})
	token := hub.NewToken(githubtest.Grant{})
	get := func(headers ...string) response {
		return call(t, http.MethodGet, hub.APIURL+"/user", token, headers...)
	}

	assert.Equal(t, "1", get("If-None-Match", get().header.Get("ETag")).header.Get("X-RateLimit-Remaining"))
	assert.Equal(t, http.StatusOK, get().status)

	refused := get()
	assert.Equal(t, http.StatusForbidden, refused.status)
	assert.Equal(t, "0", refused.header.Get("X-RateLimit-Remaining"))
	assert.Equal(t, fmt.Sprint(noon.Add(time.Hour).Unix()), refused.header.Get("X-RateLimit-Reset"))
	assert.Len(t, hub.Calls("/user"), 4)
}

func TestAFaultSpoilsOnlyTheCallsThatItNames(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{})
	hub.Inject(githubtest.Fault{Path: "/orgs", Skip: 1, Times: 1, SecondaryLimit: true, RetryAfter: time.Minute})
	token := hub.NewToken(githubtest.Grant{})

	var answers []string
	for _, path := range []string{"/orgs/acme", "/user", "/orgs/acme", "/orgs/acme"} {
		answer := call(t, http.MethodGet, hub.APIURL+path, token)
		answers = append(answers, fmt.Sprint(answer.status, ":", answer.header.Get("Retry-After")))
	}
	assert.Equal(t, []string{"200:", "200:", "403:60", "200:"}, answers)
}

func TestAnAppNeedsItsOwnCurrentJWT(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	app := hub.CreateApp(githubtest.Manifest{})
	other := hub.CreateApp(githubtest.Manifest{})
	status := func(signed string) int { return call(t, http.MethodGet, hub.APIURL+"/app", signed).status }

	assert.Equal(t, http.StatusOK, status(jwt(t, app, app, noon.Add(10*time.Minute))))
	assert.Equal(t, http.StatusUnauthorized, status(jwt(t, app, app, noon.Add(11*time.Minute))), "it lasts too long")
	assert.Equal(t, http.StatusUnauthorized, status(jwt(t, app, app, noon)), "it has expired")
	assert.Equal(t, http.StatusUnauthorized, status(jwt(t, app, other, noon.Add(time.Minute))), "another App signed it")
}
