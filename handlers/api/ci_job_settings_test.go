package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const (
	pinsPath        = "/api/v1/tenant/ci/autopilot/pins"
	assignmentsPath = "/api/v1/tenant/ci/autopilot/assignments"
)

var inTestWorkflow = fields{"repository": "acme/api", "workflow_path": workflowPath}

type jobSettingsAnswer struct {
	Pins        []fields
	Assignments []fields
	Ambiguous   []struct {
		Job  string
		Keys []string
	}
}

func readJobSettings(response apptest.Response) (answer jobSettingsAnswer) {
	response.Into(&answer)
	return answer
}

func TestAPinnedJobKeepsItsDefaultUntilItIsUnpinned(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		pins := []fields{inTestWorkflow.with("job", "test")}

		asTyped := fields{"repository": "Acme/API", "workflow_path": "ci.yml", "job": " Test "}
		require.Equal(t, pins, readJobSettings(s.admin.Put(pinsPath, asTyped)).Pins)
		require.Equal(t, pins, readJobSettings(s.key.Get(pinsPath)).Pins)
		require.Empty(t, readJobSettings(s.key.Get(pinsPath+"?repository=acme/web")).Pins)
		require.Empty(t, readJobSettings(s.KeyIn("other").Get(pinsPath)).Pins)

		jobs := s.route("jobs", fields{"test": "", "lint": ""}).Jobs
		require.Equal(t, choice{Runner: hosted, Reason: "pinned"}, jobs["test"])
		require.Equal(t, ubicloud, jobs["lint"].Runner)

		require.Empty(t, readJobSettings(s.admin.Delete(pinsPath+atWorkflow+"&job=test")).Pins)
		require.Equal(t, ubicloud, s.route().Jobs["test"].Runner)
	})
}

func TestAnAssignedJobIsNoLongerAmbiguous(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		run.route("jobs", fields{"api": "", "web": ""})
		s.finish(run.job("Server tests", hosted, 20*time.Minute), run.job("Browser tests", hosted, time.Minute))
		s.deliver(run.RunEvent("completed"))

		ambiguous := readJobSettings(s.key.Get(assignmentsPath + "?repository=Acme/API")).Ambiguous
		require.Len(t, ambiguous, 2)
		require.Equal(t, []string{"api", "web"}, ambiguous[0].Keys)
		require.Empty(t, readJobSettings(s.key.Get(assignmentsPath+"?repository=acme/web")).Ambiguous)

		s.admin.Put(assignmentsPath, inTestWorkflow.with("job", "Server tests", "key", "api")).Data()
		answer := readJobSettings(s.admin.Put(assignmentsPath, inTestWorkflow.with("job", "browser tests", "key", "")))
		require.Empty(t, answer.Ambiguous)
		require.Equal(t, []fields{
			inTestWorkflow.with("job", "browser tests", "key", ""),
			inTestWorkflow.with("job", "server tests", "key", "api"),
		}, answer.Assignments)

		s.admin.Delete(assignmentsPath + atWorkflow + "&job=browser+tests").Data()
		answer = readJobSettings(s.admin.Delete(assignmentsPath + atWorkflow + "&job=Server+tests"))
		require.Empty(t, answer.Assignments)
		require.Len(t, answer.Ambiguous, 2)
	})
}

func TestJobSettingsNeedAnAdminAWorkflowAndAJob(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		member := s.SignedIn(account.Member)
		for path, valid := range map[string]fields{
			pinsPath:        inTestWorkflow.with("job", "test"),
			assignmentsPath: inTestWorkflow.with("job", "test", "key", "api"),
		} {
			member.Put(path, valid).Refused(http.StatusForbidden)
			member.Delete(path + atWorkflow + "&job=test").Refused(http.StatusForbidden)
			for field, value := range map[string]string{"repository": "api", "workflow_path": "", "job": " "} {
				require.Contains(t, s.admin.Put(path, valid.with(field, value)).Refused(http.StatusBadRequest), field)
			}
			require.Contains(t, s.admin.Delete(path+"?job=test").Refused(http.StatusBadRequest), "workflow_path")
			require.Contains(t, s.key.Get(path+"?repository=api").Refused(http.StatusBadRequest), "owner/name")
		}
		require.Contains(t, s.admin.Put(assignmentsPath, inTestWorkflow.with("job", "test")).Refused(http.StatusBadRequest), "key")

		require.Empty(t, readJobSettings(s.key.Get(pinsPath)).Pins)
		require.Empty(t, readJobSettings(s.key.Get(assignmentsPath)).Assignments)
	})
}
