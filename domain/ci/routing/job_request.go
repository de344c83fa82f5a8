package routing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// JobRequest is a job's key, the runner that it uses today, and whatever it needs that the request's other jobs do not.
type JobRequest struct {
	Name    string
	Default string

	DefaultSpec *RunnerSpec `json:",omitzero"`
	DisplayName string      `json:",omitzero"`
	Needs       JobNeeds    `json:",omitzero"`
	Secrets     *bool       `json:",omitzero"`
	Providers   []string    `json:",omitzero"` // nil allows all that the request does
}

// JobNeeds is one job's own Needs. A zero field is taken from the request.
type JobNeeds struct {
	OS        pricing.OS
	Arch      pricing.Arch
	VCPUs     float64
	MemoryGiB float64
	GPU       *bool
	Docker    *bool
}

func (n JobNeeds) over(request Needs) Needs {
	return Needs{
		OS:        cmp.Or(n.OS, request.OS),
		Arch:      cmp.Or(n.Arch, request.Arch),
		VCPUs:     cmp.Or(n.VCPUs, request.VCPUs),
		MemoryGiB: cmp.Or(n.MemoryGiB, request.MemoryGiB),
		GPU:       *cmp.Or(n.GPU, &request.GPU),
		Docker:    *cmp.Or(n.Docker, &request.Docker),
	}
}

// RunnerSpec is a runs-on that is a list of labels or a runner group. It is stored as this JSON.
type RunnerSpec struct {
	Labels []string `json:"labels,omitempty"`
	Group  string   `json:"group,omitempty"`
	// AsSent is what the answer echoes.
	AsSent json.RawMessage `json:"as_sent"`
}

func (s *RunnerSpec) reported() runners.Reported {
	return runners.Reported{Labels: s.Labels, Group: s.Group}
}

// runsOn parses a label, a list of labels or a runner group. For the last two, the text is their JSON.
func (f requestField) runsOn() (text string, spec *RunnerSpec) {
	if f.value[0] != '[' && f.value[0] != '{' {
		return f.text(), nil
	}

	var compact bytes.Buffer
	_ = json.Compact(&compact, f.value) // it has been decoded once already
	spec = &RunnerSpec{AsSent: compact.Bytes()}
	isValid := compact.Len() <= maxFieldBytes && domain.IsValidText(compact.String()) && spec.read(f.value)
	if !isValid {
		f.problems.Add(f.name, `must be a label, a list of labels or {"group": …, "labels": …}, of at most %d bytes`, maxFieldBytes)
		return "", nil
	}
	return compact.String(), spec
}

// read reports whether value is a list or a group that names any runner.
func (s *RunnerSpec) read(value json.RawMessage) bool {
	labels := value
	if value[0] == '{' {
		var group struct {
			Group  string          `json:"group"`
			Labels json.RawMessage `json:"labels"`
		}
		if json.Unmarshal(value, &group) != nil {
			return false
		}
		s.Group = group.Group
		labels = group.Labels
	}

	var label string
	switch {
	case domain.IsNull(labels):
	case json.Unmarshal(labels, &label) == nil:
		s.Labels = []string{label}
	case json.Unmarshal(labels, &s.Labels) != nil:
		return false
	}
	return s.Group != "" || len(s.Labels) > 0
}

func (f requestField) jobs() (jobs []JobRequest) {
	seen := map[string]bool{}
	problemsBefore := len(*f.problems)
	isObject := domain.EachMember(f.value, func(name string, value json.RawMessage) bool {
		switch {
		case len(jobs) == maxJobsPerRequest:
			f.problems.Add(f.name, "must hold at most %d jobs; send fewer at a time", maxJobsPerRequest)
		case !domain.IsName(name, storage.MaxNameBytes) || strings.TrimSpace(name) == "":
			f.problems.Add(f.name, "a job's name must be 1 to %d bytes of text", storage.MaxNameBytes)
		case seen[name]:
			f.problems.Add(f.name, "%q is named twice", name)
		default:
			seen[name] = true
			jobs = append(jobs, f.member(name, value).job(name))
		}
		return len(*f.problems) == problemsBefore
	})
	if !isObject {
		f.problems.Add(f.name, `must be an object such as {"test":"ubuntu-latest"}`)
	}
	slices.SortFunc(jobs, func(a, b JobRequest) int { return strings.Compare(a.Name, b.Name) })
	return jobs
}

// job parses a job's default, or an object that holds its default and its own needs.
func (f requestField) job(name string) JobRequest {
	job := JobRequest{Name: name}
	var members map[string]json.RawMessage
	isObject := json.Unmarshal(f.value, &members) == nil
	switch {
	case !f.isSet():
	case !isObject || members["default"] == nil && (members["group"] != nil || members["labels"] != nil):
		job.Default, job.DefaultSpec = f.runsOn()
	default:
		domain.EachMember(f.value, func(name string, value json.RawMessage) bool {
			// No GPUs is a need of its own, since it overrides the request's.
			if member := f.member(name, value); member.isSet() || name == "gpu" && member.literal() == "0" {
				job.read(name, member)
			}
			return len(*f.problems) < maxFieldErrors
		})
	}
	return job
}

func (j *JobRequest) read(name string, f requestField) {
	switch name {
	case "default":
		j.Default, j.DefaultSpec = f.runsOn()
	case "os":
		j.Needs.OS = pricing.ParseOS(f.name, f.text(), f.problems)
	case "arch":
		j.Needs.Arch = pricing.ParseArch(f.name, f.text(), f.problems)
	case "cpu":
		j.Needs.VCPUs = f.number()
	case "ram_gb":
		j.Needs.MemoryGiB = f.number()
	case "gpu":
		j.Needs.GPU = new(f.booleanOrCount())
	case "docker":
		j.Needs.Docker = new(f.boolean())
	case "secrets":
		j.Secrets = new(f.boolean())
	case "providers":
		j.Providers = f.list() // checked against the organization's catalog when it is routed
	default:
		// A misspelled need would otherwise send the job to a runner that cannot run it.
		f.problems.Add(f.name, "is not one of default, cpu, ram_gb, docker, secrets, providers, os, arch, gpu")
	}
}

// displayNames parses the names of jobs by their keys, which it normalizes.
func (f requestField) displayNames() map[string]string {
	names := map[string]string{}
	isObject := domain.EachMember(f.value, func(key string, value json.RawMessage) bool {
		if len(names) == maxJobsPerRequest {
			f.problems.Add(f.name, "must hold at most %d names", maxJobsPerRequest)
			return false
		}
		names[domain.Normalize(key)] = f.member(key, value).text()
		return len(*f.problems) < maxFieldErrors
	})
	if !isObject {
		f.problems.Add(f.name, `must be an object such as {"api":"Server tests"}`)
	}
	return names
}
