package runners

// Obstacle is why jobs are not moved to a runner, whatever the settings allow. The values are part of the JSON API.
type Obstacle string

// The obstacles, in order of precedence.
const (
	IsPattern   Obstacle = "pattern"
	IsGroup     Obstacle = "group"
	IsRetired   Obstacle = "retired"
	HasOptions  Obstacle = "has_options"
	NoPrice     Obstacle = "no_price"
	NoImage     Obstacle = "no_image"
	UnusedImage Obstacle = "unused_image"
	NoMemory    Obstacle = "no_memory" // a job that states its own vCPUs and no memory can still be moved
)

// Obstacle returns what keeps jobs from being moved to a runner, or "" if nothing does.
func (c *Catalog) Obstacle(r Runner) Obstacle {
	target := c.Target(r)
	switch {
	case r.Pattern:
		return IsPattern
	case !r.Sendable():
		return IsGroup
	case target.Retired:
		return IsRetired
	case target.HasOptions:
		return HasOptions
	case !target.Priced():
		return NoPrice
	case target.Image == "":
		return NoImage
	case !c.isImageNeeded(target):
		return UnusedImage
	case target.MemoryGiB == 0:
		return NoMemory
	default:
		return ""
	}
}
