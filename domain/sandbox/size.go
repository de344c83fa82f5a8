// Package sandbox chooses the provider for each sandbox, records its life, and reports what it cost.
package sandbox

import (
	"fmt"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Size is a shape and, for a standard one, its name. An unknown name has no shape, and so no price.
// The zero Size is no size at all.
type Size struct {
	Class string
	pricing.Shape
}

// StandardSizes are ComputeSDK's.
var StandardSizes = []Size{
	{Class: "xs", Shape: pricing.Shape{VCPUs: 1, MemoryMiB: 1024}},
	{Class: "sm", Shape: pricing.Shape{VCPUs: 1, MemoryMiB: 2048}},
	{Class: "md", Shape: pricing.Shape{VCPUs: 2, MemoryMiB: 4096}},
	{Class: "lg", Shape: pricing.Shape{VCPUs: 4, MemoryMiB: 8192}},
	{Class: "xl", Shape: pricing.Shape{VCPUs: 8, MemoryMiB: 16384}},
	{Class: "2xl", Shape: pricing.Shape{VCPUs: 16, MemoryMiB: 32768}},
}

// SizeNamed returns the size with a name.
func SizeNamed(class string) Size {
	class = domain.Truncate(domain.Normalize(class), pricing.MaxNameBytes)
	for _, size := range StandardSizes {
		if size.Class == class {
			return size
		}
	}
	return Size{Class: class}
}

// SizeOf returns the size with a shape.
func SizeOf(shape pricing.Shape) Size {
	for _, size := range StandardSizes {
		if size.Shape == shape {
			return size
		}
	}
	return Size{Shape: shape}
}

// ParseSize reads the size fields of a request or an event. A name wins over a shape.
func ParseSize(class string, vcpus, memoryMiB float64) (Size, error) {
	if size := SizeNamed(class); size.Class != "" || vcpus == 0 && memoryMiB == 0 {
		return size, nil
	}
	shape := pricing.Shape{VCPUs: vcpus, MemoryMiB: int64(memoryMiB)}
	if !shape.Valid() || float64(shape.MemoryMiB) != memoryMiB {
		return Size{}, domain.Invalid("vcpus and memory_mib",
			"must come together, as a real machine's CPUs and whole MiB: at most %d and %d", pricing.MaxVCPUs, pricing.MaxMemoryMiB)
	}
	return SizeOf(shape), nil
}

func (s Size) String() string {
	if s.Class != "" || !s.Valid() {
		return s.Class
	}
	return fmt.Sprintf("%g vCPU, %.4g GiB", s.VCPUs, float64(s.MemoryMiB)/1024)
}
