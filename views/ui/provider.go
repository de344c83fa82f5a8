package ui

import (
	"hash/crc32"
	"slices"
	"strconv"
)

const colorCount = 26 // as many as providers.css has

// colorOrder lists the providers that have a color of their own, in the order of providers.css. The most used come first,
// and have the colors that differ most. Sandbox and CI providers share none, since one chart can show both.
var colorOrder = []string{
	"unknown", "modal", "daytona", "e2b", "vercel", "northflank", "runloop", "beam", "cloudflare", "namespace",
	"github", "ubicloud", "blacksmith", "depot", "warpbuild",
	"archil", "blaxel", "codesandbox", "hopx", "freestyle", "superserve", "buildjet",
}

// ColorClass returns the class that gives a provider its one color.
func ColorClass(provider string) string {
	if provider == otherProviders {
		return "hue-other"
	}
	hue := slices.Index(colorOrder, provider)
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
