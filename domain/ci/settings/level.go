package settings

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/repositories"
)

// Tier says how wide a setting is. The values are part of the JSON API.
type Tier string

// The tiers, from the widest to the narrowest.
const (
	TierDefault      Tier = "default"
	TierOrganization Tier = "organization"
	TierRepository   Tier = "repository"
	TierWorkflow     Tier = "workflow"
	TierWorkflowFile Tier = "workflow_file"
)

const workflowsFolder = ".github/workflows/"

// Level is where settings are kept: the organization (the zero value), a repository, or one of its workflows.
type Level struct {
	Repository   string `json:"repository"`
	WorkflowPath string `json:"workflow_path"`
}

var (
	repositoryName = regexp.MustCompile(`^([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)
	repositoryURL  = regexp.MustCompile(`^(?:(?:https?|ssh)://)?(?:git@|www\.)?github\.com[/:]([^/]+/[^/?#]+)`)
	// The first @ after the file's name starts a ref, which may hold others.
	// A pasted address may end in a query or a line number.
	workflowFile = regexp.MustCompile(`(?i)^(?:.*?(?:\.github|/actions)/workflows/|\./)?([^/]+?\.ya?ml)(?:[@?#].*)?$`)
	// A workflow that an organization requires of its repositories is kept in another one, whose id is in the path.
	requiredWorkflow = regexp.MustCompile(`^(required/\d+/.+?\.(?i:ya?ml))(?:@.*)?$`)
	// GitHub's own workflows, such as Dependabot's, have no file.
	dynamicWorkflow = regexp.MustCompile(`^dynamic(?:/[^/]+)+$`)
)

// Clean returns the canonical form of a level, however it was typed or pasted, and adds to problems what is wrong with it.
func (l Level) Clean(problems *domain.FieldErrors) Level {
	repository := domain.Normalize(l.Repository)
	path := strings.TrimSpace(l.WorkflowPath)
	if repository == "" && path != "" {
		problems.Add("repository", "is needed to name a workflow")
	}
	clean := Level{Repository: CleanRepository(repository), WorkflowPath: CleanWorkflowPath(path)}
	if repository != "" && clean.Repository == "" {
		problems.Add("repository", "must be written owner/name, such as acme/api")
	}
	if path != "" && clean.WorkflowPath == "" {
		problems.Add("workflow_path", "must be a workflow's file, such as .github/workflows/ci.yml")
	}
	return clean
}

// ParseLevel is Clean for a caller that has no other fields to check.
func ParseLevel(input Level) (Level, error) {
	var problems domain.FieldErrors
	level := input.Clean(&problems)
	return level, problems.Err()
}

// Current returns a clean level under the name that its repository has now, which differs if it has been renamed.
func (l Level) Current(ctx context.Context, r repositories.Reader) (Level, error) {
	name, err := repositories.CurrentName(ctx, r, l.Repository)
	return Level{Repository: name, WorkflowPath: l.WorkflowPath}, err
}

// CleanRepository returns the owner/name in a repository's name or address, or "" if there is none.
func CleanRepository(text string) string {
	if pasted := repositoryURL.FindStringSubmatch(text); pasted != nil {
		text = pasted[1]
	}
	name := repositoryName.FindStringSubmatch(text)
	if name != nil && len(name[1]) <= storage.MaxNameBytes {
		return name[1]
	}
	return ""
}

// CleanWorkflowPath returns the whole path of the workflow that text names, or "" if it names none.
func CleanWorkflowPath(text string) string {
	text = strings.ReplaceAll(text, `\`, "/")

	var folder, name string
	if required := requiredWorkflow.FindStringSubmatch(text); required != nil {
		name = required[1]
	} else if file := workflowFile.FindStringSubmatch(text); file != nil {
		folder = workflowsFolder
		name = file[1]
	} else if dynamicWorkflow.MatchString(text) {
		name = text
	}

	if !domain.IsName(name, storage.MaxNameBytes) {
		return ""
	}
	return folder + name
}

// ReportedWorkflowPath returns the form in which a path that GitHub reports is stored.
// A path of a kind that CleanWorkflowPath does not know still names a workflow, so it is kept as it came.
func ReportedWorkflowPath(path string) string {
	return cmp.Or(CleanWorkflowPath(path), domain.Truncate(path, storage.MaxNameBytes))
}

// Tier returns how wide the level is.
func (l Level) Tier() Tier {
	switch {
	case l.WorkflowPath != "":
		return TierWorkflow
	case l.Repository != "":
		return TierRepository
	default:
		return TierOrganization
	}
}

// Chain returns the levels that apply at l, from the organization down to l itself.
func (l Level) Chain() []Level {
	switch l.Tier() {
	case TierWorkflow:
		return []Level{{}, {Repository: l.Repository}, l}
	case TierRepository:
		return []Level{{}, l}
	default:
		return []Level{l}
	}
}

// File returns the workflow's file name, or its whole path if it is not in the repository's own folder of workflows.
func (l Level) File() string {
	return strings.TrimPrefix(l.WorkflowPath, workflowsFolder)
}

func (l Level) String() string {
	switch l.Tier() {
	case TierWorkflow:
		return l.Repository + " › " + l.File()
	case TierRepository:
		return l.Repository
	default:
		return "Organization"
	}
}
