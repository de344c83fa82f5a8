package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

const renamedID = 4242

// runIn returns a new run in a repository that has an id.
func (s ciServer) runIn(repository string, id int64) run {
	r := s.newRun()
	r.Repository = repository
	r.RepositoryID = id
	return r
}

// finishRunIn reports a run of one job on GitHub's runner, which costs $0.06.
func (s ciServer) finishRunIn(repository string, id int64) {
	s.t.Helper()
	r := s.runIn(repository, id)
	s.deliver(r.RunEvent("requested"))
	s.finish(r.job("test", hosted, 10*time.Minute))
}

// jobsByRepository returns how many jobs the report has under each name.
func (s ciServer) jobsByRepository() map[string]int {
	s.t.Helper()
	jobs := map[string]int{}
	for _, row := range s.report().ByRepository {
		jobs[row["repository"].(string)] = int(row["jobs"].(float64))
	}
	return jobs
}

// allowOnlyGitHub limits acme/api.
func (s ciServer) allowOnlyGitHub() {
	s.t.Helper()
	s.configure("repository", "acme/api", "allowed_providers", []string{"github"})
}

// providerFor returns the provider that a job of the repository would go to.
func (s ciServer) providerFor(repository string) any {
	s.t.Helper()
	answer := s.preview("repository", repository, "release", true)
	return s.runners("")[answer.Runner]["provider"]
}

func TestARenamedRepositoryKeepsItsRowAndItsLimit(t *testing.T) {
	for name, newName := range map[string]string{"rename": "acme/service", "transfer": "globex/api"} {
		t.Run(name, func(t *testing.T) {
			onEachCIServer(t, func(t *testing.T, s ciServer) {
				s.connect("ubicloud")
				s.allowOnlyGitHub()
				s.finishRunIn("acme/api", renamedID)
				s.finishRunIn(newName, renamedID)

				require.Equal(t, map[string]int{newName: 2}, s.jobsByRepository())
				s.requireTotals(2, 0, 0.12, 0)
				require.Equal(t, "github", s.providerFor(newName))
				require.Equal(t, "github", s.providerFor("acme/api"))
				require.Equal(t, "ubicloud", s.providerFor("acme/unlimited"))

				var log struct{ Changes []fields }
				s.key.Get(changesPath).Into(&log)
				require.Subset(t, log.Changes[0], fields{"changed_by": "AutoPilot", "field": "name", "from": "acme/api", "to": newName})
			})
		})
	}
}

func TestALimitHoldsForARequestThatIsTheFirstNewsOfARename(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.allowOnlyGitHub()
		s.finishRunIn("acme/api", renamedID)

		answer := s.newRun().route("repository", "acme/service", "repository_id", renamedID, "github_server_url", "https://github.com")

		require.Equal(t, "github", s.runners("")[answer.Jobs["test"].Runner]["provider"])
		require.NotContains(t, s.jobsByRepository(), "acme/api")
	})
}

func TestARequestsIDOutranksItsName(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.allowOnlyGitHub()
		s.finishRunIn("acme/api", renamedID)
		require.Equal(t, hosted, s.preview("repository", "acme/service", "repository_id", renamedID).Runner)

		s.finishRunIn("acme/service", renamedID)
		s.finishRunIn("acme/api", renamedID+1)
		require.Equal(t, hosted, s.route("repository", "acme/api", "repository_id", renamedID).Runner)
		require.Equal(t, ubicloud, s.route("repository", "acme/api", "repository_id", renamedID+1).Runner)
	})
}

