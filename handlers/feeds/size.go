package feeds

import (
	"math"

	"autopilot/domain/sandbox"
)

// sizeFields says how a provider states a sandbox's size.
type sizeFields struct {
	vcpus, memoryMiB []string
	// mibPerVCPU gives the memory where it is left out. It is zero if the provider has no fixed ratio.
	mibPerVCPU float64
}

// read sets the event's size, if o has one. A size that cannot be read leaves the run unpriced, not priced at a guess.
func (f sizeFields) read(o object, event *sandbox.Event) {
	known := len(*o.problems)
	vcpus, _ := o.number(math.MaxInt32, f.vcpus...)
	memoryMiB, _ := o.number(math.MaxInt32, f.memoryMiB...)
	if len(*o.problems) > known {
		event.SizeUnreadable = true
		return
	}
	if memoryMiB == 0 {
		memoryMiB = vcpus * f.mibPerVCPU
	}

	var err error
	if event.Size, err = sandbox.ParseSize("", vcpus, memoryMiB); err != nil {
		o.problem(f.vcpus[0], "with %s, must be the size of a real machine", f.memoryMiB[0])
		event.SizeUnreadable = true
	}
}
