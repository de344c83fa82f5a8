package routing

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"autopilot/domain"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

const (
	maxFieldErrors    = 20
	maxJobsPerRequest = 500
	maxListItems      = 100
	maxAmount         = 1_000_000
)

// Origin is the workflow run that a request comes from.
type Origin struct {
	settings.Level
	RunID       string `json:"run_id"`
	RunAttempt  int    `json:"run_attempt"`
	RouteJob    string `json:"route_job"`
	Workflow    string `json:"workflow"`
	Event       string `json:"event"`
	PullRequest string `json:"pull_request"`
	// RunnerName is the runner that the routing job is on, which its report names too.
	RunnerName string `json:"runner_name,omitempty"`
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

// Request asks where jobs should run. Stored decisions hold a hash of its JSON, so renaming or reordering a field here or in
// JobRequest stops a repeated request from being recognized across an upgrade. So does adding one without omitzero.
type Request struct {
	Origin
	Needs     Needs
	Default   string
	Jobs      []JobRequest // in order of name
	Fork      bool
	NoSecrets bool
	Private   *bool
	File      settings.Values // what the workflow file says

	DefaultSpec  *RunnerSpec `json:",omitzero"`
	RepositoryID int64       `json:",omitzero"`
	Host         string      `json:",omitzero"` // of the GitHub that runs the workflow

	// listUnfit adds the runners whose machine is wrong for the job to its candidates. They are too many to store.
	listUnfit bool
}

func (r Request) sighting() repositories.Sighting {
	return repositories.Sighting{Name: r.Repository, ID: r.RepositoryID, Host: r.Host}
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
	var displayNames map[string]string
	isObject := domain.EachMember(body, func(name string, value json.RawMessage) bool {
		f := requestField{name: name, value: value, problems: &problems}
		switch {
		case !f.isSet():
		case name == "names":
			displayNames = f.displayNames()
		default:
			r.read(f)
		}
		return len(problems) < maxFieldErrors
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
		job := &r.Jobs[i]
		job.DisplayName = displayNames[domain.Normalize(job.Name)]
		if job.Default == "" {
			job.Default = r.Default
			job.DefaultSpec = r.DefaultSpec
		}
	}
	return r, problems.Err()
}

func (r *Request) read(f requestField) {
	texts := map[string]*string{
		"repository": &r.Repository, "workflow_path": &r.WorkflowPath, "runner_name": &r.RunnerName, "run_id": &r.RunID,
		"route_job": &r.RouteJob, "workflow": &r.Workflow, "event": &r.Event, "pull_request": &r.PullRequest,
	}
	if text, ok := texts[f.name]; ok {
		*text = f.text()
	}
	switch f.name {
	case "default":
		r.Default, r.DefaultSpec = f.runsOn()
	case "repository_id":
		r.RepositoryID = f.id()
	case "github_server_url":
		r.Host = f.host()
	case "jobs":
		r.Jobs = f.jobs()
	case "run_attempt":
		r.RunAttempt = f.integer()
	case "fork":
		r.Fork = f.boolean()
	case "secrets":
		r.NoSecrets = !f.boolean()
	case "private":
		r.Private = new(f.boolean())
	case "docker":
		r.Needs.Docker = f.boolean()
	case "gpu":
		r.Needs.GPU = f.booleanOrCount()
	case "os":
		r.Needs.OS = pricing.ParseOS(f.name, f.text(), f.problems)
	case "arch":
		r.Needs.Arch = pricing.ParseArch(f.name, f.text(), f.problems)
	case "cpu":
		r.Needs.VCPUs = f.number()
	case "ram_gb":
		r.Needs.MemoryGiB = f.number()
	case "release":
		if f.boolean() {
			r.File.Release = new(true)
		}
	case "policy":
		r.File.Policy = new(domain.ParseEnum(f.name, f.text(), settings.Policies, f.problems))
	case "providers":
		r.File.AllowedProviders = f.list() // checked against the organization's catalog when it is routed
	case "max_cores":
		r.File.MaxCores = new(f.integer())
	case "allowed_os":
		r.File.AllowedOS = settings.ParseList(f.name, f.list(), pricing.ParseOS, f.problems)
	case "allowed_arch":
		r.File.AllowedArch = settings.ParseList(f.name, f.list(), pricing.ParseArch, f.problems)
	case "allow_gpu":
		r.File.AllowGPU = new(f.boolean())
	}
}
