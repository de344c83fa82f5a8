package convert_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert"
)

// actionlintVariable names the program, which e2e/check installs.
const actionlintVariable = "AUTOPILOT_TEST_ACTIONLINT"

// TestMain makes the property tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=5000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "150", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// sample is a generated workflow, before and after its conversion.
type sample struct {
	before  string
	options rollout.Options
	rollout.Conversion
}

// eachSample checks a property. It fails if few jobs were routed, since every property holds for a converter that does nothing.
func eachSample(t *testing.T, property func(*rapid.T, sample)) {
	routed, jobs := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s := sample{before: generateWorkflow(t), options: options}
		s.options.Keyless = rapid.Bool().Draw(t, "keyless")
		s.options.IncludeDeploys = rapid.Bool().Draw(t, "deploys")
		t.Logf("before:\n%s", s.before)

		var err error
		s.Conversion, err = convert.Convert(s.before, s.options)
		require.NoError(t, err)
		t.Logf("after:\n%s", s.Text)
		routed += s.Routed()
		jobs += len(s.Jobs)
		property(t, s)
	})
	assert.Greater(t, routed, jobs/3)
}

// routingJob returns the key of the job that was added, or "".
func routingJob(before, after simulated) string {
	for key := range after {
		if before[key] == nil {
			return key
		}
	}
	return ""
}

func TestConvertingTwiceChangesNothing(t *testing.T) {
	t.Parallel()
	eachSample(t, func(t *rapid.T, s sample) {
		again, err := convert.Convert(s.Text, s.options)
		require.NoError(t, err)
		require.Equal(t, s.Text, again.Text)
		require.Equal(t, s.Routed(), again.Routed())
	})
}

func TestUndoRestoresEveryByte(t *testing.T) {
	t.Parallel()
	eachSample(t, func(t *rapid.T, s sample) {
		undone, err := convert.Undo(s.Text)
		require.NoError(t, err)
		require.Equal(t, s.before, undone.Text)
	})
}

func TestCommentsAndLineEndsStay(t *testing.T) {
	t.Parallel()
	comment := regexp.MustCompile(`# nötë \d+`)
	eachSample(t, func(t *rapid.T, s sample) {
		require.Subset(t, comment.FindAllString(s.Text, -1), comment.FindAllString(s.before, -1))
		switch strings.Count(s.before, "\r\n") {
		case 0:
			require.NotContains(t, s.Text, "\r")
		case strings.Count(s.before, "\n"):
			require.Equal(t, strings.Count(s.Text, "\n"), strings.Count(s.Text, "\r\n"))
		}
	})
}

func TestEveryJobRunsExactlyAsBefore(t *testing.T) {
	t.Parallel()
	eachSample(t, func(t *rapid.T, s sample) {
		before, after := simulate(t, s.before), simulate(t, s.Text)
		route := routingJob(before, after)
		if route != "" {
			require.NotContains(t, after[route].fields, "if")
			require.Equal(t, true, after[route].fields["continue-on-error"])
		}
		for key := range before {
			others := slices.DeleteFunc(after.ancestors(key), func(ancestor string) bool { return ancestor == route })
			require.ElementsMatch(t, before.ancestors(key), others, "what %s waits for", key)
		}

		before.eachMoment(func(key string, at moment) {
			want := before.behavior(key, at)
			for _, result := range []string{"success", "failure", "cancelled", "skipped"} {
				at.results[route] = result
				if got := after.behavior(key, at); got != want {
					t.Fatalf("%s: %q became %q at %+v", key, want, got, at)
				}
			}
		})
	})
}

func TestAJobTakesTheChoiceForItsLabelOrElseItsLabel(t *testing.T) {
	t.Parallel()
	legs := []map[string]any{{"os": "macos-latest", "system": "macos"}, {"os": "ubuntu-latest", "system": "ubuntu"}}
	eachSample(t, func(t *rapid.T, s sample) {
		before, after := simulate(t, s.before), simulate(t, s.Text)
		route := routingJob(before, after)
		for _, job := range s.Jobs {
			key := strings.ToLower(job.Key)
			was, is := before[key].fields["runs-on"], after[key].fields["runs-on"]
			if job.Reason != "" {
				require.Equal(t, was, is)
				continue
			}

			for _, leg := range legs {
				run := scope{"matrix": leg, "github": map[string]any{"event_name": "push"}}
				label := compileValue(asText(asList(was)[0]))(run)
				require.Equal(t, label, compileValue(asText(is))(run), "with no answer")

				run["needs"] = map[string]any{route: map[string]any{"outputs": map[string]any{"runners": moveAll(t, after[route], run)}}}
				require.Equal(t, fmt.Sprint("in place of ", label), compileValue(asText(is))(run))
			}
		}
	})
}

// moveAll returns the output of a routing job that moves every job.
func moveAll(t *rapid.T, route *simulatedJob, run scope) string {
	input := property(property(asList(route.fields["steps"])[0], "with"), "jobs")
	var runners map[string]string
	require.NoError(t, yaml.Unmarshal([]byte(asText(compileValue(asText(input))(run))), &runners))
	for key, label := range runners {
		runners[key] = "in place of " + label
	}
	output, err := json.Marshal(runners)
	require.NoError(t, err)
	return string(output)
}

func TestTheResultPassesActionlint(t *testing.T) {
	actionlint := os.Getenv(actionlintVariable)
	if actionlint == "" {
		t.Skipf("%s is not set", actionlintVariable)
	}
	t.Parallel()

	folder := t.TempDir()
	arguments := []string{"-shellcheck=", "-pyflakes="}
	add := func(name, text string) {
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		arguments = append(arguments, path)
	}
	eachSample(t, func(_ *rapid.T, s sample) {
		add(fmt.Sprintf("%d-before.yml", len(arguments)), s.before)
		add(fmt.Sprintf("%d-after.yml", len(arguments)), s.Text)
	})
	add("example.yml", converted(t, readFixture(t, "original.yml")).Text)

	output, err := exec.CommandContext(t.Context(), actionlint, arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
