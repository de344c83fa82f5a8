package citab

import (
	"cmp"
	"strings"

	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const noLimit = "No limit"

var tiers = map[settings.Tier]string{
	settings.TierDefault:      "by default",
	settings.TierOrganization: "from the organization",
	settings.TierRepository:   "from the repository",
	settings.TierWorkflow:     "from the workflow",
	settings.TierWorkflowFile: "from the workflow file",
}

var reasons = map[routing.Reason]string{
	routing.ReasonFork:                 "Runs from forks are never routed",
	routing.ReasonDisabled:             "Routing is off",
	routing.ReasonPaused:               "Routing is paused",
	routing.ReasonRescued:              "The run was rescued from a stalled provider",
	routing.ReasonPinned:               "Pinned to its default",
	routing.ReasonUnknownDefault:       "The default's machine or price is unknown",
	routing.ReasonDefaultExceedsLimits: "The default is outside the runner limits",
	routing.ReasonNoCandidate:          "No allowed runner fits",
	routing.ReasonClosedToSecrets:      "A better runner's provider is closed to jobs with secrets",
	routing.ReasonProviderStalled:      "A better runner's provider is not starting jobs",
	routing.ReasonKeepsFailing:         "It keeps failing on the provider that it would move to",
	routing.ReasonProviderAtLimit:      "A better runner's provider is at one of its limits",
	routing.ReasonObserveOnly:          "AutoPilot is only observing",
	routing.ReasonOutsideRollout:       "The run is outside the rollout",
	routing.Reason(settings.Cheapest):  "Cheapest",
	routing.Reason(settings.Balanced):  "Best balance of cost and time",
	routing.Reason(settings.Fastest):   "Fastest for the money",
}

var verdicts = map[routing.Verdict]string{
	routing.Chosen:        "Chosen",
	routing.HeldBack:      "Held back",
	routing.NotDrawn:      "As good; jobs are spread among these at random",
	routing.Tied:          "Tied, and a bigger change from the default",
	routing.CostsMore:     "Costs more",
	routing.TakesLonger:   "Takes longer",
	routing.OutsidePolicy: "Too expensive or too slow compared with the default",

	routing.Verdict(settings.Blocked):       "Blocked",
	routing.Verdict(settings.ProviderOff):   "Its provider is not allowed",
	routing.Verdict(settings.OutsideLimits): "Outside the runner limits",
	routing.Retired:                         "Retired by its provider",
	routing.HasOptions:                      "Its options would change how the job runs",
	routing.Unpriced:                        "Has no price",
	routing.ClosedToSecrets:                 "Its provider is closed to jobs with secrets",
	routing.Stalled:                         "Its provider is stalled",
	routing.KeepsFailing:                    "The job keeps failing on its provider",
	routing.TooSlow:                         "The job has run over 10% slower on its provider",
	routing.AtMaxConcurrent:                 "Its provider is at the limit of jobs at once",
	routing.AtMaxPerHour:                    "Its provider is at the limit of jobs an hour",
	routing.AtDailyCap:                      "Its provider is at the daily spend cap",
	routing.AtMonthlyCap:                    "Its provider is at the monthly spend cap",

	routing.OtherOS:         "Another operating system",
	routing.OtherArch:       "Another architecture",
	routing.OtherImage:      "Not the image that the job needs",
	routing.TooFewVCPUs:     "Too few vCPUs",
	routing.TooLittleMemory: "Too little memory",
	routing.NoGPU:           "No GPU",
	routing.NoDocker:        "No Docker",
}

var (
	stateNames = map[settings.State]string{
		settings.Allowed:       "Allowed",
		settings.Blocked:       "Blocked",
		settings.ProviderOff:   "Provider off",
		settings.OutsideLimits: "Outside limits",
	}
	stateTones = map[settings.State]ui.Tone{
		settings.Allowed:       ui.Good,
		settings.Blocked:       ui.Bad,
		settings.ProviderOff:   ui.Neutral,
		settings.OutsideLimits: ui.Warn,
	}
	systems = map[pricing.OS]string{pricing.Linux: "Linux", pricing.MacOS: "macOS", pricing.Windows: "Windows"}
)

func osName(os pricing.OS) string           { return systems[os] }
func archName(arch pricing.Arch) string     { return string(arch) }
func stateName(state settings.State) string { return stateNames[state] }
func policyName(p settings.Policy) string   { return format.Capital(string(p)) }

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

// reasonOf says why a job runs where it does.
func reasonOf(p routing.Placement) string {
	switch {
	case p.Reason == routing.ReasonUnknownDefault && p.DefaultSpec != nil:
		return "A list of labels or a runner group is always kept"
	case p.TooSlow && p.Reason == routing.Reason(settings.Balanced):
		return "It ran over 10% slower where it was moved"
	case p.Trial:
		return "Another try for a provider that has been too slow"
	default:
		return reasons[p.Reason]
	}
}

// runnerOf names the runner that a job was given. A list or a group is written out, in place of its JSON.
func runnerOf(p routing.Placement) string {
	spec := p.DefaultSpec
	if spec == nil {
		return p.Runner
	}

	labels := strings.Join(spec.Labels, ", ")
	switch {
	case spec.Group == "":
		return labels
	case labels == "":
		return "group " + spec.Group
	default:
		return labels + " in group " + spec.Group
	}
}

// levelName names a level within a sentence.
func levelName(level settings.Level) string {
	if level.Tier() == settings.TierOrganization {
		return "the organization"
	}
	return level.String()
}

func workflowName(w routing.Workflow) string {
	return cmp.Or(settings.Level{WorkflowPath: w.Path}.File(), w.Name, "Unknown workflow")
}

func jobName(name string) string {
	return cmp.Or(name, "Unnamed job")
}

// memorySize is empty for 0, which means that the memory is not known.
func memorySize(gib float64) string {
	if gib == 0 {
		return ""
	}
	return format.Number(gib) + " GiB"
}

func machineSize(vcpus int, memoryGiB float64, gpu bool) string {
	size := format.Plural(vcpus, "vCPU", "vCPUs")
	if memoryGiB > 0 {
		size += ", " + memorySize(memoryGiB)
	}
	if gpu {
		size += ", GPU"
	}
	return size
}
