package convert

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/handlers/github/convert/yamltext"
)

var (
	// "Release" counts only as the start of a name or after a verb, since a test often runs in release mode.
	deployingName = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:deploy(?:s|ment)?|publish)(?:[^a-z]|$)|` +
		`(?:^|(?:create|make|cut|draft|github|upload|tag|and)[ _-])(?:pre)?release(?:[^a-z]|$)`)
	deployingAction = regexp.MustCompile(`(?i)deploy|publish|gh-pages|gh-release|create-release|release-action|upload-release|` +
		`release-please|semantic-release|goreleaser|chart-releaser|changesets/action|wrangler-action`)
	deployingCommand = regexp.MustCompile(`(?i)\b(?:` +
		`(?:npm|pnpm|yarn|yarn npm|bun|deno|jsr|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|vsce|ovsx|dart pub|\./gradlew|gradlew?) (?:run )?publish|` +
		`(?:docker|podman|buildah|helm|gem|nuget|ko|cf) push|docker buildx build .*--push|twine upload|mvnw? .*\bdeploy|` +
		`gh release (?:create|upload|edit)|goreleaser release|semantic-release|(?:terraform|tofu|terragrunt|kubectl) apply|` +
		`helm (?:upgrade|install)|pulumi up|aws s3 sync|vercel .*--prod|` +
		`(?:npm run|pnpm|pnpm run|yarn|make|cdk|sam|serverless|sls|fly|flyctl|netlify|firebase|wrangler|vercel|mike|gcloud \w+) deploy|mkdocs gh-deploy` +
		`)\b`)
	rehearsal = regexp.MustCompile(`(?i)--dry-?run|--snapshot|--skip[= ]publish|^check\b|^\s*#`)
)

// maxQuotedBytes is the most of a workflow's text that a reason repeats.
const maxQuotedBytes = 60

// deployingPermissions are those that only a job which ships something asks for.
var deployingPermissions = []string{"packages", "pages", "deployments", "attestations"}

// signOfDeploying returns what suggests that a job deploys or publishes, or "" if nothing does. It errs toward yes.
func (w *workflow) signOfDeploying(j *job) string {
	switch {
	case j.get("environment") != nil:
		return "it has an environment"
	case deployingName.MatchString(j.key), deployingName.MatchString(j.text("name")):
		return "its name says so"
	case w.runsOnlyForReleases():
		return "the workflow runs only for releases"
	}

	for _, permission := range deployingPermissions {
		if j.text("permissions", permission) == "write" {
			return "it may write " + permission
		}
	}
	for _, step := range j.steps() {
		if sign := signInStep(step); sign != "" {
			return sign
		}
	}
	return ""
}

func signInStep(step *yaml.Node) string {
	action, _, _ := strings.Cut(yamltext.Text(step, "uses"), "@")
	pushes := strings.HasPrefix(action, "docker/") && !slices.Contains([]string{"", "false"}, yamltext.Text(step, "with", "push"))
	if pushes || deployingAction.MatchString(action) && !rehearsal.MatchString(yamltext.Text(step, "with", "args")) {
		return "it uses " + action
	}

	script := strings.ReplaceAll(yamltext.Text(step, "run"), "\\\n", " ")
	for line := range strings.Lines(script) {
		line = strings.Join(strings.Fields(line), " ")
		if command := deployingCommand.FindString(line); command != "" && !rehearsal.MatchString(line) {
			return "it runs " + domain.Truncate(command, maxQuotedBytes)
		}
	}
	return ""
}

// runsOnlyForReleases reports whether a release or a tag starts the workflow, and nothing else but a person does.
func (w *workflow) runsOnlyForReleases() bool {
	push := yamltext.Get(w.Root, "on", "push")
	isForTags := yamltext.Get(push, "tags") != nil && yamltext.Get(push, "branches") == nil && yamltext.Get(push, "branches-ignore") == nil

	automatic := slices.DeleteFunc(w.triggers(), func(event string) bool { return event == "workflow_dispatch" })
	return len(automatic) > 0 && !slices.ContainsFunc(automatic, func(event string) bool {
		return event != "release" && (event != "push" || !isForTags)
	})
}
