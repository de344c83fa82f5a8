package convert

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/handlers/github/convert/yamltext"
)

var (
	nameWord        = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	deployingAction = regexp.MustCompile(`(?i)deploy|publish|gh-pages|gh-release|create-release|release-action|upload-release|` +
		`release-please|semantic-release|goreleaser|chart-releaser|changesets/action|wrangler-action`)
	// reportingAction publishes only the results of tests.
	reportingAction = regexp.MustCompile(`(?i)test|coverage|report`)
	rehearsal       = regexp.MustCompile(`(?i)--dry-?run|--snapshot|--skip[= ]publish|^check\b|^\s*#`)
	scriptPath      = regexp.MustCompile(`^\./[\w./-]+$|^[\w./-]+\.(?:sh|ps1|py|[cm]?[jt]s)$`)
	commandEnd      = regexp.MustCompile(`[\n;|]|&&`)
)

// deployingCommands gives, for some tools, the words that make them ship something, wherever those stand among the arguments.
var deployingCommands = []struct{ tools, verb *regexp.Regexp }{
	{words("npm pnpm yarn bun deno jsr lerna changeset cargo poetry uv hatch flit pdm vsce ovsx dart flutter gradlew? sbt"), words(`(\S*:)?publish\w*`)},
	{words("docker podman buildah helm gem nuget ko cf oras crane"), words("push --push")},
	{words("npm pnpm yarn make just task mvnw? cdk sam serverless sls fly flyctl netlify firebase wrangler vercel mike gcloud mkdocs"), words(`(gh-)?deploy(:\S+)? --prod`)},
	{words("terraform tofu terragrunt kubectl"), words("apply rollout")},
	{words("helm"), words("upgrade install")},
	{words("pulumi"), words("up")},
	{words("twine"), words("upload")},
	{words("s3"), words("sync")},
	{words("goreleaser"), words("release")},
	{words("release"), words("create upload edit")},
	{words("npx yarn pnpm"), words("semantic-release")},
}

// deployingPermissions are those that only a job which ships something asks for.
var deployingPermissions = []string{"packages", "pages", "deployments", "attestations"}

// words compiles a pattern that matches any one of some words.
func words(list string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.ReplaceAll(list, " ", "|") + `)$`)
}

// signOfDeploying returns what suggests that a job deploys or publishes, or "" if nothing does. It errs toward yes.
func (w *workflow) signOfDeploying(j *job) string {
	switch {
	case j.get("environment") != nil:
		return "it has an environment"
	case isDeployingName(j.key), isDeployingName(j.displayName()):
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

// isDeployingName takes "release" for a build mode if it follows a word for testing or building.
func isDeployingName(name string) bool {
	isTest := false
	for _, word := range nameWord.FindAllString(name, -1) {
		switch strings.ToLower(word) {
		case "deploy", "deploys", "deployment", "publish":
			return true
		case "release", "releases", "prerelease":
			if !isTest {
				return true
			}
		case "test", "tests", "build", "check", "bench", "lint", "clippy":
			isTest = true
		case "and":
			isTest = false
		}
	}
	return false
}

func signInStep(step *yaml.Node) string {
	action, _, _ := strings.Cut(yamltext.Text(step, "uses"), "@")
	pushes := strings.HasPrefix(action, "docker/") && !slices.Contains([]string{"", "false"}, yamltext.Text(step, "with", "push"))
	isRehearsal := reportingAction.MatchString(path.Base(action)) || rehearsal.MatchString(withWildcards(yamltext.Text(step, "with", "args")))
	if pushes || deployingAction.MatchString(action) && !isRehearsal {
		return "it uses " + action
	}

	// A dry run that an expression asks for is only sometimes one.
	script := withWildcards(strings.ReplaceAll(yamltext.Text(step, "run"), "\\\n", " "))
	for _, command := range commandEnd.Split(script, -1) {
		if sign := signInCommand(strings.Fields(command)); sign != "" && !rehearsal.MatchString(command) {
			return sign
		}
	}
	return ""
}

func signInCommand(arguments []string) string {
	for _, word := range arguments[:min(len(arguments), 2)] {
		if scriptPath.MatchString(word) && isDeployingName(path.Base(word)) {
			return "it runs " + path.Base(word)
		}
	}
	for _, command := range deployingCommands {
		tool := slices.IndexFunc(arguments, func(word string) bool { return command.tools.MatchString(path.Base(word)) })
		if tool < 0 {
			continue
		}
		if verb := slices.IndexFunc(arguments[tool:], command.verb.MatchString); verb > 0 {
			return "it runs " + path.Base(arguments[tool]) + " " + arguments[tool+verb]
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
