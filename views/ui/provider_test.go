package ui

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// oklab converts a color such as "5558ea" to the space in which distance is how different two colors look.
func oklab(t *testing.T, hex string) [3]float64 {
	channel := func(at int) float64 {
		value, err := strconv.ParseUint(hex[at:at+2], 16, 8)
		require.NoError(t, err)
		if value <= 10 {
			return float64(value) / 255 / 12.92
		}
		return math.Pow((float64(value)/255+0.055)/1.055, 2.4)
	}
	r, g, b := channel(0), channel(2), channel(4)
	l := math.Cbrt(0.4122*r + 0.5363*g + 0.0514*b)
	m := math.Cbrt(0.2119*r + 0.6807*g + 0.1074*b)
	s := math.Cbrt(0.0883*r + 0.2817*g + 0.6300*b)
	return [3]float64{0.2105*l + 0.7936*m - 0.0041*s, 1.9780*l - 2.4286*m + 0.4506*s, 0.0259*l + 0.7828*m - 0.8087*s}
}

func TestProviderColorsAreEasyToTellApart(t *testing.T) {
	css, err := os.ReadFile("../css/providers.css")
	require.NoError(t, err)
	rules := regexp.MustCompile(`\.(hue-\d+) \{ --hue: #(\w{6});`).FindAllStringSubmatch(string(css), -1)
	require.Len(t, rules, colorCount)

	colors := map[string][3]float64{}
	for _, rule := range rules {
		color := oklab(t, rule[2])
		assert.InDelta(t, 0.66, color[0], 0.2, "%s must show on a light and on a dark page", rule[1])
		for class, other := range colors {
			assert.Greater(t, distance(color, other), 0.1, "%s and %s", rule[1], class)
		}
		colors[rule[1]] = color
	}
	assert.Greater(t, distance(colors[ColorClass("modal")], colors[ColorClass("runloop")]), 0.25)
	assert.NotEqual(t, ColorClass("modal"), ColorClass("github"))
	assert.Contains(t, colors, ColorClass("a provider of our own"))
}

func distance(a, b [3]float64) float64 {
	return math.Hypot(a[0]-b[0], math.Hypot(a[1]-b[1], a[2]-b[2]))
}
