package runners

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"autopilot/domain/pricing"
)

// The providers that the rules name.
const (
	GitHub          = "github"
	Ubicloud        = "ubicloud"
	UnknownProvider = "unknown"
)

// Machine is what a label says of its runner.
type Machine struct {
	Provider string       `json:"provider"`
	OS       pricing.OS   `json:"os"`
	Arch     pricing.Arch `json:"arch"`
	VCPUs    int          `json:"vcpus"`
	GPU      bool         `json:"gpu"`
}

// grammar is one form of label. Its pattern may capture "os" (else Linux), "arm", "size" (else vcpus), "memory" and "image".
type grammar struct {
	provider string
	pattern  *regexp.Regexp
	vcpus    int
	arch     pricing.Arch // where the form leaves no choice
	gpu      bool
	larger   bool // one of GitHub's larger runners, as opposed to its standard ones
}

// labelPattern compiles a pattern in which {size} stands for a number of vCPUs, {memory} for a number of gigabytes,
// and {version} for the version of an OS.
func labelPattern(pattern string) *regexp.Regexp {
	parts := strings.NewReplacer(
		"{size}", `(?P<size>[1-9]\d{0,2})`,
		"{memory}", `(?P<memory>[1-9]\d{0,3})`,
		"{version}", `(?:latest|\d+(?:\.\d+)?)(?:-vs\d{4})?`,
	)
	return regexp.MustCompile("^" + parts.Replace(pattern) + "$")
}

// grammars lists every provider's forms of label. The first that matches is used.
var grammars = []grammar{
	{provider: GitHub, pattern: labelPattern(`ubuntu-slim`), vcpus: 1},
	{provider: GitHub, pattern: labelPattern(`ubuntu-(?:latest|\d\d\.\d\d)(?P<arm>-arm)?`), vcpus: 2},
	{provider: GitHub, pattern: labelPattern(`(?P<os>windows)-(?:latest|20\d\d|11)(?:-vs\d{4})?(?P<arm>-arm)?`), vcpus: 2},
	{provider: GitHub, pattern: labelPattern(`(?P<os>ubuntu|windows)-latest-{size}-cores`), larger: true},
	{provider: GitHub, pattern: labelPattern(`(?P<os>macos)-(?:10\.15|1[1-3]|(?:latest|\d\d)-intel)`), vcpus: 4},
	{provider: GitHub, pattern: labelPattern(`(?P<os>macos)-(?:latest|\d\d)-large`), vcpus: 12, larger: true},
	{provider: GitHub, pattern: labelPattern(`(?P<os>macos)-(?:latest|\d\d)-xlarge`), vcpus: 5, arch: pricing.ARM64, larger: true},
	{provider: GitHub, pattern: labelPattern(`(?P<os>macos)-(?:latest|\d\d)`), vcpus: 3, arch: pricing.ARM64},

	{provider: "blacksmith", pattern: labelPattern(`blacksmith-{size}vcpu-(?P<os>ubuntu|windows)-{version}(?P<arm>-arm)?`)},
	{provider: "blacksmith", pattern: labelPattern(`blacksmith-{size}vcpu-(?P<os>macos)-{version}`), arch: pricing.ARM64},

	{provider: Ubicloud, pattern: labelPattern(`ubicloud(?P<arm>-arm)?`), vcpus: 2},
	{provider: Ubicloud, pattern: labelPattern(`ubicloud-(?:standard|premium)-{size}(?P<arm>-arm)?(?:-ubuntu-\d{4})?`)},
	{provider: Ubicloud, pattern: labelPattern(`ubicloud-(?:standard|premium)-{size}-ubuntu-\d{4}-arm`), arch: pricing.ARM64},
	{provider: Ubicloud, pattern: labelPattern(`ubicloud-gpu(?:-[a-z0-9-]+)?`), vcpus: 6, gpu: true},

	{
		provider: "warpbuild",
		pattern:  labelPattern(`warp-(?P<os>ubuntu|windows|macos)-{version}-(?:x64|(?P<arm>arm64))-{size}x(?:-xfast|-spot)?`),
	},

	{provider: "depot", pattern: labelPattern(`depot-(?P<os>ubuntu|windows)-{version}(?P<arm>-arm)?(?:-{size}|-small)?`), vcpus: 2},
	{provider: "depot", pattern: labelPattern(`depot-(?P<os>macos)-{version}`), vcpus: 8, arch: pricing.ARM64},

	{
		provider: "namespace",
		pattern:  labelPattern(`nscloud-(?P<image>ubuntu-\d\d\.\d\d)(?:-amd64|(?P<arm>-arm64))?-{size}x{memory}`),
	},
	{provider: "namespace", pattern: labelPattern(`nscloud-ubuntu-{version}(?:-amd64|(?P<arm>-arm64))?-{size}x{memory}`)},
	{
		provider: "namespace",
		pattern:  labelPattern(`nscloud-(?P<os>ubuntu|windows)-{version}(?:-amd64|(?P<arm>-arm64))?(?:-{size}x\d+)?`),
		vcpus:    4,
	},
	{
		provider: "namespace",
		pattern:  labelPattern(`nscloud-(?P<os>macos)-[a-z0-9.]+(?:-arm64)?(?:-{size}x\d+)?`),
		vcpus:    4,
		arch:     pricing.ARM64,
	},

	{provider: "buildjet", pattern: labelPattern(`buildjet-{size}vcpu-ubuntu-\d{4}(?P<arm>-arm)?`)},
}

// optionSeparators gives, by a label's prefix, the text that starts its options. Options change how a job runs, but not its
// machine.
var optionSeparators = map[string]string{"blacksmith-": ";", "warp-": ";", "depot-": ",", "nscloud-": "-with-"}

// cutOptions returns a normalized label without its options, and whether it had any.
func cutOptions(label string) (base string, found bool) {
	for prefix, mark := range optionSeparators {
		if strings.HasPrefix(label, prefix) {
			base, _, found = strings.Cut(label, mark)
			return strings.TrimSpace(base), found
		}
	}
	return label, false
}

// parseLabel returns what a normalized label without options says of its runner, if it fits a provider's grammar.
func parseLabel(label string) (Runner, bool) {
	g, match := matchGrammar(label)
	if match == nil {
		return Runner{}, false
	}
	return g.runner(match), true
}

// matchGrammar returns the first grammar that a label fits and what its pattern captured, or nil if there is none.
func matchGrammar(label string) (grammar, []string) {
	for _, g := range grammars {
		if match := g.pattern.FindStringSubmatch(label); match != nil {
			return g, match
		}
	}
	return grammar{}, nil
}

func (g grammar) runner(match []string) Runner {
	r := Runner{Machine: Machine{Provider: g.provider, OS: pricing.Linux, Arch: cmp.Or(g.arch, pricing.X64), VCPUs: g.vcpus, GPU: g.gpu}}
	for i, name := range g.pattern.SubexpNames() {
		text := match[i]
		switch {
		case text == "":
		case name == "os" && text != "ubuntu":
			r.OS = pricing.OS(text)
		case name == "arm":
			r.Arch = pricing.ARM64
		case name == "image":
			r.Image = text
		case name == "size":
			r.VCPUs, _ = strconv.Atoi(text) // the pattern allows only digits
		case name == "memory":
			r.MemoryGiB, _ = strconv.ParseFloat(text, 64) // likewise
		}
	}
	return r
}
