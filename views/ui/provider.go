package ui

import (
	"hash/crc32"
	"slices"
	"strconv"
)

const hues = 20 // as many as charts.css has

// hueOrder gives the providers most often seen together the colours that differ most.
var hueOrder = [][]string{
	{"modal", "github"}, {"daytona", "ubicloud"}, {"e2b", "blacksmith"}, {"vercel", "depot"}, {"northflank", "warpbuild"},
	{"namespace"}, {"runloop"}, {"beam"}, {"unknown"}, {"cloudflare", "buildjet"},
	{"archil"}, {"blaxel"}, {"codesandbox"}, {"hopx"}, {"freestyle"},
}

// ColorClass returns the class that gives a provider its one colour.
func ColorClass(provider string) string {
	hue := slices.IndexFunc(hueOrder, func(names []string) bool { return slices.Contains(names, provider) })
	if hue < 0 {
		hue = len(hueOrder) + int(crc32.ChecksumIEEE([]byte(provider))%uint32(hues-len(hueOrder)))
	}
	return "hue-" + strconv.Itoa(hue)
}

// Names gives providers' display names. One that it lacks goes by its own.
type Names map[string]string

// Of returns what a provider is called.
func (n Names) Of(provider string) string {
	if name := n[provider]; name != "" {
		return name
	}
	return provider
}
