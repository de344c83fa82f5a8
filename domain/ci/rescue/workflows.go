package rescue

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"autopilot/domain/ci/connection"
)

// maxWorkflowFiles is how many reusable workflows GitHub lets one run call, with room for a pull request's two versions.
const maxWorkflowFiles = 110

var (
	localCall  = regexp.MustCompile(`^\./(\.github/workflows/[^/@]+)$`)
	remoteCall = regexp.MustCompile(`^(\w[\w-]*/\.?[\w-][\w.-]*)/(\.github/workflows/[^/@]+)@(.+)$`)
)

// checkWorkflows reads a run's workflow and all that it calls. It returns UsesEnvironment, WorkflowUnreadable or "".
func checkWorkflows(ctx context.Context, api RunAPI, repository string, run Run) (Cause, error) {
	path, _, _ := strings.Cut(run.Path, "@")
	if run.Commit == "" || !localCall.MatchString("./"+path) {
		return WorkflowUnreadable, nil
	}
	files := []File{{Repository: repository, Path: path, Ref: run.Commit}}
	bases := baseFiles(run, files[0])
	files = append(files, bases...)

	for i := 0; i < len(files); i++ {
		workflow, err := api.Workflow(ctx, files[i])
		switch {
		case connection.KindOf(err) == connection.NotFound && i > 0 && i <= len(bases):
			continue // the pull request adds the workflow
		case err != nil && !isDenied(err):
			return "", err
		case workflow.Jobs == 0:
			return WorkflowUnreadable, nil
		case workflow.UsesEnvironment:
			return UsesEnvironment, nil
		}

		for _, uses := range workflow.Calls {
			called, ok := calledFile(uses, files[i], run)
			if !ok || len(files) >= maxWorkflowFiles {
				return WorkflowUnreadable, nil
			}
			if !slices.Contains(files, called) {
				files = append(files, called)
			}
		}
	}
	return "", nil
}

// baseFiles returns the other versions of a pull request's workflow. Its run uses a merge with the base, or the base alone.
func baseFiles(run Run, head File) (files []File) {
	if !run.isForPullRequest() {
		return nil
	}
	refs := slices.Clone(run.BaseCommits)
	if len(refs) == 0 || run.Event == "pull_request_target" {
		refs = append(refs, "")
	}
	for _, ref := range refs {
		files = append(files, File{Repository: head.Repository, Path: head.Path, Ref: ref})
	}
	return files
}

// calledFile returns the file that a job's uses names. A branch or tag may have moved, so the run's own commit comes first.
func calledFile(uses string, caller File, run Run) (file File, ok bool) {
	if match := localCall.FindStringSubmatch(uses); match != nil {
		return File{Repository: caller.Repository, Path: match[1], Ref: caller.Ref}, true
	}
	if match := remoteCall.FindStringSubmatch(uses); match != nil {
		return File{Repository: match[1], Path: match[2], Ref: cmp.Or(run.CalledCommits[uses], match[3])}, true
	}
	return File{}, false
}
