package settings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/sandbox"
)

func TestADateIsSaidToBeOfEachNameBeforeIt(t *testing.T) {
	figures := []sandbox.Dated{{Provider: "c", AsOf: "2026-06-01"}, {Provider: "a", AsOf: "2026-05-05"}, {Provider: "b", AsOf: "2026-05-05"}}
	assert.Equal(t, "A, B (each as of May 5, 2026); C (as of Jun 1, 2026)", byDate(figures, strings.ToUpper))
}
