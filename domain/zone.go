package domain

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"autopilot/domain/tzdata"
)

var (
	loadedZones sync.Map // name to *time.Location; loading one reads and parses a file
	errNotAZone = errors.New("must be an IANA time zone, such as Europe/Berlin or UTC")

	// These match names in lower case.
	zoneWord = regexp.MustCompile(`[a-z]+`)
	zoneName = regexp.MustCompile(`^[a-z][\w+-]*(/[a-z][\w+-]*)*$`)
	// A folder of zones has these too, but they are placeholders, or files that differ from one host to another.
	pseudoZone = regexp.MustCompile(`^(factory|local|localtime|posixrules|(posix|right)/.*)$`)
)

// irregularZoneWords are the words of zone names that are not simply capitalized.
var irregularZoneWords = strings.Fields(`
	au es of ACT GB GMT IN LHI NSW UCT US UTC
	BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo`)

// LoadZone finds an IANA time zone, in any letter case. Its error reads well after a field's name.
func LoadZone(name string) (*time.Location, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	lower := strings.ToLower(name)
	if !zoneName.MatchString(lower) || pseudoZone.MatchString(lower) {
		return nil, errNotAZone
	}

	for _, spelling := range []string{zoneWord.ReplaceAllStringFunc(lower, spellZoneWord), strings.ToUpper(name), name} {
		if zone, err := loadLocation(spelling, tzdata.Current().Load); err == nil {
			return zone, nil
		}
	}
	return nil, errNotAZone
}

// StoredZone returns a zone that was saved earlier, perhaps under a name that LoadZone refuses. If this host does not have
// it, it is UTC, and pages say so.
func StoredZone(name string) *time.Location {
	zone, err := LoadStoredZone(name)
	if err != nil {
		return time.UTC
	}
	return zone
}

// LoadStoredZone is StoredZone for a record that must not be read in another zone.
func LoadStoredZone(name string) (*time.Location, error) {
	return loadLocation(name, func(name string) (*time.Location, error) {
		if zone, err := tzdata.Current().Load(name); err == nil {
			return zone, nil
		}
		return time.LoadLocation(name) // a name that only a host has, such as posix/Europe/Berlin
	})
}

func spellZoneWord(word string) string {
	for _, irregular := range irregularZoneWords {
		if strings.EqualFold(word, irregular) {
			return irregular
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

func loadLocation(name string, load func(string) (*time.Location, error)) (*time.Location, error) {
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := load(name)
	if err == nil {
		loadedZones.Store(name, zone)
	}
	return zone, err
}
