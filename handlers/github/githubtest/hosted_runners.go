package githubtest

import (
	"cmp"
	"fmt"
)

// HostedRunner is one of an organization's larger runners.
type HostedRunner struct {
	Name     string // its label
	Platform string // "linux-x64" if empty
	Cores    int
	MemoryGB int    // four for each core if 0
	Size     string // such as "8-core", which is made from Cores if empty
	Image    string // the display name of one of GitHub's images, such as "Ubuntu 24.04"; none if empty

	id int64
}

// AddHostedRunners adds larger runners to the organization.
func (s *Server) AddHostedRunners(runners ...HostedRunner) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for _, runner := range runners {
		runner.id = s.nextID()
		s.hostedRunners = append(s.hostedRunners, runner)
	}
}

func (s *Server) listHostedRunners(r *request) answer {
	if !s.owner.isOrganization(r.PathValue("org")) {
		return notFound()
	}
	return ok(object{"total_count": len(s.hostedRunners), "runners": pageOf(r, s.hostedRunners, HostedRunner.describe)})
}

func (h HostedRunner) describe() object {
	var image any
	if h.Image != "" {
		image = object{"id": "2295", "size_gb": 86, "display_name": h.Image, "source": "github"}
	}
	return object{
		"id": h.id, "name": h.Name, "platform": cmp.Or(h.Platform, "linux-x64"), "status": "Ready",
		"runner_group_id": 1, "maximum_runners": 50, "public_ip_enabled": false, "image_details": image,
		"machine_size_details": object{
			"id":        cmp.Or(h.Size, fmt.Sprintf("%d-core", h.Cores)),
			"cpu_cores": h.Cores, "memory_gb": cmp.Or(h.MemoryGB, 4*h.Cores), "storage_gb": 150,
		},
	}
}
