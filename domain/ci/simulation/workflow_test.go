package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// The shapes of a workflow.
const (
	keyAsName        shape = "a job shown under its key"
	restyledName     shape = "a name in other case and punctuation"
	declaredName     shape = "an unrelated name that is given in names"
	undeclaredName   shape = "an unrelated name that is not given in names"
	expressionName   shape = "a name with an expression"
	longName         shape = "a name that is cut at 100 characters"
	longMatrixSuffix shape = "a matrix suffix that is cut at 100 characters"
	unevenMatrix     shape = "an uneven matrix"
	keyAsCaller      shape = "a key that calls a reusable workflow"
	keyAsCallee      shape = "a key inside a reusable workflow"
	nestedReusable   shape = "nested reusable workflows"
	calledTwice      shape = "a reusable workflow that is called twice"
	twoKeysInName    shape = "a name that holds two keys"
	namedRoutingJob  shape = "a routing job with a display name"
	unroutedJob      shape = "a job that is not routed"
	oneSharedRunner  shape = "a request without jobs"
)

// sharedKey stands for the request's own default, which every routed job follows when the request lists no jobs.
const sharedKey = "(default)"

// Some keys begin or end with another, which must not make them match it.
var keyNames = []string{"test", "test-e2e", "build-binary-freebsd", "build", "unit_test", "lint-go"}

// workflow is a workflow file, with what only the simulator knows about it.
type workflow struct {
	routingJobName string
	keys           []*key
	jobs           []*job
	shapes         []shape
}

// key is an entry in the routing request.
type key struct {
	name         string
	defaultLabel string
	declaredName string // its entry in names, if it has one
	anonymous    bool   // neither its name nor names says which jobs it stands for
	// weaklyNamed marks a key whose job shares its name with another key, or is skipped under the name of its caller.
	weaklyNamed bool
}

// mayGoUnnamed reports whether a run can lack a job that is named for this key alone.
func (k *key) mayGoUnnamed() bool {
	return k.anonymous || k.weaklyNamed
}

// job is a job of the workflow file, or of a reusable workflow that it calls.
type job struct {
	key         *key   // nil if it is not routed
	alsoNamed   *key   // another key that its display name holds
	label       string // written in the file, if it is not routed
	skippedName string // GitHub expands no matrix, expression or reusable workflow for a skipped job
	failFast    bool
	legs        []leg
}

// leg is what GitHub puts on one runner. A job without a matrix has one.
type leg struct {
	name    string
	row     string // its row in by_job
	runTime time.Duration
}

// possibleKeys returns the keys that the job could belong to, for someone who sees only the request and the deliveries.
func (w *workflow) possibleKeys(j *job) []*key {
	switch {
	case j.key == nil:
		return nil
	case j.alsoNamed != nil:
		return []*key{j.key, j.alsoNamed}
	case j.key.anonymous:
		return slices.DeleteFunc(slices.Clone(w.keys), func(k *key) bool { return !k.mayGoUnnamed() })
	default:
		return []*key{j.key}
	}
}

// hasAmbiguousDefault reports whether the job could belong to keys with different defaults.
func (w *workflow) hasAmbiguousDefault(j *job) bool {
	return slices.ContainsFunc(w.possibleKeys(j), func(k *key) bool { return k.defaultLabel != j.key.defaultLabel })
}

// routingInputs returns the part of the routing request that the workflow file sets.
func (w *workflow) routingInputs() object {
	inputs := object{"default": w.keys[0].defaultLabel}
	if w.keys[0].name == sharedKey {
		return inputs
	}

	jobs := object{}
	names := object{}
	for _, k := range w.keys {
		jobs[k.name] = k.defaultLabel
		if k.declaredName != "" {
			names[k.name] = k.declaredName
		}
	}
	inputs["jobs"] = jobs
	if len(names) > 0 {
		inputs["names"] = names
	}
	return inputs
}

// workflowOptions says what kind of workflow to generate.
type workflowOptions struct {
	defaults []string
	// ambiguous adds jobs that could belong to keys with different defaults. Otherwise such keys always share a default.
	ambiguous bool
}

// workflowBuilder draws a workflow piece by piece.
type workflowBuilder struct {
	workflow
	t *rapid.T
}

