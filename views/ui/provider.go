package ui

import (
	"hash/crc32"
	"slices"
	"strconv"
)

const colorCount = 20 // as many as charts.css has

// colorOrder gives the providers most often seen together the colors that differ most.
var colorOrder = [][]string{
	{"modal", "github"}, {"daytona", "ubicloud"}, {"e2b", "blacksmith"}, {"vercel", "depot"}, {"northflank", "warpbuild"},
	{"namespace"}, {"runloop"}, {"beam"}, {"unknown"}, {"cloudflare", "buildjet"},
	{"archil"}, {"blaxel"}, {"codesandbox"}, {"hopx"}, {"freestyle"},
}

// ColorClass returns the class that gives a provider its one color.
func ColorClass(provider string) string {
	hue := slices.IndexFunc(colorOrder, func(names []string) bool { return slices.Contains(names, provider) })
	if hue < 0 {
		hue = len(colorOrder) + int(crc32.ChecksumIEEE([]byte(provider))%uint32(colorCount-len(colorOrder)))
	}
	return "hue-" + strconv.Itoa(hue)
}

// Names maps providers to their display names.
type Names map[string]string

// Of returns a provider's display name, or provider itself if it has none.
func (n Names) Of(provider string) string {
	if name := n[provider]; name != "" {
		return name
	}
	return provider
}
