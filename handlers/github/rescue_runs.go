package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
)

var rerunRefused = connection.Problem{
	Kind:    connection.MissingPermission,
	Message: "GitHub refuses to re-run it.",
	Fix:     "Check that the token or App still has write access to Actions.",
}

// runAPI makes the calls about one run.
type runAPI struct {
	source     *source
	repository connection.Repository
	runID      int64
}

// OpenRun returns the API of a run that GitHub has reported, for a connection that was made with this Client's address.
func (c *Client) OpenRun(conn connection.Connection, run routing.RunKey) rescue.RunAPI {
	runID, _ := strconv.ParseInt(run.ID, 10, 64) // GitHub reports only numbers
	return runAPI{source: &source{client: c, connection: conn}, repository: connection.Repository{Name: run.Repository}, runID: runID}
}

func (a runAPI) path(rest string) string {
	return repositoryPath(a.repository, fmt.Sprintf("/actions/runs/%d%s", a.runID, rest))
}

// detailedRun is a run with the fields that only a rescue reads.
type detailedRun struct {
	apiRun
	WorkflowID     int64      `json:"workflow_id"`
	Event          string     `json:"event"`
	Conclusion     string     `json:"conclusion"`
	HeadSHA        string     `json:"head_sha"`
	HeadBranch     string     `json:"head_branch"`
	HeadRepository repository `json:"head_repository"`
	PullRequests   []struct {
		Base struct {
			SHA string `json:"sha"`
		} `json:"base"`
	} `json:"pull_requests"`
	ReferencedWorkflows []struct {
		Path string `json:"path"`
		SHA  string `json:"sha"`
	} `json:"referenced_workflows"`
}

func (a runAPI) Run(ctx context.Context) (rescue.Run, error) {
	var r detailedRun
	if _, err := a.source.do(ctx, call{path: a.path("")}, &r); err != nil {
		return rescue.Run{}, err
	}
	if r.ID != a.runID {
		return rescue.Run{}, unreachable(errUnreadable)
	}

	run := rescue.Run{
		ID:               r.ID,
		Attempt:          max(r.RunAttempt, 1),
		WorkflowID:       r.WorkflowID,
		Path:             r.Path,
		Event:            r.Event,
		Commit:           r.HeadSHA,
		Branch:           r.HeadBranch,
		HeadRepositoryID: r.HeadRepository.ID,
		CalledCommits:    map[string]string{},
		Completed:        r.Status == "completed",
		Conclusion:       r.Conclusion,
		CreatedAt:        r.CreatedAt,
		UpdatedAt:        r.UpdatedAt,
	}
	for _, pull := range r.PullRequests {
		run.BaseCommits = append(run.BaseCommits, pull.Base.SHA)
	}
	for _, called := range r.ReferencedWorkflows {
		run.CalledCommits[called.Path] = called.SHA
	}
	return run, nil
}

func (a runAPI) Jobs(ctx context.Context) ([]routing.JobEvent, error) {
	return a.source.Jobs(ctx, a.repository, a.runID)
}

func (a runAPI) HasNewerRun(ctx context.Context, run rescue.Run) (found bool, err error) {
	type page struct {
		Total int           `json:"total_count"`
		Runs  []detailedRun `json:"workflow_runs"`
	}
	isNewer := func(other detailedRun) bool {
		// A fork's branch may have the same name.
		isAlike := other.WorkflowID == run.WorkflowID && other.HeadBranch == run.Branch && other.HeadRepository.ID == run.HeadRepositoryID
		return isAlike && (other.CreatedAt.After(run.CreatedAt) || other.CreatedAt.Equal(run.CreatedAt) && other.ID > run.ID)
	}

	query := url.Values{"branch": {run.Branch}, "created": {">=" + run.CreatedAt.UTC().Format(time.RFC3339)}, "exclude_pull_requests": {"true"}}
	err = eachPage(ctx, a.source, repositoryPath(a.repository, "/actions/runs"), query, func(p page) bool {
		// Among more runs than GitHub will list, a newer one cannot be ruled out.
		found = p.Total > maxFilteredRuns || slices.ContainsFunc(p.Runs, isNewer)
		return !found
	})
	return found, err
}

func (a runAPI) Cancel(ctx context.Context, force bool) error {
	action := "/cancel"
	if force {
		action = "/force-cancel"
	}
	answer, err := a.source.do(ctx, call{method: http.MethodPost, path: a.path(action), changes: true}, nil)
	if answer.status == http.StatusConflict {
		return rescue.ErrRefused
	}
	return err
}

func (a runAPI) Rerun(ctx context.Context) error {
	_, err := a.source.do(ctx, call{method: http.MethodPost, path: a.path("/rerun"), changes: true}, nil)
	// GitHub answers 403 for a run that it has not quite ended, too.
	if connection.KindOf(err) == connection.MissingPermission {
		return new(rerunRefused)
	}
	return err
}
