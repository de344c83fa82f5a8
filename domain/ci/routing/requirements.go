package routing

import (
	"cmp"
	"slices"

	"autopilot/domain/ci/runners"
)

// requirements is what a job needs of a runner: the request's Needs, with the gaps filled from the job's default.
type requirements struct {
	Needs
	images []string
	pinned bool
	public bool
}

func newRequirements(needs Needs, defaultRunner runners.Runner, currentImages []string, public bool) requirements {
	req := requirements{Needs: needs, images: currentImages, public: public}
	req.OS = cmp.Or(needs.OS, defaultRunner.OS)
	req.Arch = cmp.Or(needs.Arch, defaultRunner.Arch)
	req.GPU = needs.GPU || defaultRunner.GPU
	if needs.VCPUs == 0 {
		vcpus, memory := defaultRunner.Size(public)
		req.VCPUs = float64(vcpus)
		req.MemoryGiB = cmp.Or(needs.MemoryGiB, memory*3/4)
	}
	if !defaultRunner.Floating && req.OS == defaultRunner.OS {
		req.images = []string{defaultRunner.Image}
		req.pinned = true
	}
	return req
}

// check returns why a runner cannot run the job, or "" if it can. The default always has the right image.
func (req requirements) check(r runners.Runner, isDefault bool) Verdict {
	vcpus, memory := r.Size(req.public)
	switch {
	case r.OS != req.OS:
		return OtherOS
	case r.Arch != req.Arch:
		return OtherArch
	case !isDefault && (r.Image == "" || !slices.Contains(req.images, r.Image) || req.pinned && r.Floating):
		return OtherImage
	case float64(vcpus) < req.VCPUs:
		return TooFewVCPUs
	case memory < req.MemoryGiB:
		return TooLittleMemory
	case req.GPU && !r.GPU:
		return NoGPU
	case req.Docker && r.NoDocker:
		return NoDocker
	default:
		return ""
	}
}
