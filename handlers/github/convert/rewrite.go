package convert

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/handlers/github/convert/yamltext"
)

// rewrite collects the edits that carry out a plan.
type rewrite struct {
	*plan
	edits []yamltext.Edit
	// changed is the entries of the original that the edits change.
	changed []yamltext.Entry
	// expected is what each changed or added entry of a job must then read as, by its path.
	expected map[string][]string
}

func newRewrite(p *plan) (*rewrite, error) {
	r := &rewrite{plan: p, expected: map[string][]string{}}
	routingJob, err := p.addRoutingJob()
	if err != nil {
		return nil, err
	}
	r.edits = append(r.edits, routingJob)
	if edit, isNeeded := p.declareSecret(); isNeeded {
		secrets, _ := p.Find(secretsPath)
		r.change(secrets, edit)
	}

	for _, j := range p.jobs {
		switch {
		case p.needsRoutingJob(j):
			r.addNeeds(j, append(keysOf(j.missingNeeds()), p.route))
			r.guard(j, directGuards(j, p.route))
		case p.isGuarded(j):
			r.guard(j, indirectGuards)
		}
		if p.isRouted(j) {
			r.routeRunsOn(j)
		}
	}
	r.mendAnchors()
	return r, nil
}

func keysOf(jobs []*job) []string {
	return domain.Map(jobs, func(j *job) string { return j.key })
}

func (r *rewrite) change(e yamltext.Entry, edits ...yamltext.Edit) {
	r.edits = append(r.edits, edits...)
	r.changed = append(r.changed, e)
}

// add gives a job a new entry, above its runs-on or its uses.
func (r *rewrite) add(j *job, key, value string) {
	below := r.firstEntryUnder(j.path())
	for _, usual := range []string{"uses", "runs-on"} {
		if e, found := r.Find(j.path() + "/" + usual); found {
			below = e
		}
	}
	r.edits = append(r.edits, r.InsertBefore(below, key+": "+yamltext.Scalar(value, below.InFlow)))
}

func (r *rewrite) addNeeds(j *job, added []string) {
	path := j.path() + "/needs"
	all := append(domain.Map(yamltext.Items(j.get("needs")), func(item *yaml.Node) string { return yamltext.Text(item) }), added...)
	e, found := r.Find(path)

	switch {
	case !found:
		r.add(j, "needs", r.route)
	case len(j.needs) == 0:
		r.change(e, r.SetValue(e, r.route))
	case e.Value.Kind == yaml.SequenceNode && e.Value.Anchor == "":
		r.change(e, domain.Map(added, func(key string) yamltext.Edit { return r.Append(e.Value, key) })...)
	default:
		// With the routing job first, undo can tell that the other was not in a list.
		if len(all) == 2 && added[0] == r.route && j.get("needs").Kind == yaml.ScalarNode {
			slices.Reverse(all)
		}
		r.change(e, r.SetValue(e, "["+strings.Join(all, ", ")+"]"))
	}
	r.expected[path] = all
}

func (r *rewrite) guard(j *job, g guards) {
	if !j.condition.dependsOnAncestors() {
		return
	}
	path := j.path() + "/if"
	e, found := r.Find(path)
	r.expected[path] = []string{g.alone()}

	switch {
	case !found:
		r.add(j, "if", g.alone())
	case !j.condition.isSet:
		r.change(e, r.SetValue(e, yamltext.Scalar(g.alone(), e.InFlow)))
	default:
		r.change(e, r.EditScalar(e, g.apply))
		r.expected[path] = []string{g.apply(j.text("if"))}
	}
}

func (r *rewrite) routeRunsOn(j *job) {
	e, _ := r.Find(j.path() + "/runs-on")
	routed := func(label string) string { return r.runners[j].routed(label, r.route) }
	label := r.runners[j].label
	if j.text("runs-on") == label {
		r.change(e, r.EditScalar(e, routed))
	} else {
		r.change(e, r.SetValue(e, yamltext.Scalar(routed(label), e.InFlow)))
	}
	r.expected[e.Path] = []string{routed(label)}
}

// mendAnchors keeps the document valid where an edit replaces an anchor or an alias. An alias that has lost its anchor is written
// out, and an anchor that has lost all of its aliases is dropped, since linters refuse one.
func (r *rewrite) mendAnchors() {
	edits := slices.Clone(r.edits)
	isReplaced := func(node *yaml.Node) bool {
		start := r.SpanOf(node).Start
		return slices.ContainsFunc(edits, func(edit yamltext.Edit) bool { return edit.Start <= start && start < edit.End })
	}

	for anchored, aliases := range r.aliases {
		left := slices.DeleteFunc(slices.Clone(aliases), isReplaced)
		switch {
		case isReplaced(anchored):
			for _, alias := range left {
				span := r.SpanOf(alias)
				r.change(r.Enclosing(span), yamltext.Edit{Span: span, Text: yamltext.Flow(alias, true)})
			}
		case len(left) == 0:
			edit := r.DropAnchor(anchored)
			r.change(r.Enclosing(edit.Span), edit)
		}
	}
}
