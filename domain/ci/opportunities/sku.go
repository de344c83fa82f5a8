package opportunities

import (
	"fmt"
	"regexp"
	"strconv"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

var (
	standardSKU = regexp.MustCompile(`^actions_(linux(_slim|_arm)?|windows(_arm)?|macos)$`)
	largerSKU   = regexp.MustCompile(`^actions_(linux|windows)_([1-9]\d{0,2})_core(_arm)?$`)
)

// IsStandardSKU reports whether one of GitHub's SKUs is that of a standard runner, which is free in a public repository.
func IsStandardSKU(sku string) bool {
	return standardSKU.MatchString(sku)
}

// SKUOf returns the name under which GitHub's usage report lists a runner, or "" if that is not known.
func SKUOf(r runners.Runner) string {
	if r.Provider != runners.GitHub || r.OS == "" || r.VCPUs == 0 {
		return ""
	}
	platform := "actions_" + string(r.OS)
	arm := ""
	if r.Arch == pricing.ARM64 {
		arm = "_arm"
	}

	switch {
	case r.OS == pricing.MacOS && r.VCPUs <= 4:
		return platform
	case r.OS == pricing.MacOS && r.Arch == pricing.ARM64:
		return platform + "_xl"
	case r.OS == pricing.MacOS:
		return platform + "_l"
	case r.GPU:
		return fmt.Sprintf("%s_%d_core_gpu", platform, r.VCPUs)
	case r.VCPUs == 1:
		return platform + "_slim"
	case r.VCPUs == 2 && !r.OptIn:
		return platform + arm
	default:
		return fmt.Sprintf("%s_%d_core%s", platform, r.VCPUs, arm)
	}
}

// runnerOfSKU returns the runner that a SKU's minutes are taken to have used. A larger runner that the catalog does not list
// is the standard one of its platform at that size, since all of GitHub's have the same memory for each vCPU. It has the
// SKU as its label, and its price means nothing.
func runnerOfSKU(catalog *runners.Catalog, sku string) (runners.Runner, bool) {
	for _, r := range catalog.Runners {
		if r = catalog.Target(r); !r.Retired && r.Priced() && SKUOf(r) == sku {
			return r, true
		}
	}

	match := largerSKU.FindStringSubmatch(sku)
	if match == nil {
		return runners.Runner{}, false
	}
	r, found := runnerOfSKU(catalog, "actions_"+match[1]+match[3])
	if !found {
		return r, false
	}
	vcpus, _ := strconv.Atoi(match[2]) // the pattern allows only digits
	r.MemoryGiB *= float64(vcpus) / float64(r.VCPUs)
	r.VCPUs = vcpus
	r.Label, r.Target = sku, sku
	return r, true
}
