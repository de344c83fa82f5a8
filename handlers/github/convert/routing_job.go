package convert

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/handlers/github/convert/yamltext"
)

const (
	secretName  = "AUTOPILOT_API_KEY"
	secretsPath = "/on/workflow_call/secrets"
	// secretDeclaration lets a caller pass the key to a reusable workflow that lists its secrets.
	secretDeclaration = secretName + ": {description: Routes jobs with AutoPilot, required: false}"
)

// plainName is one that the action reads as it stands, with no doubt that a part is a comment or another key.
var plainName = regexp.MustCompile(`^[^"'#:]*$`)

// routingJob returns the routing job as an entry of jobs, with one step of indentation as the file has it.
//
// It has no name, so that it is known by its key even in a run that never reached the server. Its outputs come last, so that
// no comment below it can be read as part of a block of text.
func (p *plan) routingJob(step string) string {
	var text strings.Builder
	add := func(indent string, lines ...string) {
		for _, line := range lines {
			text.WriteString(indent + line + "\n")
		}
	}

	add("", p.route+":")
	add(step, "runs-on: "+yamltext.Scalar(p.options.RunsOn, false), "timeout-minutes: 2", "continue-on-error: true")
	// A reusable workflow that asks for more than its caller grants does not start.
	if p.options.Keyless && !p.isReusable() {
		add(step, "permissions:", step+"id-token: write")
	}
	add(step, "steps:", step+"- id: autopilot")
	inStep := step + step + "  "
	add(inStep, "uses: "+p.options.Action, "with:", step+"api-url: "+p.options.APIURL)

	inputs := inStep + step
	if !p.options.Keyless {
		add(inputs, "api-key: "+wrap("secrets."+secretName))
	}
	if p.isRelease {
		add(inputs, "release: true")
	}
	keys := p.keys()
	add(inputs, "jobs: |")
	add(inputs+step, domain.Map(keys, routedKey.jobsLine)...)
	if names := namesLines(keys); len(names) > 0 {
		add(inputs, "names: |")
		add(inputs+step, names...)
	}
	add(step, "outputs:", step+"runners: "+wrap("steps.autopilot.outputs.runners"))
	return text.String()
}

// jobsLine passes the value of an expression as JSON, so that a list stays a list and no input can add a line.
func (k routedKey) jobsLine() string {
	line := func(label string) string {
		if k.docker {
			label = "{default: " + label + ", docker: true}"
		}
		return k.Name + ": " + label
	}

	switch code := asCode(k.label); {
	case !strings.Contains(k.label, openExpression):
		return line(k.label)
	case strings.HasSuffix(code, "'") || !isOneExpression(k.label):
		return line(wrap("toJSON(" + code + ")"))
	default:
		// The action routes nothing if one job has no label, so the line is left out when the expression is empty.
		return wrap("(" + code + ") && " + asCode(line(wrap("toJSON("+code+")"))) + " || ''")
	}
}

func namesLines(keys []routedKey) (lines []string) {
	for _, key := range keys {
		switch name := key.DisplayName; {
		case name == "", strings.Contains(name, openExpression), !domain.IsName(name, maxNameBytes):
		case plainName.MatchString(name):
			lines = append(lines, key.Name+": "+name)
		default:
			lines = append(lines, key.Name+": "+quote(name))
		}
	}
	return lines
}

// addRoutingJob puts the routing job first among the jobs.
func (p *plan) addRoutingJob() (yamltext.Edit, error) {
	first := p.firstEntryUnder("/jobs")
	if !first.InFlow {
		jobs, _ := p.Find("/jobs")
		return p.InsertBefore(first, p.routingJob(strings.Repeat(" ", first.Key.Column-jobs.Key.Column))), nil
	}

	var file yaml.Node
	if err := yaml.Unmarshal([]byte(p.routingJob("  ")), &file); err != nil {
		return yamltext.Edit{}, err
	}
	return p.InsertBefore(first, p.route+": "+yamltext.Flow(yamltext.Get(file.Content[0], p.route), true)), nil
}

// declareSecret adds the key to the secrets of a reusable workflow that lists them. It reports false if there is no need.
func (p *plan) declareSecret() (edit yamltext.Edit, isNeeded bool) {
	secrets, isListed := p.Find(secretsPath)
	switch {
	case p.options.Keyless || !isListed || yamltext.Get(secrets.Value, secretName) != nil:
		return edit, false
	case len(secrets.Value.Content) == 0:
		return p.SetValue(secrets, "{"+secretDeclaration+"}"), true
	default:
		return p.InsertBefore(p.firstEntryUnder(secretsPath), secretDeclaration), true
	}
}

func (w *workflow) firstEntryUnder(path string) yamltext.Entry {
	parent, _ := w.Find(path)
	first, _ := w.Find(path + "/" + parent.Value.Content[0].Value)
	return first
}
