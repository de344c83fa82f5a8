package convert

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/handlers/github/convert/yamltext"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 1 << 20

// ErrNotWorkflow is the error for YAML that is something else.
var ErrNotWorkflow = errors.New("it has no jobs, so it is not a workflow")

var (
	jobKey = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	// regardless is a condition that holds whatever the other jobs do.
	regardless = regexp.MustCompile(`(?i)^[\s${]*(?:always|!\s*cancelled)\(\)[\s}]*$`)
)

// workflow is a parsed workflow file.
type workflow struct {
	*yamltext.Document
	jobs  []*job          // in the file's order
	byKey map[string]*job // in lower case, since GitHub ignores case
	// aliases is those of each node that has any.
	aliases map[*yaml.Node][]*yaml.Node
}

type job struct {
	key   string
	line  int
	node  *yaml.Node
	needs []*job
	// ancestors is all that the job waits for, directly or not.
	ancestors []*job
	condition condition
}

func parseWorkflow(text string) (*workflow, error) {
	if len(text) > MaxBytes {
		return nil, &yamltext.Error{Line: 1, Message: "the file is over the limit of 1 MiB"}
	}
	document, err := yamltext.Parse(text)
	if err != nil {
		return nil, err
	}
	return workflowOf(document)
}

func workflowOf(document *yamltext.Document) (*workflow, error) {
	jobs := yamltext.Get(document.Root, "jobs")
	if jobs == nil {
		return nil, ErrNotWorkflow
	}
	if jobs.Kind != yaml.MappingNode {
		return nil, yamltext.Errorf(jobs, "jobs must hold each job under its key")
	}

	w := &workflow{Document: document, byKey: map[string]*job{}, aliases: map[*yaml.Node][]*yaml.Node{}}
	yamltext.Walk(w.Root, func(node *yaml.Node) {
		if node.Kind == yaml.AliasNode {
			w.aliases[node.Alias] = append(w.aliases[node.Alias], node)
		}
	})
	for key, node := range yamltext.Pairs(jobs) {
		switch {
		case !jobKey.MatchString(key.Value):
			return nil, yamltext.Errorf(key, "%q cannot be a job's key, which has only letters, digits, - and _", key.Value)
		case w.job(key.Value) != nil:
			return nil, yamltext.Errorf(key, "there is already a job called %s", key.Value)
		case yamltext.Resolve(node).Kind != yaml.MappingNode:
			return nil, yamltext.Errorf(key, "the job %s has no runs-on or uses", key.Value)
		}
		j := &job{key: key.Value, line: key.Line, node: node, condition: conditionOf(yamltext.Get(node, "if"))}
		w.jobs = append(w.jobs, j)
		w.byKey[strings.ToLower(j.key)] = j
	}
	return w, w.link()
}

func (w *workflow) job(key string) *job {
	return w.byKey[strings.ToLower(key)]
}

// link works out each job's needs and ancestors.
func (w *workflow) link() error {
	for _, j := range w.jobs {
		for _, item := range yamltext.Items(j.get("needs")) {
			needed := w.job(yamltext.Text(item))
			if needed == nil {
				return yamltext.Errorf(item, "%s needs %q, which is not a job of this workflow", j.key, yamltext.Text(item))
			}
			j.needs = append(j.needs, needed)
		}
	}

	for _, j := range w.jobs {
		j.ancestors = reach(j.needs, func(*job) bool { return true })
		if slices.Contains(j.ancestors, j) {
			return yamltext.Errorf(j.get("needs"), "%s needs itself, directly or through other jobs", j.key)
		}
	}
	return nil
}

// reach returns some jobs, and what those that pass a test need, and so on. Each job comes once, nearest first.
func reach(from []*job, goesThrough func(*job) bool) (reached []*job) {
	seen := map[*job]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if j := pending[0]; !seen[j] {
			seen[j] = true
			reached = append(reached, j)
			if goesThrough(j) {
				pending = append(pending, j.needs...)
			}
		}
	}
	return reached
}

// triggers returns the events that start the workflow.
func (w *workflow) triggers() (events []string) {
	on := yamltext.Get(w.Root, "on")
	for _, item := range yamltext.Items(on) {
		events = append(events, yamltext.Text(item))
	}
	for key := range yamltext.Pairs(on) {
		events = append(events, key.Value)
	}
	return events
}

func (w *workflow) isReusable() bool {
	return slices.Contains(w.triggers(), "workflow_call")
}

func (j *job) runsAlways() bool {
	return len(j.needs) == 0 && !j.condition.isSet || regardless.MatchString(j.text("if"))
}

func (j *job) path() string {
	return "/jobs/" + j.key
}

func (j *job) get(keys ...string) *yaml.Node {
	return yamltext.Get(j.node, keys...)
}

func (j *job) text(keys ...string) string {
	return yamltext.Text(j.node, keys...)
}

func (j *job) steps() []*yaml.Node {
	return yamltext.Items(j.get("steps"))
}

// reads reports whether any expression in a node may read one property of a context.
func reads(node *yaml.Node, context, property string) bool {
	return slices.ContainsFunc(referencesUnder(node), func(r reference) bool {
		return r.context == context && (r.property == "" || strings.EqualFold(r.property, property))
	})
}

// referencesUnder returns what the expressions in a node read.
func referencesUnder(node *yaml.Node) (references []reference) {
	if node = yamltext.Resolve(node); node == nil {
		return nil
	}
	for _, code := range expressionsIn(node.Value) {
		references = append(references, referencesIn(code)...)
	}
	for _, child := range node.Content {
		references = append(references, referencesUnder(child)...)
	}
	// Only a condition may leave out ${{ }}.
	if text := yamltext.Text(node, "if"); !strings.Contains(text, openExpression) {
		references = append(references, referencesIn(text)...)
	}
	return references
}
