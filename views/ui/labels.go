package ui

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"

	"autopilot/domain"
	"autopilot/views/format"
)

// fieldLabels holds the label of each field that has a problem, by its name.
type fieldLabels map[string]string

type labelsKey struct{}

// WithFieldLabels lets the summary of a refused form call each field by its label. The summary stands above the controls,
// which alone know their labels, so the page is rendered twice: first only to collect them.
func WithFieldLabels(page templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		ctx = context.WithValue(ctx, labelsKey{}, fieldLabels{})
		if err := page.Render(ctx, io.Discard); err != nil {
			return err
		}
		return page.Render(ctx, w)
	})
}

// problemOf returns what is wrong with a field, and notes the field's label for the summary.
func (f Form) problemOf(ctx context.Context, field Field) string {
	problem := f.Problems.For(field.Name)
	if labels, ok := ctx.Value(labelsKey{}).(fieldLabels); ok && problem != "" {
		labels[field.Name] = field.Label
	}
	return problem
}

// describeProblem returns a sentence. A label keeps its own first letter, as "vCPUs" must.
func describeProblem(ctx context.Context, p domain.FieldError) string {
	if p.Field == "" {
		return format.Sentence(p.Message)
	}
	labels, _ := ctx.Value(labelsKey{}).(fieldLabels)
	return cmp.Or(labels[p.Field], format.Capital(strings.ReplaceAll(p.Field, "_", " "))) + ": " + strings.TrimSuffix(p.Message, ".") + "."
}