func drawWorkflow(t *rapid.T, options workflowOptions) *workflow {
	b := &workflowBuilder{t: t}
	b.routingJobName = "route"
	if rapid.Bool().Draw(t, "the routing job has a name") {
		b.routingJobName = "Pick runners"
		b.note(namedRoutingJob)
	}

	namings := []func(*key){
		b.addPlainJob, b.addRestyledJob, b.addUnrelatedJob, b.addExpressionJob, b.addLongNamedJob, b.addLongMatrix,
		b.addCaller, b.addNestedCaller, b.addCallee,
	}
	namings = rapid.Permutation(namings).Draw(t, "namings")
	names := rapid.Permutation(keyNames).Draw(t, "key names")
	for i := range rapid.SampledFrom([]int{3, 2, 4, 1}).Draw(t, "keys") {
		namings[i](b.addKey(names[i], rapid.SampledFrom(options.defaults).Draw(t, "default")))
	}

	// Two more keys that cannot be told apart, and whose different defaults lead to the same runner.
	if options.ambiguous || oneIn(t, 3, "confusable keys") {
		b.addConfusableJobs(b.addKey("api", options.defaults[0]), b.addKey("web", options.defaults[1]))
	}
	if !options.ambiguous {
		b.shareAmbiguousDefaults()
		if oneIn(t, 6, "one runner for all") {
			b.shareOneRunner()
		}
	}
	if rapid.Bool().Draw(t, "an unrouted job") {
		b.addUnroutedJob()
	}
	return &b.workflow
}

func (b *workflowBuilder) note(s shape) {
	b.shapes = append(b.shapes, s)
}

func (b *workflowBuilder) addKey(name, defaultLabel string) *key {
	k := &key{name: name, defaultLabel: defaultLabel}
	b.keys = append(b.keys, k)
	return k
}

// addJob adds a job that is shown as the given path of callers and callee, and that has a leg for each matrix suffix. The
// suffix goes on the part of the path at matrixAt.
func (b *workflowBuilder) addJob(k *key, path []string, matrixAt int, suffixes []string) *job {
	j := &job{key: k, skippedName: cutName(path[0])}
	for _, suffix := range suffixes {
		parts := slices.Clone(path)
		parts[matrixAt] += suffix
		j.legs = append(j.legs, b.drawLeg(strings.Join(parts, " / "), strings.Join(path, " / ")))
	}
	if len(j.legs) > 1 {
		j.failFast = rapid.Bool().Draw(b.t, "fail-fast")
		if j.legs[0].runTime != j.legs[1].runTime {
			b.note(unevenMatrix)
		}
	}
	b.jobs = append(b.jobs, j)
	return j
}

// addJobOrMatrix adds a job that may have a matrix, on itself or on one of its callers.
func (b *workflowBuilder) addJobOrMatrix(k *key, path ...string) *job {
	if !oneIn(b.t, 3, "matrix") {
		return b.addJob(k, path, 0, []string{""})
	}
	suffixes := []string{" (22)", " (linux/amd64, 3.12)", " (24, (beta))"}
	legs := rapid.IntRange(2, 3).Draw(b.t, "legs")
	return b.addJob(k, path, rapid.IntRange(0, len(path)-1).Draw(b.t, "matrix level"), suffixes[:legs])
}

func (b *workflowBuilder) drawLeg(name, row string) leg {
	seconds := rapid.SampledFrom([]time.Duration{120, 1800, 59, 600, 205, 1130}).Draw(b.t, "run time")
	return leg{name: cutName(name), row: cutName(row), runTime: seconds * time.Second}
}

// cutName shortens a display name as GitHub does.
func cutName(name string) string {
	characters := []rune(name)
	if len(characters) <= 100 {
		return name
	}
	return string(characters[:97]) + "..."
}

func (b *workflowBuilder) addPlainJob(k *key) {
	b.note(keyAsName)
	b.addJobOrMatrix(k, k.name)
}

func (b *workflowBuilder) addRestyledJob(k *key) {
	b.note(restyledName)
	separator := rapid.SampledFrom([]string{" ", " | ", ": ", "."}).Draw(b.t, "separator")
	name := strings.NewReplacer("-", separator, "_", separator).Replace(k.name)
	b.addJobOrMatrix(k, strings.ToUpper(name[:1])+name[1:])
}

// declareOrNot gives the key its entry in names, or leaves it anonymous.
func (b *workflowBuilder) declareOrNot(k *key, name string) {
	if rapid.Bool().Draw(b.t, "anonymous") {
		b.note(undeclaredName)
		k.anonymous = true
		return
	}
	b.note(declaredName)
	k.declaredName = name
}

