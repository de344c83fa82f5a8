package convert_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert"
)

var options = rollout.Options{APIURL: "https://autopilot.example.com", Action: "acme/autopilot/clients/action@v1", RunsOn: "ubuntu-slim"}

func readFixture(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func converted(t *testing.T, text string, changes ...func(*rollout.Options)) rollout.Conversion {
	t.Helper()
	options := options
	for _, change := range changes {
		change(&options)
	}
	conversion, err := convert.Convert(text, options)
	require.NoError(t, err)
	return conversion
}

func keyless(o *rollout.Options)        { o.Keyless = true }
func includeDeploys(o *rollout.Options) { o.IncludeDeploys = true }

// withJobs returns a workflow that has a job for each line.
func withJobs(lines ...string) string {
	return "on: push\njobs:\n  " + strings.Join(lines, "\n  ") + "\n"
}

func reasonsOf(conversion rollout.Conversion) map[string]string {
	reasons := map[string]string{}
	for _, job := range conversion.Jobs {
		reasons[job.Key] = job.Reason
	}
	return reasons
}

// routeOf returns the routing job's fields, and the action's inputs.
func routeOf(t *testing.T, conversion rollout.Conversion) (fields map[string]any, inputs map[string]any) {
	t.Helper()
	route := simulate(t, conversion.Text)["route"]
	require.NotNil(t, route, "%v", reasonsOf(conversion))
	inputs, _ = property(asList(route.fields["steps"])[0], "with").(map[string]any)
	return route.fields, inputs
}

func TestConvertsAWorkflow(t *testing.T) {
	conversion := converted(t, readFixture(t, "original.yml"))

	assert.Equal(t, readFixture(t, "converted.yml"), conversion.Text)
	assert.Equal(t, 5, conversion.Routed())
	assert.Empty(t, conversion.Notes)
	assert.Equal(t, rollout.Job{Key: "ship", Line: 73, Reason: "it seems to deploy or publish (it has an environment)", Guarded: true}, conversion.Jobs[6])
}

func TestLeavesAloneWhatItCannotRouteSafely(t *testing.T) {
	for name, test := range map[string]struct {
		jobs   []string
		reason string
	}{
		"a list":               {[]string{"a: {runs-on: [self-hosted, gpu]}"}, "a list of labels"},
		"a group":              {[]string{"a: {runs-on: {group: big}}"}, "a runner group"},
		"any own runner":       {[]string{"a: {runs-on: self-hosted}"}, "no particular machine"},
		"a label with options": {[]string{"a: {runs-on: 'depot-ubuntu-24.04,dagger=1'}"}, "has options"},
		"no runner":            {[]string{"a: {steps: []}"}, "no runs-on"},
		"an image build":       {[]string{"a: {runs-on: big, snapshot: base}"}, "builds an image"},
		"a caller":             {[]string{"a: {uses: ./.github/workflows/b.yml}"}, "passing it the secret AUTOPILOT_API_KEY"},
		"another job's output": {[]string{"b: {uses: x}", "a: {needs: b, runs-on: '${{ needs.b.outputs.os }}'}"}, "comes from another job"},
		"its own key":          {[]string{"a: {runs-on: 'for-${{ github.job }}'}"}, "the routing job cannot"},
		"a computed matrix":    {[]string{"a: {runs-on: '${{ matrix.os }}', strategy: {matrix: '${{ fromJSON(vars.M) }}'}}"}, "cannot be worked out"},
		"all of its needs":     {[]string{"a: {runs-on: x, steps: [{if: \"contains(needs.*.result, 'failure')\"}]}"}, "reads all of its needs"},
		"a computed need":      {[]string{"a: {runs-on: x, env: {R: '${{ NEEDS[matrix.job].result }}'}}"}, "reads all of its needs"},
		"a shared job":         {[]string{"a: &job {runs-on: x}", "b: *job"}, "shared with another job"},
		"a merge":              {[]string{"b: &job {runs-on: x}", "a: {<<: *job}"}, "shared with another job"},
		"text around an if":    {[]string{"a:", "  runs-on: x", "  if: ${{ false }} && ${{ true }}"}, "always true"},
		"a break after an if":  {[]string{"a:", "  runs-on: x", "  if: |", "    ${{ false }}"}, "always true"},
		"a tag for an if":      {[]string{"a:", "  runs-on: x", "  if: ! startsWith(github.ref, 'x')"}, "inside ${{ }}"},
		"a descendant that sees its needs": {
			[]string{"a: {runs-on: x}", "b: {uses: x, needs: a}", "c: {uses: x, needs: b, if: failure(), with: {all: '${{ toJSON(needs) }}'}}"},
			"c waits for it, and could not be kept running as it does now: it would have to need a",
		},
		"a routing job by hand": {
			[]string{"pick: {runs-on: x, steps: [{uses: acme/autopilot/clients/action@main}]}", "a: {runs-on: x}"}, "added by hand",
		},
	} {
		t.Run(name, func(t *testing.T) {
			conversion := converted(t, withJobs(test.jobs...))
			assert.Contains(t, reasonsOf(conversion)["a"], test.reason)
			assert.Equal(t, withJobs(test.jobs...), conversion.Text)
		})
	}
}

func TestLeavesDeploysAloneUnlessAsked(t *testing.T) {
	for job, deploys := range map[string]bool{
		"environment: {name: production}":                                                true,
		"name: Publish to npm":                                                           true,
		"name: Create release":                                                           true,
		"permissions: {packages: write}":                                                 true,
		"steps: [{uses: pypa/gh-action-pypi-publish@v1}]":                                true,
		"steps: [{uses: docker/build-push-action@v6, with: {push: true}}]":               true,
		`steps: [{run: "make\nnpm  publish --access public"}]`:                           true,
		`steps: [{run: "terraform \\\n apply"}]`:                                         true,
		"steps: [{run: ./scripts/deploy.sh production}]":                                 true,
		"steps: [{run: ./target/release/server --check}]":                                false,
		"name: npm-release":                                                              true,
		"name: deployProd":                                                               true,
		"name: Build and release":                                                        true,
		"steps: [{run: pnpm -r publish}]":                                                true,
		"steps: [{run: ./gradlew clean publishToSonatype}]":                              true,
		"steps: [{run: docker image push x}]":                                            true,
		"steps: [{run: gh release create v1}]":                                           true,
		"steps: [{run: kubectl create x --dry-run=client | kubectl -n prod apply -f -}]": true,
		`steps: [{run: "npm publish ${{ inputs.dry && '--dry-run' || '' }}"}]`:           true,
		"steps: [{uses: someone/publish-unit-test-result-action@v2}]":                    false,
		"steps: [{run: npm test && git push}]":                                           false,
		"name: Test (release)":                                                           false,
		"name: Redeployable images":                                                      false,
		"permissions: {packages: read, id-token: write}":                                 false,
		"steps: [{uses: docker/build-push-action@v6, with: {push: false}}]":              false,
		"steps: [{uses: goreleaser/goreleaser-action, with: {args: check}}]":             false,
		"steps: [{run: cargo publish --dry-run}]":                                        false,
		"steps: [{run: cargo build --release}]":                                          false,
	} {
		t.Run(job, func(t *testing.T) {
			text := withJobs("a: {runs-on: ubuntu-latest, " + job + "}")
			assert.Equal(t, deploys, converted(t, text).Routed() == 0)

			_, inputs := routeOf(t, converted(t, text, includeDeploys))
			assert.Equal(t, deploys, inputs["release"] == true, "a release is never rescued")
		})
	}

	for on, deploys := range map[string]bool{
		"[release, workflow_dispatch]":           true,
		"{push: {tags: [v*]}}":                   true,
		"{push: {tags: [v*], branches: [main]}}": false,
		"workflow_dispatch":                      false,
	} {
		assert.Equal(t, deploys, converted(t, "on: "+on+"\njobs: {a: {runs-on: x}}").Routed() == 0, on)
	}
}

func TestGivesEachLabelOfAMatrixAKey(t *testing.T) {
	for name, test := range map[string]struct{ job, jobs, names string }{
		"only labels": {
			job:  "strategy: {matrix: {os: [linux, mac]}}",
			jobs: "a (linux): linux\na (mac): mac\n",
		},
		"labels that start alike": {
			job:   "strategy: {matrix: {go: [1.26], os: [linux, linux-arm]}}",
			jobs:  "a (linux): linux\na (linux-arm): linux-arm\n",
			names: "a (linux): a (*, linux)\na (linux-arm): a (*, linux-arm)\n",
		},
		"a computed list, and exclusions": {
			job:   "name: Test, strategy: {matrix: {os: [linux, mac], go: '${{ fromJSON(vars.GO) }}', exclude: [{os: mac}]}}",
			jobs:  "a (linux): linux\n",
			names: "a (linux): Test (linux, *)\n",
		},
		"labels that include adds": {
			job:   "name: 'For ${{ matrix.target }}', strategy: {matrix: {target: [x86, arm], include: [{os: linux}, {target: arm, os: mac}]}}",
			jobs:  "a (linux): linux\na (mac): mac\n",
			names: "a (linux): For x86\na (mac): For arm\n",
		},
		"names that do not tell the labels apart": {
			job:  "name: 'Node ${{ matrix.node }}', strategy: {matrix: {os: [linux, mac], node: [22, 24]}}",
			jobs: "a (linux): linux\na (mac): mac\n",
		},
		"a list among the labels": {
			job:  "strategy: {matrix: {os: [linux, [self-hosted, gpu], LINUX]}}",
			jobs: "a (linux): linux\n", names: "a (linux): a (*)\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, inputs := routeOf(t, converted(t, withJobs("a: {runs-on: '${{ matrix.os }}', "+test.job+"}")))
			assert.Equal(t, test.jobs, inputs["jobs"])
			assert.Equal(t, test.names, asText(inputs["names"]))
		})
	}
}

