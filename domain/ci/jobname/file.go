package jobname

import (
	"cmp"
	"slices"

	"autopilot/domain"
)

// Definition is what a workflow file says about one job. It is stored as this JSON.
type Definition struct {
	Key         string `json:"key"`
	DisplayName string `json:"name,omitempty"`
	Calls       bool   `json:"calls,omitempty"`   // it calls a reusable workflow
	Deploys     bool   `json:"deploys,omitempty"` // it has an environment, which may hold it for approval
}

// File is the jobs of a workflow file.
type File []Definition

// DisplayNames returns the display names that the file gives to some routed keys, by normalized key.
//
// It leaves out a name that would also claim one of the file's other jobs. It returns none if the routing job may be in a
// workflow that the file calls, since the keys are then that workflow's.
func (f File) DisplayNames(routeJob string, keys []string) map[string]string {
	hasRouteJob := slices.ContainsFunc(f, func(job Definition) bool { return Normalize(job.Key) == Normalize(routeJob) })
	if routeJob != "" && !hasRouteJob && slices.ContainsFunc(f, func(job Definition) bool { return job.Calls }) {
		return nil
	}

	isRouted := map[string]bool{}
	for _, key := range keys {
		isRouted[domain.Normalize(key)] = true
	}
	names := map[string]string{}
	var named []Key
	var others File
	for _, job := range f {
		switch key := domain.Normalize(job.Key); {
		case !isRouted[key]:
			others = append(others, job)
		case job.DisplayName != "":
			names[key] = job.DisplayName
			named = append(named, Key{Name: key, DisplayName: job.DisplayName})
		}
	}

	matcher := NewMatcher(named, nil)
	for _, job := range others {
		for _, i := range matcher.Match(cmp.Or(job.DisplayName, job.Key)).Keys {
			delete(names, named[i].Name)
		}
	}
	return names
}

// DeploymentMatcher returns a test of whether a display name is that of a job with an environment.
func (f File) DeploymentMatcher() func(display string) bool {
	if !slices.ContainsFunc(f, func(job Definition) bool { return job.Deploys }) {
		return func(string) bool { return false }
	}
	matcher := NewMatcher(domain.Map(f, func(job Definition) Key { return Key{Name: job.Key, DisplayName: job.DisplayName} }), nil)
	return func(display string) bool {
		return slices.ContainsFunc(matcher.Match(display).Keys, func(i int) bool { return f[i].Deploys })
	}
}
