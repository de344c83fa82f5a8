package github

import (
	"context"
	"net/url"
	"slices"

	"go.yaml.in/yaml/v3"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rescue"
)

func (a runAPI) IsOnlyBranch(ctx context.Context, name string) (bool, error) {
	if isTag, err := a.hasRef(ctx, "tags/"+name); isTag || err != nil {
		return false, err
	}
	return a.hasRef(ctx, "heads/"+name)
}

// hasRef lists the refs that begin with a name, since asking for the one gives the same 404 as having no access.
func (a runAPI) hasRef(ctx context.Context, name string) (bool, error) {
	type ref struct {
		Ref string `json:"ref"`
	}
	var refs []ref
	_, err := a.source.do(ctx, call{path: repositoryPath(a.repository, "/git/matching-refs/"+name)}, &refs)
	return slices.Contains(refs, ref{Ref: "refs/" + name}), err
}

func (a runAPI) Workflow(ctx context.Context, file rescue.File) (rescue.Workflow, error) {
	read := call{path: repositoryPath(connection.Repository{Name: file.Repository}, "/contents/"+file.Path)}
	if file.Ref != "" {
		read.query = url.Values{"ref": {file.Ref}}
	}
	var answer struct {
		Content []byte `json:"content"` // base64 in the JSON
	}
	if _, err := a.source.do(ctx, read, &answer); err != nil {
		return rescue.Workflow{}, err
	}
	return summarizeWorkflow(answer.Content), nil
}

func summarizeWorkflow(content []byte) (summary rescue.Workflow) {
	var file struct {
		Jobs map[string]struct {
			Uses        string    `yaml:"uses"`
			Environment yaml.Node `yaml:"environment"`
		} `yaml:"jobs"`
	}
	if len(content) > maxWorkflowBytes || yaml.Unmarshal(content, &file) != nil {
		return summary
	}

	summary.Jobs = len(file.Jobs)
	for _, job := range file.Jobs {
		summary.UsesEnvironment = summary.UsesEnvironment || !job.Environment.IsZero()
		if job.Uses != "" {
			summary.Calls = append(summary.Calls, job.Uses)
		}
	}
	slices.Sort(summary.Calls)
	return summary
}
