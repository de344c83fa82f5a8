// Package tzdata holds the rules of time zones. Go's own copy is only as new as the toolchain, and time.LoadLocation prefers
// the host's files however old they are, which would start a day or a billed month at the wrong hour.
package tzdata

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	// folderEnv is the variable by which any Go program is pointed at zone files.
	folderEnv  = "ZONEINFO"
	hostFolder = "/usr/share/zoneinfo"
)

// The script "update" beside this file writes the archive.
//
//go:embed zoneinfo.zip
var archive string

var versionLine = regexp.MustCompile(`^# version (\d{4}[a-z]+)`)

// Database is one release of the IANA time zone database.
type Database struct {
	Version string // such as 2026f; a later release sorts after an earlier one
	Folder  string // empty for the built-in release
	files   fs.FS
}

// BuiltIn returns the release that is in the binary.
var BuiltIn = sync.OnceValue(func() Database {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(err) // a test reads it
	}
	return Database{Version: versionOf(files), files: files}
})

// Current returns the release that this process uses. It is chosen once, so that a day's bounds do not move under a report.
var Current = sync.OnceValue(func() Database {
	named := os.Getenv(folderEnv)
	folder := cmp.Or(named, hostFolder)
	if named != "" && versionOf(os.DirFS(named)) == "" {
		slog.Warn("ignoring "+folderEnv+", which must be a folder of zone files with their tzdata.zi", "folder", named)
	}
	return Newest(folder)
})

// Newest returns the release in a folder if it is later than the built-in one, and otherwise the built-in one.
func Newest(folder string) Database {
	files := os.DirFS(folder)
	if version := versionOf(files); version > BuiltIn().Version {
		return Database{Version: version, Folder: folder, files: files}
	}
	return BuiltIn()
}

// versionOf returns "" for files that do not say which release they are.
func versionOf(files fs.FS) string {
	source, _ := fs.ReadFile(files, "tzdata.zi")
	if match := versionLine.FindSubmatch(source); match != nil {
		return string(match[1])
	}
	return ""
}

// Load returns the zone with exactly this name.
func (d Database) Load(name string) (*time.Location, error) {
	if name == "UTC" {
		return time.UTC, nil
	}
	zone, err := d.read(name)
	if err != nil && d.Folder != "" {
		// Some systems keep older names, such as US/Pacific, in a package that is not installed.
		return BuiltIn().read(name)
	}
	return zone, err
}

func (d Database) read(name string) (*time.Location, error) {
	rules, err := fs.ReadFile(d.files, name)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, rules)
}

// String names the release and where it is from.
func (d Database) String() string {
	if d.Folder == "" {
		return d.Version + ", built in"
	}
	return d.Version + ", from " + d.Folder
}