func TestLeavesOutANameThatAlsoFitsAnUnroutedJob(t *testing.T) {
	_, inputs := routeOf(t, converted(t, withJobs(
		"a: {runs-on: x, name: 'Test ${{ matrix.node }}'}", "b: {runs-on: x, name: Lint}", "c: {runs-on: [own, gpu], name: Test docs}",
	)))
	assert.Equal(t, "b: Lint\n", inputs["names"])
}

func TestChoosesAnUnusedKeyForTheRoutingJob(t *testing.T) {
	for want, jobs := range map[string][]string{
		"autopilot-route":   {"Route: {runs-on: x}"},
		"autopilot-route-2": {"a: {runs-on: x, name: Route, env: {R: '${{ needs.autopilot-route.result }}'}}"},
	} {
		text := withJobs(jobs...)
		assert.Equal(t, want, routingJob(simulate(t, text), simulate(t, converted(t, text).Text)))
	}
}

func TestCredentials(t *testing.T) {
	const reusable = "on: {workflow_call: {secrets: {TOKEN: {required: true}}}}\njobs: {a: {runs-on: x}}"
	secretsOf := func(text string) any {
		var file map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &file))
		return property(property(file["on"], "workflow_call"), "secrets")
	}

	route, inputs := routeOf(t, converted(t, withJobs("a: {runs-on: x}")))
	assert.Equal(t, "${{ secrets.AUTOPILOT_API_KEY }}", inputs["api-key"])
	assert.NotContains(t, route, "permissions")

	route, inputs = routeOf(t, converted(t, withJobs("a: {runs-on: x}"), keyless))
	assert.NotContains(t, inputs, "api-key")
	assert.Equal(t, map[string]any{"id-token": "write"}, route["permissions"])

	conversion := converted(t, reusable, keyless)
	assert.NotContains(t, conversion.Text, "permissions")
	assert.NotContains(t, conversion.Text, "AUTOPILOT_API_KEY")
	assert.Contains(t, conversion.Notes[0], "inherits id-token: write")

	conversion = converted(t, reusable)
	assert.Equal(t, false, property(property(secretsOf(conversion.Text), "AUTOPILOT_API_KEY"), "required"))
	assert.Contains(t, conversion.Notes[0], "its caller passes AUTOPILOT_API_KEY")
}

