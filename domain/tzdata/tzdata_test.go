package tzdata_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/tzdata"
)

func offsetInDecember2026(t *testing.T, database tzdata.Database, name string) string {
	t.Helper()
	zone, err := database.Load(name)
	require.NoError(t, err)
	assert.Equal(t, name, zone.String())
	return time.Date(2026, time.December, 15, 12, 0, 0, 0, zone).Format("-07")
}

func TestTheBuiltInReleaseHasTheChangesOf2026(t *testing.T) {
	assert.GreaterOrEqual(t, tzdata.BuiltIn().Version, "2026f")
	for name, offset := range map[string]string{
		"America/Vancouver": "-07", // 2026b
		"Africa/Casablanca": "+00", // 2026c
		"America/Inuvik":    "-06", // 2026d
		"America/Winnipeg":  "-05", // 2026e
		"America/Havana":    "-04", // 2026f
	} {
		assert.Equal(t, offset, offsetInDecember2026(t, tzdata.BuiltIn(), name), name)
	}
}

// folderWith returns a folder whose only zone is a Havana that keeps the time of Tokyo.
func folderWith(t *testing.T, source string) string {
	archive, err := zip.OpenReader("zoneinfo.zip")
	require.NoError(t, err)
	defer archive.Close()
	tokyo, err := fs.ReadFile(archive, "Asia/Tokyo")
	require.NoError(t, err)

	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, fstest.MapFS{"America/Havana": {Data: tokyo}, "tzdata.zi": {Data: []byte(source)}}))
	return folder
}

func TestAFolderIsUsedOnlyIfItIsNewer(t *testing.T) {
	for name, folder := range map[string]string{
		"older":       folderWith(t, "# version 2025b\n"),
		"the same":    folderWith(t, "# version "+tzdata.BuiltIn().Version+"\n"),
		"unversioned": folderWith(t, "# version unknown\n"),
		"missing":     t.TempDir() + "/zoneinfo",
	} {
		database := tzdata.Newest(folder)
		assert.Equal(t, tzdata.BuiltIn().Version+", built in", database.String(), name)
		assert.Equal(t, "-04", offsetInDecember2026(t, database, "America/Havana"), name)
	}

	folder := folderWith(t, "# version 2099a-rearguard\r\n# more\r\n")
	database := tzdata.Newest(folder)
	assert.Equal(t, "2099a, from "+folder, database.String())
	assert.Equal(t, "+09", offsetInDecember2026(t, database, "America/Havana"))
	assert.Equal(t, "-08", offsetInDecember2026(t, database, "US/Pacific"), "a name that the folder lacks")

	for _, name := range []string{"", "America", "tzdata.zi", "../" + folder, "Mars/Olympus"} {
		_, err := database.Load(name)
		assert.Error(t, err, name)
	}
}
