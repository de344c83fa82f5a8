package convert_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/handlers/github/convert"
)

func undone(t *testing.T, text string) string {
	t.Helper()
	conversion, err := convert.Undo(text)
	require.NoError(t, err)
	return conversion.Text
}

func replaced(t *testing.T, text, before, after string) string {
	t.Helper()
	require.Contains(t, text, before)
	return strings.Replace(text, before, after, 1)
}

// People's repositories hold files like converted.yml. If conversion comes to write something else, add a fixture and keep this one.
func TestUndoesAStoredConversion(t *testing.T) {
	assert.Equal(t, readFixture(t, "original.yml"), undone(t, readFixture(t, "converted.yml")))
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	for name, edit := range map[string]struct{ before, after string }{
		"a step":      {"make lint", "make lint fmt"},
		"a condition": {"|| github.ref == 'refs/heads/main'", "|| github.ref == 'refs/heads/next'"},
		"a fallback":  {"BIG_RUNNER || 'ubuntu-24.04' }}", "BIG_RUNNER || 'ubuntu-26.04' }}"},
		"a need":      {"      - changes # cheap\n", "      - integration\n      - changes # cheap\n"},
		"a new job":   {"  train:\n", "  docs:\n    runs-on: ubuntu-slim\n\n  train:\n"},
	} {
		t.Run(name, func(t *testing.T) {
			edited := replaced(t, readFixture(t, "converted.yml"), edit.before, edit.after)
			assert.Equal(t, replaced(t, readFixture(t, "original.yml"), edit.before, edit.after), undone(t, edited))
		})
	}
}

func TestUndoAfterGitHasChangedTheLineEnds(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n")
	assert.Equal(t, crlf.Replace(readFixture(t, "original.yml")), undone(t, crlf.Replace(readFixture(t, "converted.yml"))))
}

func TestUndoWritesOutAliasesWhoseAnchorWasEdited(t *testing.T) {
	text := undone(t, replaced(t, readFixture(t, "converted.yml"), ".changes || 'ubuntu-24.04'", ".changes || 'ubuntu-26.04'"))

	jobs := simulate(t, text)
	assert.Equal(t, "ubuntu-26.04", jobs["changes"].fields["runs-on"])
	assert.Equal(t, "ubuntu-24.04", jobs["lint"].fields["runs-on"])
	assert.NotContains(t, text, "route")
}

func TestUndoesACopiedJob(t *testing.T) {
	const job = "  a:\n    runs-on: ubuntu-latest\n"
	text := converted(t, "jobs:\n"+job).Text
	_, routed, _ := strings.Cut(text, "\n  a:")

	assert.Equal(t, "jobs:\n"+job+strings.Replace(job, "a:", "b:", 1), undone(t, text+"  b:"+routed))
}

func TestUndoRefusesToLeaveAUseOfTheRoutingJob(t *testing.T) {
	_, err := convert.Undo(replaced(t, readFixture(t, "converted.yml"), "make lint", "echo ${{ needs.route.outputs.runners }}"))
	assert.ErrorContains(t, err, "lint reads needs.route in a way that this command did not write")
}

func TestUndoLeavesARoutingJobThatWasAddedByHand(t *testing.T) {
	text := withJobs("route: {runs-on: x, steps: [{uses: acme/autopilot/clients/action@main}]}")
	conversion, err := convert.Undo(text)
	require.NoError(t, err)
	assert.Equal(t, text, conversion.Text)
	assert.Contains(t, conversion.Notes[0], "by hand")
}

func TestConvertingAgainRoutesNewJobsAndFollowsChangedLabels(t *testing.T) {
	text := replaced(t, readFixture(t, "converted.yml"), "action@v1", "action@v2") + "\n  docs:\n    runs-on: ubuntu-latest\n"
	text = replaced(t, text, "os: windows-2025", "os: windows-2028")

	_, inputs := routeOf(t, converted(t, text))
	assert.Contains(t, inputs["jobs"], "docs: ubuntu-latest\n")
	assert.Contains(t, inputs["jobs"], "test (windows-2028): windows-2028\n")
	assert.NotContains(t, inputs["jobs"], "windows-2025")
}

func TestConvertingAgainKeepsARoutingJobThatWasEdited(t *testing.T) {
	text := replaced(t, readFixture(t, "converted.yml"), "          jobs: |", "          policy: cheapest\n          jobs: |")
	text += "\n  docs:\n    runs-on: ubuntu-latest\n"

	conversion := converted(t, text)
	assert.Equal(t, text, conversion.Text)
	assert.Equal(t, 5, conversion.Routed())
	assert.Contains(t, reasonsOf(conversion)["docs"], "edited by hand")
	assert.NotContains(t, undone(t, text), "policy")
}

func TestConvertingAgainKeepsPermissionsAndAPin(t *testing.T) {
	for before, after := range map[string]string{
		"    continue-on-error: true\n": "    continue-on-error: true\n    permissions: {}\n",
		"action@v1":                     "action@" + strings.Repeat("0f", 20) + " # v1",
	} {
		text := replaced(t, readFixture(t, "converted.yml"), before, after)
		assert.Equal(t, text, converted(t, text).Text)
	}
}

func TestUndoKeepsAnAddedNeedThatIsNowReliedOn(t *testing.T) {
	text := converted(t, withJobs("a: {runs-on: x}", "b: {runs-on: x, needs: a, if: always()}", "c: {runs-on: x, needs: b, name: C}")).Text
	assert.Equal(t, []string{"b"}, simulate(t, undone(t, text))["c"].needs)

	for before, after := range map[string]string{"name: C": "name: '${{ needs.a.outputs.name }}'", "needs: [route, a]": "needs: route"} {
		assert.Equal(t, []string{"b", "a"}, simulate(t, undone(t, replaced(t, text, before, after)))["c"].needs, after)
	}
}

func TestUndoOfARoutingJobThatWasRenamed(t *testing.T) {
	original := withJobs("a:", "  runs-on: x")
	marker, jobs, _ := strings.Cut(converted(t, original).Text, "\njobs:")
	jobs = "\njobs:" + strings.ReplaceAll(jobs, "route", "pick")

	_, err := convert.Undo(marker + jobs)
	assert.ErrorContains(t, err, "put its new key in the # autopilot: comment")
	assert.Equal(t, original, undone(t, replaced(t, marker, "job route", "job pick")+jobs))
}

func TestUndoKeepsACommentBelowTheRoutingJobInAList(t *testing.T) {
	original := withJobs("a: {runs-on: x}", "b:", "  runs-on: x", "  needs:", "    # why", "    - a")
	text := replaced(t, converted(t, original).Text, "      # why\n      - a\n      - route\n", "      - route\n      # why\n      - a\n")
	assert.Equal(t, original, undone(t, text))
}
