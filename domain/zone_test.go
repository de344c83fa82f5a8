package domain_test

import (
	"archive/zip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
)

func TestEveryZoneIsFoundInAnyLetterCase(t *testing.T) {
	zones, err := zip.OpenReader("tzdata/zoneinfo.zip")
	require.NoError(t, err)
	defer zones.Close()
	require.NotEmpty(t, zones.File)

	for _, file := range zones.File {
		if file.Name == "Factory" || file.Name == "tzdata.zi" {
			continue
		}
		for _, typed := range []string{file.Name, strings.ToLower(file.Name), " " + strings.ReplaceAll(strings.ToUpper(file.Name), "_", " ")} {
			zone, err := domain.LoadZone(typed)
			require.NoError(t, err, typed)
			assert.Equal(t, file.Name, zone.String())
		}
	}
}

func TestNamesThatAreNotZonesAreRefused(t *testing.T) {
	for _, name := range []string{
		"", "Local", "LOCAL", "localtime", "posixrules", "Factory", "factory", "posix/Europe/Berlin", "right/UTC",
		"Europe", "Europe//Berlin", "./UTC", "zone.tab", "leapseconds", "Mars/Olympus",
	} {
		_, err := domain.LoadZone(name)
		assert.ErrorContains(t, err, "must be an IANA time zone", name)
	}
}

func TestAStoredZoneAlwaysLoads(t *testing.T) {
	assert.Equal(t, "Asia/Kolkata", domain.StoredZone("Asia/Kolkata").String())
	assert.Equal(t, "Factory", domain.StoredZone("Factory").String())
	assert.Equal(t, time.UTC, domain.StoredZone("posix/Of_Another_Host"))
}

// Release 2026f was the first to know that Cuba did not put its clocks back on November 1, 2026.
func TestZonesHaveTheNewestRules(t *testing.T) {
	typed, err := domain.LoadZone("america/havana")
	require.NoError(t, err)
	for _, zone := range []*time.Location{typed, domain.StoredZone("Cuba")} {
		assert.Equal(t, "2026-12-01T04:00:00Z", time.Date(2026, time.December, 1, 0, 0, 0, 0, zone).UTC().Format(time.RFC3339), zone)
	}
}
