package pricing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"autopilot/domain"
)

const (
	// MaxGPUs is the most that one machine can have.
	MaxGPUs     = 64
	maxGPUTypes = 100
)

// GPU is a machine's accelerators. The zero GPU is none, and one with only a Count is of no stated type.
type GPU struct {
	Type  string
	Count int
}

// String returns words such as "2 H100" or "1 GPU", or "" for none.
func (g GPU) String() string {
	if g.Count == 0 {
		return ""
	}
	return strconv.Itoa(g.Count) + " " + cmp.Or(g.Type, "GPU")
}

// GPUType gives a type's name one spelling, so that "nvidia rtx_4090" is "RTX-4090".
// It drops the ! and + that Modal allows after a name, since they do not change the price.
func GPUType(name string) string {
	words := strings.FieldsFunc(strings.ToUpper(domain.Truncate(name, MaxNameBytes)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if len(words) > 1 && words[0] == "NVIDIA" {
		words = words[1:]
	}
	return strings.Join(words, "-")
}

// gpuKey is what types are compared by. Providers disagree on where the hyphens go.
func gpuKey(name string) string {
	return strings.ReplaceAll(GPUType(name), "-", "")
}

// GPUPrices maps a GPU type to dollars per GPU-hour.
type GPUPrices map[string]float64

// Of returns the price of a type, however it is spelled.
func (p GPUPrices) Of(gpuType string) (dollars float64, ok bool) {
	key := gpuKey(gpuType)
	for name, dollars := range p {
		if gpuKey(name) == key {
			return dollars, true
		}
	}
	return 0, false
}

// With returns p with the prices of others added, or in place of its own.
func (p GPUPrices) With(others GPUPrices) GPUPrices {
	if len(others) == 0 {
		return p
	}
	merged := maps.Clone(others)
	for name, dollars := range p {
		if _, replaced := others.Of(name); !replaced {
			merged[name] = dollars
		}
	}
	return merged
}

// Check adds what is wrong with the prices to problems.
func (p GPUPrices) Check(problems *domain.FieldErrors) {
	if len(p) > maxGPUTypes {
		problems.Add("gpus", "must list at most %d types", maxGPUTypes)
		return
	}
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		key := gpuKey(name)
		switch {
		case key == "" || strings.Contains(name, ":") || !domain.IsName(name, MaxNameBytes):
			problems.Add("gpus", "%q must be the name of a GPU type, such as H100, with no count", domain.Truncate(name, MaxNameBytes))
		case seen[key] != "":
			problems.Add("gpus", "%q and %q are the same type", seen[key], name)
		default:
			checkRange(fmt.Sprintf("gpus.%s", name), p[name], 0, maxUnitUSD, problems)
		}
		seen[key] = name
	}
}
