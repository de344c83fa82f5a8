package settings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/account"
)

func TestAKeyThatEndsAtMidnightShowsItsLastDay(t *testing.T) {
	zone := time.FixedZone("", 9*60*60)
	midnight := time.Date(2027, time.January, 4, 0, 0, 0, 0, zone).UTC()
	page := Keys{Caller: account.Caller{Org: account.Organization{Zone: zone}}, Now: midnight.Add(-time.Hour)}
	for want, end := range map[string]time.Time{
		"Last day Jan 3, 2027":       midnight,
		"Expires Jan 4, 2027, 09:00": midnight.Add(9 * time.Hour),
		"Expired after Jan 2, 2027":  midnight.Add(-24 * time.Hour),
		"Expired Jan 3, 2027, 22:00": midnight.Add(-2 * time.Hour),
	} {
		assert.Equal(t, want, page.describeExpiry(account.Key{ExpiresAt: end}))
	}
}
