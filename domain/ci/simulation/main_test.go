// Package simulation_test checks CI accounting and routing against a simulated GitHub.
//
// A test generates a workflow (workflow_test.go) and a plan for each of its runs (plan_test.go). The simulator asks a real
// server where the jobs should run, runs them (github_test.go), and reports them through a webhook that loses, repeats and
// reorders deliveries (webhook_test.go). An oracle works out the true figures from what ran (oracle_test.go).
//
// The simulator reaches the product only over HTTP (server_test.go) and shares none of its rules or prices, so that one
// mistake cannot be made on both sides.
package simulation_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
)

// TestMain makes the tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=500
//
// So few cases include every shape only with some seeds. After a change to the generator, you may have to pick another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// A shape is a feature of a workflow, or an event in a run, that the simulator can produce.
type shape string

// coverage is the set of shapes that a test has produced.
type coverage map[shape]bool

// check tests a property on both databases, with a new organization for each case. It fails unless the cases included every
// wanted shape, since a property that held on easy workflows alone would prove little.
func check(t *testing.T, wanted []shape, property func(*rapid.T, *simulator)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		app := apptest.On(t, database)
		covered := coverage{}

		rapid.Check(t, func(rt *rapid.T) {
			property(rt, newSimulator(rt, newServer(t, rt, app), covered))
		})

		for _, shape := range wanted {
			assert.True(t, covered[shape], "no case had %s", shape)
		}
	})
}

// oneIn is true about once in n draws, and shrinks to false. It compares with a value in the middle of the range because
// rapid favors the ends.
func oneIn(t *rapid.T, n int, label string) bool {
	return rapid.IntRange(0, n-1).Draw(t, label) == n/2
}