func TestAnOldNameWorksWhereverALevelIsTaken(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		const byOldName, byNewName = "?repository=Acme/API", "?repository=acme/service"
		s.finishRunIn("acme/api", renamedID)
		s.newRun().route()
		s.finishRunIn("acme/service", renamedID)
		s.newRun().route()

		s.configure("repository", "acme/api", "max_cores", 4)
		s.admin.Put(labelsPath, fields{"repository": "acme/api", "labels": []fields{{"label": ubicloud, "enabled": false}}}).Data()
		s.admin.Put(labelsPath, fields{"repository": "acme/api", "labels": []fields{{"label": blacksmith, "enabled": false}}}).Data()

		for _, path := range []string{ciSettingsPath, labelsPath, decisionsPath, ciReportPath} {
			require.Equal(t, s.key.Get(path+byNewName).Data(), s.key.Get(path+byOldName).Data(), path)
		}

		var history struct{ Decisions []fields }
		s.key.Get(decisionsPath + byOldName).Into(&history)
		require.Len(t, history.Decisions, 2)
		for _, decision := range history.Decisions {
			require.Equal(t, "acme/service", decision["repository"])
		}

		var known struct{ Levels []fields }
		s.key.Get(levelsPath).Into(&known)
		require.Len(t, known.Levels, 2)
		require.Subset(t, known.Levels[0], fields{"repository": "acme/service", "workflow_path": "", "labels": 2.0})
		require.Subset(t, known.Levels[0]["own"], fields{"max_cores": 4.0})
		require.Subset(t, known.Levels[1], fields{"repository": "acme/service", "workflow_path": workflowPath})
	})
}

func TestARenameInTheMiddleOfARunChangesNoFigure(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		r := s.runIn("acme/api", renamedID)
		s.deliver(r.RunEvent("requested"))
		answer := r.route("release", true, "repository_id", renamedID)
		job := r.job("test", answer.Jobs["test"].Runner, 10*time.Minute)
		s.deliver(job.Event("queued"))
		late := job.Event("in_progress")

		job.Repository = "acme/service"
		s.finish(job)
		s.deliver(late, r.RunEvent("in_progress"), job.RunEvent("completed"))

		require.Equal(t, map[string]int{"acme/service": 1}, s.jobsByRepository())
		s.requireTotals(1, 1, 0.0125, 0.0475)
		require.Zero(t, s.provider("ubicloud").Usage.Concurrent)
	})
}

func TestARunThatAskedUnderTheNewNameWithoutAnIDIsJoinedUp(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		r := s.runIn("acme/api", renamedID)
		s.deliver(r.RunEvent("requested"))
		answer := r.route("release", true, "repository", "acme/service")
		job := r.job("test", answer.Jobs["test"].Runner, 10*time.Minute)
		s.finish(job)

		r.Repository = "acme/service"
		s.deliver(r.RunEvent("completed"))

		require.Equal(t, map[string]int{"acme/service": 1}, s.jobsByRepository())
		s.requireTotals(1, 1, 0.0125, 0.0475)
	})
}

func TestAJobThatKeepsFailingStaysBackAfterARename(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.reportPastRuns(3, hosted, time.Minute, "success")
		for range 3 {
			r := s.runIn("acme/api", renamedID)
			job := r.job("test", r.route("release", true).Jobs["test"].Runner, time.Minute)
			job.Conclusion = "failure"
			s.finish(job)
		}

		s.deliver(s.runIn("acme/service", renamedID).RunEvent("requested"))

		require.Equal(t, "github", s.providerFor("acme/service"))
		require.Equal(t, "acme/service", s.provider("ubicloud").FailingJobs[0]["repository"])
	})
}

func TestALateDeliveryDoesNotUndoARename(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.finishRunIn("acme/api", renamedID)
		late := s.runIn("acme/api", renamedID).job("test", hosted, time.Minute)
		s.advanceClock(time.Hour)
		s.finishRunIn("acme/service", renamedID)

		s.deliver(late.Life()...)
		require.Equal(t, map[string]int{"acme/service": 3}, s.jobsByRepository())

		s.finishRunIn("acme/api", renamedID)
		require.Equal(t, map[string]int{"acme/api": 4}, s.jobsByRepository())
	})
}

