package citest

import (
	_ "embed"
	"strconv"
	"strings"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

//go:embed testdata/runner-labels.tsv
var labelTable string

// Labels returns labels from real workflows, and the machine that each names.
func Labels() map[string]runners.Machine {
	machines := map[string]runners.Machine{}
	_, rows, _ := strings.Cut(labelTable, "\n")
	for line := range strings.Lines(rows) {
		cell := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		vcpus, _ := strconv.Atoi(cell[4]) // empty for an unknown label
		machines[cell[0]] = runners.Machine{
			Provider: cell[1],
			OS:       pricing.OS(cell[2]),
			Arch:     pricing.Arch(cell[3]),
			VCPUs:    vcpus,
			GPU:      cell[5] == "true",
		}
	}
	return machines
}
