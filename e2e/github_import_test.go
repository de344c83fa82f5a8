package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

func TestASecondServerFinishesTheImportOfOneThatIsKilled(t *testing.T) {
	t.Parallel()
	const path = "/api/v1/tenant/ci/autopilot/github/connection"
	const runs = 60

	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		hub := installation.GitHub
		for id := int64(1); id <= runs; id++ {
			created := time.Now().Add(-time.Duration(id) * time.Hour).Truncate(time.Second)
			hub.AddJobs(citest.Job{
				Run:   citest.Run{Repository: "acme/api", Path: ".github/workflows/ci.yml", Workflow: "CI", ID: id, Attempt: 1},
				JobID: id, Name: "test", Labels: []string{"ubuntu-latest"}, Conclusion: "success",
				Created: created, Started: created, Completed: created.Add(time.Minute),
			})
		}
		release := hub.Inject(githubtest.Fault{Path: "/jobs", Skip: 30, Hang: true})
		token := hub.NewToken(githubtest.Grant{})

		email := installation.AddUser(account.Owner)
		first := installation.Serve()
		admin := first.SignedIn(email)
		require.Equal(t, false, admin.Get(path).Data()["connected"])
		require.Empty(t, hub.Calls(""))

		admin.Put(path, map[string]string{"owner": "https://github.com/Acme", "token": ` "` + token + `" `}).Data()
		refusal := admin.Put(path, map[string]string{"owner": "acme", "token": token + "x"}).Refused(http.StatusBadRequest)
		require.Contains(t, refusal, "token: was refused")
		require.Contains(t, admin.Put(path, map[string]string{"owner": "nobody", "token": token}).Refused(http.StatusBadRequest), "owner: ")
		require.Eventually(t, func() bool { return len(hub.Calls("/jobs")) > 30 }, time.Minute, 10*time.Millisecond)

		second := installation.Serve()
		first.Kill()
		release()
		admin = second.SignedIn(email)
		var status struct {
			Import struct {
				State string
				Jobs  int
			}
		}
		for deadline := time.Now().Add(time.Minute); status.Import.State != "done" && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
			admin.Get(path).Into(&status)
		}
		require.Equal(t, "done", status.Import.State)
		require.Equal(t, runs, status.Import.Jobs)
		require.Less(t, len(hub.Calls("/jobs")), runs+30, "it resumed, and did not start over")

		answers := []any{admin.Get(path).Data(), admin.Post(path+"/retry", nil).Data(), admin.Delete(path).Data()}
		answers = append(answers, admin.Get("/api/v1/tenant/ci/autopilot/changes").Data(), refusal, first.Output(), second.Output())
		require.NotContains(t, fmt.Sprint(answers...), token)

		var report struct{ Totals struct{ Jobs int } }
		admin.Get("/api/v1/tenant/ci/autopilot/report?from=" + time.Now().AddDate(0, 0, -10).Format(time.DateOnly)).Into(&report)
		require.Equal(t, runs, report.Totals.Jobs)
	})
}