func TestAWorkflowWhoseJobsCanAllBeSkipped(t *testing.T) {
	const jobs = "jobs: {a: {runs-on: x, if: inputs.run}, b: {runs-on: x, needs: a}}"

	conversion := converted(t, "on: workflow_dispatch\n"+jobs)
	assert.Equal(t, 2, conversion.Routed())
	assert.Contains(t, conversion.Notes[0], "will now pay for the routing job")

	conversion = converted(t, "on: workflow_call\n"+jobs)
	assert.Contains(t, reasonsOf(conversion)["a"], "its caller would see a success")
	assert.Zero(t, conversion.Routed())
	assert.Equal(t, 2, converted(t, "on: workflow_call\n"+strings.Replace(jobs, "needs: a", "needs: a, if: always()", 1)).Routed())
}

func TestNamesTheLineOfAMistake(t *testing.T) {
	for text, want := range map[string]string{
		"on: push\njobs:\n\ta: {}\n":                                                "line 3: found character that cannot start any token",
		"on: push\njobs:\n  a:\n    runs-on: x\n    runs-on: y\n":                   `line 5: "runs-on" is already given at line 4`,
		"on: push\r\njobs:\r\n  a:\r\n    runs-on: *linux\r\n":                      "line 4: unknown anchor 'linux' referenced",
		"on: push\njobs:\n  a:\n    runs-on: x\n    name: caf\xe9":                  "line 5: this is not UTF-8 text; save the file as UTF-8",
		"\xff\xfeo\x00n\x00":                                                        "line 1: this is not UTF-8 text; save the file as UTF-8",
		withJobs("a:", "  runs-on: x", "b:", "  runs-on: x", " c:", "  runs-on: x"): "line 7: did not find expected key",
		withJobs("a:", "  runs-on: x", "  needs: [b", "  steps: []"):                "line 5: did not find expected ',' or ']'",
		withJobs("a:", "  runs-on: {{ inputs.os }}"):                                "line 4: a key must be text; if this is an expression, it starts with ${{",
		withJobs("a: &a", "  steps: [*a]"):                                          "line 4: aliases here expand too far, or without end",
		"on: push\njobs: [a]\n":                                                     "line 2: jobs must hold each job under its key",
		withJobs("a: {runs-on: x}", "b:"):                                           "line 4: the job b has no runs-on or uses",
		withJobs("a: {runs-on: x}", "A: {runs-on: x}"):                              "line 4: there is already a job called A",
		withJobs("a: {runs-on: x}", "b: {runs-on: x, needs: [z]}"):                  `line 4: b needs "z", which is not a job of this workflow`,
		withJobs("a: {needs: b}", "b: {needs: a}"):                                  "line 3: a needs itself, directly or through other jobs",
		withJobs("a: {runs-on: x}") + strings.Repeat("#\n", 1<<19):                  "line 1: the file is over the limit of 1 MiB",
	} {
		_, err := convert.Convert(text, options)
		assert.EqualError(t, err, want)
	}

	for _, text := range []string{"", "# nothing\n", "version: 2\nupdates: []\n"} {
		_, err := convert.Convert(text, options)
		assert.ErrorIs(t, err, convert.ErrNotWorkflow)
	}
}

