package convert

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/handlers/github/convert/yamltext"
)

// undo returns a converted workflow without its routing job and its markers.
func undo(w *workflow, m markers) (*workflow, error) {
	restored, err := w.applied(w.undoEdits(m))
	if err == nil && w.forgetNeedsInUse(restored, m) {
		restored, err = w.applied(w.undoEdits(m))
	}
	if err != nil && len(m.originals) > 0 {
		// An alias cannot come back once the entry that had its anchor has been edited.
		m.originals = nil
		restored, err = w.applied(w.undoEdits(m))
	}
	if err != nil {
		return nil, errUnsafe
	}
	return restored, nil
}

// forgetNeedsInUse drops the marker of each job whose added needs someone has come to rely on, so that it keeps them. It reports
// whether there was any.
func (w *workflow) forgetNeedsInUse(restored *workflow, m markers) (found bool) {
	for _, after := range restored.jobs {
		j := w.job(after.key)
		isInUse := slices.ContainsFunc(j.needs, func(need *job) bool {
			needed := restored.job(need.key)
			return needed != nil && !slices.Contains(after.needs, needed) && (!slices.Contains(after.ancestors, needed) || reads(after.node, "needs", need.key))
		})
		if e, isWrittenOut := w.Find(j.path() + "/needs"); isInUse && isWrittenOut {
			delete(m.originals, checksumOf(w.Document, e))
			found = true
		}
	}
	return found
}

func (w *workflow) undoEdits(m markers) (edits []yamltext.Edit) {
	for _, line := range m.lines {
		edits = append(edits, yamltext.Edit{Span: line})
	}
	if route, found := w.Find("/jobs/" + m.route); found {
		edits = append(edits, w.Remove(route, 1))
	}

	conditions := newUnguarder(m.route)
	runsOn := routedRunsOn(m.route)
	for _, e := range w.Entries {
		if len(m.originals) > 0 {
			if original, found := m.originals[checksumOf(w.Document, e)]; found {
				edits = append(edits, yamltext.Edit{Span: w.EntrySpan(e), Text: original})
				continue
			}
		}

		text := yamltext.Text(e.Value)
		switch field := jobField(e, m.route); {
		case e.Path == secretsPath+"/"+secretName && w.Slice(w.EntrySpan(e)) == secretDeclaration:
			edits = append(edits, w.Remove(e, 0))
		case field == "needs":
			edits = append(edits, w.withoutNeed(e, m.route)...)
		case field == "if" && conditions.isAlone(text):
			edits = append(edits, w.Remove(e, 0))
		case field == "if" && conditions.remove(text) != text:
			edits = append(edits, w.EditScalar(e, conditions.remove))
		case field == "runs-on" && runsOn.MatchString(text):
			edits = append(edits, w.EditScalar(e, func(text string) string { return unrouted(text, runsOn) }))
		}
	}
	return edits
}

// jobField returns the key of an entry that is directly in a job other than the routing job, or else "".
func jobField(e yamltext.Entry, route string) string {
	if parts := strings.Split(e.Path, "/"); len(parts) == 4 && parts[1] == "jobs" && parts[2] != route {
		return parts[3]
	}
	return ""
}

func (w *workflow) withoutNeed(e yamltext.Entry, route string) []yamltext.Edit {
	items := yamltext.Items(e.Value)
	i := slices.IndexFunc(items, func(item *yaml.Node) bool { return strings.EqualFold(yamltext.Text(item), route) })
	switch {
	case i < 0:
		return nil
	case len(items) == 1:
		return []yamltext.Edit{w.Remove(e, 0)}
	case e.Value.Kind == yaml.AliasNode:
		return nil // the anchor's entry is changed
	case len(items) == 2 && i == 0 && e.Value.Style == yaml.FlowStyle:
		return []yamltext.Edit{w.SetValue(e, w.Slice(w.SpanOf(items[1])))}
	default:
		return []yamltext.Edit{w.RemoveItem(e.Value, i)}
	}
}
