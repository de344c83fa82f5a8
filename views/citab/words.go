package citab

import (
	"cmp"
	"strings"

	"autopilot/domain/ci"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

var tiers = map[ci.Tier]string{
	ci.TierDefault:      "by default",
	ci.TierOrganization: "from the organization",
	ci.TierRepository:   "from the repository",
	ci.TierWorkflow:     "from the workflow",
	ci.TierWorkflowFile: "from the workflow file",
}

var reasons = map[ci.Reason]string{
	ci.ReasonFork:                 "Runs from forks are never routed",
	ci.ReasonDisabled:             "Routing is off",
	ci.ReasonPaused:               "Routing is paused",
	ci.ReasonUnknownDefault:       "The default's machine or price is unknown",
	ci.ReasonDefaultExceedsLimits: "The default is outside the runner limits",
	ci.ReasonNoCandidate:          "No allowed runner fits",
	ci.Reason(ci.Cheapest):        "Cheapest",
	ci.Reason(ci.Balanced):        "Best balance of cost and time",
	ci.Reason(ci.Fastest):         "Fastest for the money",
}

var verdicts = map[ci.Verdict]string{
	ci.Chosen:        "Chosen",
	ci.PassedOver:    "As good; jobs are spread among these at random",
	ci.Tied:          "Tied, and a bigger change from the default",
	ci.CostsMore:     "Costs more",
	ci.TakesLonger:   "Takes longer",
	ci.OutsidePolicy: "Too dear or too slow beside the default",

	ci.Verdict(ci.Blocked):       "Blocked",
	ci.Verdict(ci.ProviderOff):   "Its provider is not allowed",
	ci.Verdict(ci.OutsideLimits): "Outside the runner limits",
	ci.Retired:                   "Retired by its provider",
	ci.HasOptions:                "Its options would change how the job runs",
	ci.Unpriced:                  "Has no price",
	ci.ClosedToSecrets:           "Its provider is closed to jobs with secrets",
	ci.Stalled:                   "Its provider is stalled",
	ci.KeepsFailing:              "The job keeps failing on its provider",
	ci.AtMaxConcurrent:           "Its provider is at the limit of jobs at once",
	ci.AtMaxPerHour:              "Its provider is at the limit of jobs an hour",
	ci.AtDailyCap:                "Its provider is at the daily spend cap",
	ci.AtMonthlyCap:              "Its provider is at the monthly spend cap",

	ci.OtherOS:         "Another operating system",
	ci.OtherArch:       "Another architecture",
	ci.OtherImage:      "Not the image that the job needs",
	ci.TooFewVCPUs:     "Too few vCPUs",
	ci.TooLittleMemory: "Too little memory",
	ci.NoGPU:           "No GPU",
	ci.NoDocker:        "No Docker",
}

var (
	stateNames = map[ci.State]string{ci.Allowed: "Allowed", ci.Blocked: "Blocked", ci.ProviderOff: "Provider off", ci.OutsideLimits: "Outside limits"}
	stateTones = map[ci.State]ui.Tone{ci.Allowed: ui.Good, ci.Blocked: ui.Bad, ci.ProviderOff: ui.Neutral, ci.OutsideLimits: ui.Warn}
	systems    = map[pricing.OS]string{pricing.Linux: "Linux", pricing.MacOS: "macOS", pricing.Windows: "Windows"}
)

func osName(os pricing.OS) string       { return systems[os] }
func archName(arch pricing.Arch) string { return string(arch) }
func stateName(state ci.State) string   { return stateNames[state] }
func policyName(p ci.Policy) string     { return format.Capital(string(p)) }

func onOff(on bool) string {
	if on {
		return "On"
	}
	return "Off"
}

// listed writes an allow list, in which nil allows everything.
func listed[T any](list []T, name func(T) string) string {
	if list == nil {
		return "All"
	}
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = name(item)
	}
	return cmp.Or(strings.Join(names, ", "), "None")
}

func workflowName(w ci.Workflow) string {
	return cmp.Or(ci.Level{WorkflowPath: w.Path}.File(), w.Name, "Unknown workflow")
}

func jobName(name string) string {
	return cmp.Or(name, "Unnamed job")
}

func perMinute(dollars float64) string {
	return format.Money(pricing.USD(dollars))
}

func machineSize(vcpus int, memoryGiB float64, gpu bool) string {
	size := format.Plural(vcpus, "vCPU", "vCPUs")
	if memoryGiB > 0 {
		size += ", " + format.Number(memoryGiB) + " GiB"
	}
	if gpu {
		size += ", GPU"
	}
	return size
}