// FuzzConvert checks that no text makes the converter panic, and that whatever it changes comes back.
func FuzzConvert(f *testing.F) {
	original, err := os.ReadFile("testdata/original.yml")
	require.NoError(f, err)
	f.Add(string(original))
	f.Add("on: {workflow_call: {secrets: }}\r\njobs: {a: {runs-on: &x 'y', needs: , if: !!str z}, b: {needs: [a], runs-on: *x}}")

	f.Fuzz(func(t *testing.T, text string) {
		conversion, err := convert.Convert(text, options)
		if err == nil && !strings.Contains(text, "# autopilot:") {
			undone, err := convert.Undo(conversion.Text)
			require.NoError(t, err)
			require.Equal(t, text, undone.Text)
		}
	})
}

func TestNotesThatGitHubsRunnersMayBeMissing(t *testing.T) {
	own := withJobs("a: {runs-on: acme-ubuntu-big}")
	assert.Contains(t, converted(t, own).Notes[0], "every job will wait")
	assert.Empty(t, converted(t, own, func(o *rollout.Options) { o.RunsOn = "acme-small" }).Notes)
}

func TestFindsTheLabelsOfAnExpressionOverAMatrix(t *testing.T) {
	for code, want := range map[string]string{
		"vars.RUNNER || matrix.os":                            "a (linux): linux\na (mac): mac\n",
		"github.repository == 'acme/api' && matrix.os || 'x'": "a (linux): linux\na (x): x\na (mac): mac\n",
		"(matrix.os == 'linux' && 'big') || matrix.os":        "a (big): big\na (mac): mac\n",
	} {
		_, inputs := routeOf(t, converted(t, withJobs("a:", "  runs-on: ${{ "+code+" }}", "  strategy: {matrix: {os: [linux, mac]}}")))
		assert.Equal(t, want, inputs["jobs"], code)
	}
}

func TestLeavesOutTheEntryOfAnEmptyLabel(t *testing.T) {
	_, inputs := routeOf(t, converted(t, withJobs("a: {runs-on: x}", "b: {runs-on: '${{ inputs.runner }}'}")))
	jobs := compileValue(asText(inputs["jobs"]))
	assert.Equal(t, "a: x\n\n", jobs(scope{}))
	assert.Equal(t, "a: x\nb: \"big\\nc: y\"\n", jobs(scope{"inputs": map[string]any{"runner": "big\nc: y"}}))
}

func TestADeployStillWaitsForACheckThatIsAddedLater(t *testing.T) {
	text := converted(t, withJobs(
		"lint: {runs-on: x}", "report: {runs-on: x, needs: [lint], if: always()}", "deploy: {runs-on: x, needs: report}", "scan: {uses: x}",
	)).Text
	w := simulate(t, replaced(t, text, "needs: [lint, route]", "needs: [lint, scan, route]"))

	results := map[string]string{"route": "success", "lint": "success", "scan": "failure", "report": "success"}
	assert.Equal(t, "skipped", w.behavior("deploy", moment{results: results}))
}
