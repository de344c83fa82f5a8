package ci

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	maxJobsAtOnce = 500
	maxListItems  = 100
	maxAmount     = 1_000_000
)

// Origin is the run that asks.
type Origin struct {
	Level
	RunID       string `json:"run_id"`
	RunAttempt  int    `json:"run_attempt"`
	RouteJob    string `json:"route_job"`
	Workflow    string `json:"workflow"`
	Event       string `json:"event"`
	PullRequest string `json:"pull_request"`
}

// Needs is what a request asks of a runner. A zero field asks nothing.
type Needs struct {
	OS        pricing.OS   `json:"os"`
	Arch      pricing.Arch `json:"arch"`
	VCPUs     float64      `json:"cpu"`
	MemoryGiB float64      `json:"ram_gb"`
	GPU       bool         `json:"gpu"`
	Docker    bool         `json:"docker"`
}

// Request asks where jobs should run.
type Request struct {
	Origin
	Needs     Needs
	Default   string
	Jobs      []JobRequest // in order of name
	Fork      bool
	NoSecrets bool
	Private   *bool
	File      Settings // what the workflow file says

	// explainMisfits also lists the runners whose machine is wrong for the job: too many to store with every decision.
	explainMisfits bool
}

// JobRequest is a job and the label that it uses today.
type JobRequest struct {
	Name    string
	Default string
}

// fingerprint is the same for requests that agree in every field.
func (r Request) fingerprint() string {
	text, _ := json.Marshal(r) // text, finite numbers and switches cannot fail
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// ParseRequest reads a routing request. Workflows fill one from expressions, so any value may come as text,
// and "", 0 and null all mean that it was not given.
func ParseRequest(body json.RawMessage) (Request, error) {
	r := Request{Origin: Origin{RunAttempt: 1}}
	var problems domain.FieldErrors
	isObject := domain.EachMember(body, func(name string, value json.RawMessage) bool {
		if f := (field{name: name, value: value, problems: &problems}); f.given() {
			r.read(f)
		}
		return len(problems) < maxLabelsNamed
	})
	if !isObject {
		return r, domain.Errorf(domain.CodeInvalid, "Expected a JSON object.")
	}
	if r.Repository == "" && r.WorkflowPath == "" && problems.For("repository") == "" {
		problems.Add("repository", "is needed, written owner/name")
	}
	r.Level = r.Clean(&problems)
	if r.Default == "" && problems.For("default") == "" {
		problems.Add("default", "is needed: the label that the job uses today, such as ubuntu-latest")
	}
	for i := range r.Jobs {
		r.Jobs[i].Default = cmp.Or(r.Jobs[i].Default, r.Default)
	}
	return r, problems.Err()
}

func (r *Request) read(f field) {
	texts := map[string]*string{
		"repository": &r.Repository, "workflow_path": &r.WorkflowPath, "default": &r.Default, "run_id": &r.RunID,
		"route_job": &r.RouteJob, "workflow": &r.Workflow, "event": &r.Event, "pull_request": &r.PullRequest,
	}
	if text := texts[f.name]; text != nil {
		*text = f.text()
	}
	switch f.name {
	case "jobs":
		r.Jobs = f.jobs()
	case "run_attempt":
		r.RunAttempt = f.whole()
	case "fork":
		r.Fork = f.flag()
	case "secrets":
		r.NoSecrets = !f.flag()
	case "private":
		r.Private = new(f.flag())
	case "docker":
		r.Needs.Docker = f.flag()
	case "gpu":
		r.Needs.GPU = f.flagOrCount()
	case "os":
		r.Needs.OS = pricing.ParseOS(f.name, f.text(), f.problems)
	case "arch":
		r.Needs.Arch = pricing.ParseArch(f.name, f.text(), f.problems)
	case "cpu":
		r.Needs.VCPUs = f.number()
	case "ram_gb":
		r.Needs.MemoryGiB = f.number()
	case "release":
		if f.flag() {
			r.File.Release = new(true)
		}
	case "policy":
		r.File.Policy = new(domain.ParseEnum(f.name, f.text(), Policies, f.problems))
	case "providers":
		r.File.AllowedProviders = f.list() // checked against the organization's catalog when it is routed
	case "max_cores":
		r.File.MaxCores = new(f.whole())
	case "allowed_os":
		r.File.AllowedOS = parseList(f.name, f.list(), pricing.ParseOS, f.problems)
	case "allowed_arch":
		r.File.AllowedArch = parseList(f.name, f.list(), pricing.ParseArch, f.problems)
	case "allow_gpu":
		r.File.AllowGPU = new(f.flag())
	}
}
