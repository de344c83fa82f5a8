package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Machine is what a run is priced by.
type Machine struct {
	// Size is zero if the reported one could not be read.
	Size Size
	// Unsized means that no size was reported, so Size is the provider's default if it has one.
	Unsized bool
	GPU     pricing.GPU
}

// DefaultSize reports whether the size is an assumption.
func (m Machine) DefaultSize() bool {
	return m.Unsized && m.Size.Valid()
}

// Name describes the machine as it was reported, such as "xl", "no size" or "md with 2 H100".
// Rates store it as a key of their machine prices, so its wording cannot change.
func (m Machine) Name() string {
	name := cmp.Or(m.Size.String(), "unreadable size")
	if m.Unsized {
		name = "no size"
	}
	if m.GPU.Count > 0 {
		name += " with " + m.GPU.String()
	}
	return name
}

// asReported leaves out an assumed size.
func (m Machine) asReported() Machine {
	if m.Unsized {
		m.Size = Size{}
	}
	return m
}

// pricedAt returns the machine with the tariff's default size if it needs one, and its terms, which are nil if it has no price.
func (m Machine) pricedAt(tariff pricing.Tariff) (Machine, *pricing.Terms) {
	m = m.asReported()
	if m.Unsized && tariff.DefaultSize != nil {
		m.Size = SizeOf(*tariff.DefaultSize)
	}
	if terms := tariff.Terms(m.Size.Shape, m.GPU); terms != nil {
		return m, terms
	}
	return m, tariff.MachineTerms(m.Name())
}

var errUnreadableGPU = fmt.Errorf(`give gpu as a type such as "H100" or "H100:2", and any gpu_count as the same number, up to %d`, pricing.MaxGPUs)

// parseGPU reads the gpu and gpu_count of a request or an event. It returns nil if neither is given.
// With an error it returns one GPU of no stated type, so that the machine is unpriced and not priced as CPU only.
func parseGPU(rawGPU, rawCount json.RawMessage) (*pricing.GPU, error) {
	if domain.IsNull(rawGPU) && domain.IsNull(rawCount) {
		return nil, nil
	}
	name, isScalar := scalarText(rawGPU)
	count, _ := scalarText(rawCount)
	gpu, ok := readGPU(domain.Normalize(name), strings.TrimSpace(count))
	if !ok || !isScalar && !domain.IsNull(rawGPU) || count == "" && !domain.IsNull(rawCount) {
		return &pricing.GPU{Count: 1}, errUnreadableGPU
	}
	return &gpu, nil
}

func readGPU(name, count string) (gpu pricing.GPU, ok bool) {
	name, ownCount, _ := strings.Cut(name, ":")
	if _, isNumber := wholeNumber(name); isNumber && ownCount == "" {
		ownCount = name
		name = "any"
	}
	switch name {
	case "none", "false":
		return gpu, count == "" || count == "0"
	case "":
		gpu.Count = 0
	case "any", "true", "gpu":
		gpu.Count = 1
	default:
		gpu = pricing.GPU{Type: pricing.GPUType(name), Count: 1}
	}

	var counts []int
	for _, text := range []string{ownCount, count} {
		if text == "" {
			continue
		}
		n, isNumber := wholeNumber(text)
		if !isNumber || n < 0 || n > pricing.MaxGPUs {
			return gpu, false
		}
		counts = append(counts, n)
		gpu.Count = n
	}
	if gpu.Count == 0 && gpu.Type != "" {
		return gpu, false // a count that was left at zero must not hide a named GPU
	}
	return gpu, len(slices.Compact(counts)) <= 1
}

// wholeNumber also reads "2.0", which is how some languages print a count.
func wholeNumber(text string) (n int, ok bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 32)
	return int(value), err == nil && value == math.Trunc(value)
}
