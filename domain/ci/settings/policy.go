package settings

// Policy is what routing aims for.
type Policy string

// The policies.
const (
	Cheapest Policy = "cheapest"
	Balanced Policy = "balanced"
	Fastest  Policy = "fastest"
)

// Policies lists every policy.
var Policies = []Policy{Cheapest, Balanced, Fastest}
