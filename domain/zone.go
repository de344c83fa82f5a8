package domain

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
)

var (
	loadedZones sync.Map // name to *time.Location; time.LoadLocation reads a file on every call
	zoneWord    = regexp.MustCompile(`[a-z]+`)
	errNotAZone = errors.New("must be an IANA time zone, such as Europe/Berlin or UTC")
)

// LoadZone finds an IANA time zone. Its error reads well after a field's name.
func LoadZone(name string) (*time.Location, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	if name == "" || strings.EqualFold(name, "local") {
		return nil, errNotAZone
	}
	capitalized := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range []string{name, capitalized, strings.ToUpper(name)} {
		if zone, ok := loadedZones.Load(spelling); ok {
			return zone.(*time.Location), nil
		}
		if zone, err := time.LoadLocation(spelling); err == nil {
			loadedZones.Store(spelling, zone)
			return zone, nil
		}
	}
	return nil, errNotAZone
}