func TestARenameMergesWithWhatTheNewNameHas(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.configure("repository", "acme/api", "max_cores", 4, "allowed_providers", []string{"github", "ubicloud"})
		s.configure("repository", "acme/service", "max_cores", 8, "allowed_providers", []string{"github", "depot"})
		for repository, blocked := range map[string]string{"acme/api": ubicloud, "acme/service": blacksmith} {
			labels := []fields{{"label": ubicloud, "enabled": blocked != ubicloud}, {"label": blacksmith, "enabled": blocked != blacksmith}}
			s.admin.Put(labelsPath, fields{"repository": repository, "labels": labels}).Data()
		}

		// Three jobs come under both names, and only the old name's deliveries have the id.
		r := s.runIn("acme/api", renamedID)
		for _, actions := range [][2]string{{"completed", "completed"}, {"in_progress", "completed"}, {"completed", "in_progress"}} {
			job := r.job("test on "+actions[0]+" and "+actions[1], hosted, 10*time.Minute)
			s.advanceClock(10 * time.Minute)
			s.deliver(job.RunEvent("requested"), job.Event(actions[0]))

			job.Repository = "acme/service"
			job.RepositoryID = 0
			s.deliver(job.RunEvent("requested"), job.Event(actions[1]))
		}
		s.finishRunIn("acme/service", 0)

		s.finishRunIn("acme/service", renamedID)

		require.Equal(t, map[string]int{"acme/service": 5}, s.jobsByRepository())
		s.requireTotals(5, 0, 0.30, 0)
		own := s.key.Get(ciSettingsPath + "?repository=acme/service").Data()["own"]
		require.Subset(t, own, fields{"max_cores": 4.0, "allowed_providers": []any{"github"}})
		runners := s.runners("?repository=acme/service")
		require.Equal(t, "blocked", runners[ubicloud]["state"])
		require.Equal(t, "blocked", runners[blacksmith]["state"])
	})
}

func TestANameThatIsUsedAgainIsAnotherRepository(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.allowOnlyGitHub()
		s.finishRunIn("acme/api", 1)
		s.finishRunIn("acme/old-api", 1)

		s.finishRunIn("acme/api", 2)
		require.Equal(t, map[string]int{"acme/old-api": 2, "acme/api": 1}, s.jobsByRepository())
		require.Equal(t, "ubicloud", s.providerFor("acme/api"))

		// This time no rename was seen first.
		s.finishRunIn("acme/old-api", 3)
		require.Equal(t, map[string]int{"acme/old-api.former-1": 2, "acme/old-api": 1, "acme/api": 1}, s.jobsByRepository())
		require.Equal(t, "github", s.providerFor("acme/old-api"))

		s.finishRunIn("acme/archive", 1)
		require.Equal(t, map[string]int{"acme/archive": 3, "acme/old-api": 1, "acme/api": 1}, s.jobsByRepository())
	})
}

func TestEnterpriseServerHasItsOwnIDsAndNoHostedRunners(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		deliverFrom := func(host string, d citest.Delivery) {
			client := s.Anonymous().With("X-GitHub-Event", d.Event).With("X-Hub-Signature-256", github.Sign(webhookSecret, d.Body))
			client.With("X-GitHub-Enterprise-Host", host).Post(s.hookPath, string(d.Body)).Data()
		}
		runnerFor := func(repository string) string {
			return s.preview("repository", repository, "default", blacksmith, "providers", "github").Runner
		}

		deliverFrom("git.acme.example", s.runIn("acme/inside", renamedID).job("test", blacksmith, time.Minute).Event("completed"))
		require.Equal(t, blacksmith, runnerFor("acme/inside"))
		require.Equal(t, blacksmith, runnerFor("acme/unseen"))

		s.finishRunIn("acme/api", renamedID)
		require.Equal(t, map[string]int{"acme/inside": 1, "acme/api": 1}, s.jobsByRepository())
		require.Equal(t, blacksmith, runnerFor("acme/inside"))
		require.NotEqual(t, blacksmith, runnerFor("acme/api"))
		require.NotEqual(t, blacksmith, runnerFor("acme/unseen"))
	})
}

func TestWorkflowsWithOneFileNameAreKeptApart(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		paths := []string{workflowPath, "required/123/" + workflowPath, "dynamic/dependabot/dependabot-updates"}
		for _, path := range paths {
			r := s.newRun()
			r.Path = path
			s.deliver(r.RunEvent("requested"))
			s.finish(r.job("test", hosted, time.Minute))
		}

		require.Len(t, s.report().ByWorkflow, len(paths))
		for _, path := range paths {
			var report ciReport
			s.key.Get(ciReportPath + "?repository=acme/api&workflow_path=" + path).Into(&report)
			require.EqualValues(t, 1, report.Totals.Jobs, path)
		}

		s.configure("repository", "acme/api", "workflow_path", paths[1], "enabled", false)
		require.Subset(t, s.key.Get(ciSettingsPath + atWorkflow).Data()["effective"], fields{"enabled": true})
	})
}
