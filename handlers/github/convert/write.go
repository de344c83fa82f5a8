package convert

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"autopilot/handlers/github/convert/yamltext"
)

// write returns the converted text.
func (p *plan) write() (string, error) {
	r, err := newRewrite(p)
	if err != nil {
		return "", errUnsafe
	}
	draft, err := p.applied(r.edits)
	if err != nil {
		return "", errUnsafe
	}
	comments, err := r.markersFor(draft)
	if err != nil {
		return "", errUnsafe
	}
	jobs, _ := draft.Find("/jobs")
	converted, err := draft.applied([]yamltext.Edit{draft.InsertComments(jobs, comments)})
	if err != nil || len(converted.Text) > MaxBytes || !r.isCarriedOutIn(converted) {
		return "", errUnsafe
	}

	if restored, err := undoWholly(converted, readMarkers(converted.Text)); err != nil || restored.Text != p.Text {
		return "", errUnsafe
	}
	return converted.Text, nil
}

func (w *workflow) applied(edits []yamltext.Edit) (*workflow, error) {
	document, err := w.Apply(edits)
	if err != nil {
		return nil, err
	}
	return workflowOf(document)
}

// markersFor undoes a draft that has no markers, and records each entry that does not come back as it was.
func (r *rewrite) markersFor(draft *workflow) ([]string, error) {
	restored, err := undo(draft, markers{route: r.route})
	if err != nil {
		return nil, err
	}

	byOffset := map[int]string{}
	for _, e := range r.changed {
		span := r.EntrySpan(e)
		if back, found := restored.Find(e.Path); !found || restored.Slice(restored.EntrySpan(back)) != r.Slice(span) {
			converted, _ := draft.Find(e.Path)
			byOffset[span.Start] = fmt.Sprintf(entryMarker, strconv.Quote(r.Slice(span)), checksumOf(draft.Document, converted))
		}
	}

	comments := []string{fmt.Sprintf(jobMarker, r.route, routingJobChecksum(draft.job(r.route)))}
	for _, offset := range slices.Sorted(maps.Keys(byOffset)) {
		comments = append(comments, byOffset[offset])
	}
	return comments, nil
}

// isCarriedOutIn reports whether a workflow reads as the original does, but for the planned changes.
func (r *rewrite) isCarriedOutIn(converted *workflow) bool {
	want := map[string][]string{}
	got := map[string][]string{}
	r.collectValues(r.Root, "", want)
	r.collectValues(converted.Root, "", got)
	maps.Copy(want, r.expected)
	return maps.EqualFunc(want, got, slices.Equal)
}

// collectValues notes the scalars of a document by their paths, apart from the routing job and its secret.
func (r *rewrite) collectValues(node *yaml.Node, path string, values map[string][]string) {
	node = yamltext.Resolve(node)
	switch {
	case path == "/jobs/"+r.route, path == secretsPath+"/"+secretName:
	case r.expected[path] != nil, yamltext.Text(node) != "":
		values[path] = scalarsIn(node)
	case node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			r.collectValues(item, path+"/"+strconv.Itoa(i), values)
		}
	default:
		for key, value := range yamltext.Pairs(node) {
			r.collectValues(value, path+"/"+key.Value, values)
		}
	}
}
