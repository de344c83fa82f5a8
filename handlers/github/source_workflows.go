package github

import (
	"context"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/jobname"
)

const maxWorkflowBytes = 512 << 10

func (s *source) WorkflowJobs(ctx context.Context, repository connection.Repository, path string) (jobname.File, error) {
	var file struct {
		Content []byte `json:"content"` // base64 in the JSON
	}
	if _, err := s.do(ctx, call{path: repositoryPath(repository, "/contents/"+path)}, &file); err != nil {
		return nil, err
	}
	return parseWorkflow(file.Content), nil
}

// parseWorkflow returns a workflow's jobs in order of key, or none if it is not a workflow.
func parseWorkflow(content []byte) jobname.File {
	var workflow struct {
		Jobs map[string]struct {
			Name        string    `yaml:"name"`
			Uses        string    `yaml:"uses"`
			Environment yaml.Node `yaml:"environment"`
		} `yaml:"jobs"`
	}
	if len(content) > maxWorkflowBytes || yaml.Unmarshal(content, &workflow) != nil {
		return nil
	}

	return domain.Map(slices.Sorted(maps.Keys(workflow.Jobs)), func(key string) jobname.Definition {
		job := workflow.Jobs[key]
		return jobname.Definition{
			Key:         domain.Truncate(key, maxTextBytes),
			DisplayName: domain.Truncate(job.Name, maxTextBytes),
			Calls:       job.Uses != "",
			Deploys:     !job.Environment.IsZero(),
		}
	})
}
