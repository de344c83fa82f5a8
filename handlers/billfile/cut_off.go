package billfile

import (
	"errors"
	"io"
	"strings"
)

// centDigits is how many decimals people type. They may leave those off any amount, so that shows no cut.
const centDigits = 2

var errCutAmount = errors.New("ends the file with fewer decimals than the amounts above it; the file may be cut off, or else needs a line break at its end")

// cutGuard finds a file that was cut inside an amount in its last column. That shows only where a program padded every amount
// to the same decimals, as Modal's does. It reads the file's text, to see how that ends.
type cutGuard struct {
	text     io.Reader
	lastByte byte

	// last is the latest amount. The other fields describe those before it.
	last             string
	decimals         int
	isPadded, varies bool
}

func (g *cutGuard) Read(buffer []byte) (int, error) {
	n, err := g.text.Read(buffer)
	if n > 0 {
		g.lastByte = buffer[n-1]
	}
	return n, err
}

func (g *cutGuard) note(amount string) {
	if g.last != "" && !strings.ContainsAny(g.last, "eE") {
		decimals := decimalsOf(g.last)
		g.varies = g.varies || decimals <= centDigits || g.decimals != 0 && decimals != g.decimals
		g.isPadded = g.isPadded || strings.HasSuffix(g.last, "0")
		g.decimals = decimals
	}
	g.last = amount
}

// isCut is for when the whole text has been read.
func (g *cutGuard) isCut() bool {
	endsInDigit := keepDigit(rune(g.lastByte)) >= 0
	return endsInDigit && g.isPadded && !g.varies && !strings.ContainsAny(g.last, "eE") && decimalsOf(g.last) < g.decimals
}

func decimalsOf(amount string) int {
	mark := strings.LastIndexAny(amount, ".,")
	if mark < 0 {
		return 0
	}
	return len(amount) - mark - 1
}