func (b *workflowBuilder) addUnrelatedJob(k *key) {
	const name = "Static analysis"
	b.declareOrNot(k, name)
	b.addJobOrMatrix(k, name)
}

// addExpressionJob adds a matrix whose name holds its values. GitHub then adds no suffix, so only names can say that the
// legs belong together.
func (b *workflowBuilder) addExpressionJob(k *key) {
	const name = "Suite on ${{ matrix.database }}"
	b.note(expressionName)
	b.declareOrNot(k, name)
	b.jobs = append(b.jobs, &job{
		key:         k,
		skippedName: name,
		legs:        []leg{b.drawLeg("Suite on MySQL", "Suite on MySQL"), b.drawLeg("Suite on Oracle", "Suite on Oracle")},
	})
}

func (b *workflowBuilder) addLongNamedJob(k *key) {
	name := "Vérifier " + strings.Repeat("every supported combination, ", 4) + "twice"
	b.note(longName)
	b.declareOrNot(k, name)
	b.addJob(k, []string{name}, 0, []string{""})
}

// addLongMatrix adds three legs whose names lose their closing parenthesis. The last two are cut to the same name.
func (b *workflowBuilder) addLongMatrix(k *key) {
	flags := strings.Repeat("--with-feature ", 7)
	b.note(longMatrixSuffix)
	b.addJob(k, []string{k.name}, 0, []string{
		fmt.Sprintf(" (debug, %s)", flags),
		fmt.Sprintf(" (release, %s, gcc)", flags),
		fmt.Sprintf(" (release, %s, clang)", flags),
	})
}

func (b *workflowBuilder) addCaller(k *key) {
	b.note(keyAsCaller)
	b.addJobOrMatrix(k, k.name, "run")
	if rapid.Bool().Draw(b.t, "a second caller") {
		b.note(calledTwice)
		b.addJobOrMatrix(b.addKey("nightly", k.defaultLabel), "nightly", "run")
	}
}

func (b *workflowBuilder) addNestedCaller(k *key) {
	b.note(nestedReusable)
	b.addJob(k, []string{k.name, "prepare"}, 0, []string{""})
	b.addJobOrMatrix(k, k.name, "checks", "run")
}

func (b *workflowBuilder) addCallee(k *key) {
	b.note(keyAsCallee)
	k.weaklyNamed = true
	b.addJobOrMatrix(k, "backend", k.name)
	if rapid.Bool().Draw(b.t, "a second caller") {
		b.note(calledTwice)
		b.addJobOrMatrix(k, "frontend", k.name)
	}
}

func (b *workflowBuilder) addConfusableJobs(first, second *key) {
	if rapid.Bool().Draw(b.t, "swap the defaults") {
		first.defaultLabel, second.defaultLabel = second.defaultLabel, first.defaultLabel
	}

	if rapid.Bool().Draw(b.t, "both keys in one name") {
		b.note(twoKeysInName)
		first.weaklyNamed = true
		b.addJobOrMatrix(first, first.name, second.name).alsoNamed = second
		b.addJobOrMatrix(second, second.name)
		return
	}

	b.note(undeclaredName)
	first.anonymous = true
	second.anonymous = true
	b.addJobOrMatrix(first, "Server tests")
	b.addJobOrMatrix(second, "Browser tests")
}

func (b *workflowBuilder) shareAmbiguousDefaults() {
	for _, j := range b.jobs {
		for _, k := range b.possibleKeys(j) {
			k.defaultLabel = j.key.defaultLabel
		}
	}
}

func (b *workflowBuilder) shareOneRunner() {
	shared := &key{name: sharedKey, defaultLabel: b.keys[0].defaultLabel, anonymous: true}
	b.keys = []*key{shared}
	for _, j := range b.jobs {
		j.key = shared
		j.alsoNamed = nil
	}

	// With no keys in the request, the way that the jobs are named tests nothing.
	b.shapes = []shape{oneSharedRunner}
}

func (b *workflowBuilder) addUnroutedJob() {
	labels := []string{"ubuntu-24.04", "windows-2025"}

	// A job that has a moved runner's label written in cannot be told from the job of a key that nothing names.
	if !slices.ContainsFunc(b.keys, (*key).mayGoUnnamed) {
		labels = append(labels, "ubicloud-standard-2-ubuntu-2404")
	}

	b.note(unroutedJob)
	b.addJobOrMatrix(nil, "Publish docs").label = rapid.SampledFrom(labels).Draw(b.t, "label")
}
