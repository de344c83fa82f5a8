package pricing

import "time"

// Point is what one hour, day or month of a report cost.
type Point struct {
	Start      time.Time        `json:"start"`
	ByProvider map[string]Money `json:"by_provider"`
}
