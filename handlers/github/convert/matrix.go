package convert

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/handlers/github/convert/yamltext"
)

const (
	// anything stands for a value that is known only when the workflow runs.
	anything = "*"
	// maxCombinations ends the expansion of a matrix that is far over GitHub's limit of 256 jobs.
	maxCombinations = 4096
)

var matrixPath = regexp.MustCompile(`(?i)^matrix((?:\.[\w-]+)+)$`)

// leg is one of the jobs that a matrix makes.
type leg struct {
	values map[string]*yaml.Node // by key, in lower case
	// shown is the keys whose values GitHub puts after the job's name.
	shown []string
}

// legsOf expands a matrix as GitHub does, as far as the file spells it out. A list that is an expression counts as one value.
func legsOf(matrix *yaml.Node) []leg {
	legs := combinationsOf(matrix)
	for _, excluded := range yamltext.Items(yamltext.Get(matrix, "exclude")) {
		legs = slices.DeleteFunc(legs, func(l leg) bool { return l.isExcludedBy(excluded) })
	}

	combinations := len(legs)
	for _, included := range yamltext.Items(yamltext.Get(matrix, "include")) {
		extra := legOf(included)
		isAdded := false
		for _, l := range legs[:combinations] {
			if l.agreesWith(extra) {
				maps.Copy(l.values, extra.values)
				isAdded = true
			}
		}
		if !isAdded && len(extra.shown) > 0 {
			legs = append(legs, extra)
		}
	}
	return legs
}

func combinationsOf(matrix *yaml.Node) []leg {
	legs := []leg{{values: map[string]*yaml.Node{}}}
	for key, list := range yamltext.Pairs(matrix) {
		name := strings.ToLower(key.Value)
		if name == "include" || name == "exclude" {
			continue
		}

		var product []leg
		for _, l := range legs {
			for _, value := range yamltext.Items(list) {
				next := leg{values: maps.Clone(l.values), shown: append(slices.Clip(l.shown), name)}
				next.values[name] = value
				product = append(product, next)
			}
			if len(product) > maxCombinations {
				return nil
			}
		}
		legs = product
	}
	return slices.DeleteFunc(legs, func(l leg) bool { return len(l.shown) == 0 })
}

func legOf(mapping *yaml.Node) leg {
	l := leg{values: map[string]*yaml.Node{}}
	for key, value := range yamltext.Pairs(mapping) {
		l.values[strings.ToLower(key.Value)] = value
		l.shown = append(l.shown, strings.ToLower(key.Value))
	}
	return l
}

func (l leg) isExcludedBy(mapping *yaml.Node) bool {
	excluded := legOf(mapping)
	return len(excluded.shown) > 0 && !slices.ContainsFunc(excluded.shown, func(key string) bool { return !isSame(l.values[key], excluded.values[key]) })
}

// agreesWith reports whether other would change none of the values that make the leg.
func (l leg) agreesWith(other leg) bool {
	return !slices.ContainsFunc(l.shown, func(key string) bool { return other.values[key] != nil && !isSame(l.values[key], other.values[key]) })
}

func isSame(a, b *yaml.Node) bool {
	return a != nil && slices.Equal(scalarsIn(a), scalarsIn(b))
}

// scalarsIn flattens a value, as GitHub does for a job's name.
func scalarsIn(node *yaml.Node) (scalars []string) {
	if text := yamltext.Text(node); text != "" {
		return []string{text}
	}
	for _, item := range yamltext.Items(node) {
		scalars = append(scalars, scalarsIn(item)...)
	}
	for _, value := range yamltext.Pairs(node) {
		scalars = append(scalars, scalarsIn(value)...)
	}
	return scalars
}

// possibleValues returns what a text may come to in the leg. It is right for the usual "a && b || c", and a wrong guess for
// other code does no harm, since a leg looks its runner up by the label that it really has.
func (l leg) possibleValues(text string) (values []string) {
	if !isOneExpression(text) {
		return []string{strings.Join(l.parts(text), "")}
	}

	for alternative := range strings.SplitSeq(expressionsIn(text)[0], "||") {
		terms := domain.Map(strings.Split(alternative, "&&"), func(term string) string { return l.valueOf(strings.Trim(term, "()"+whiteSpace)) })
		if slices.Contains(terms, "") {
			continue
		}
		values = append(values, terms[len(terms)-1])
		if !slices.Contains(terms, anything) {
			break
		}
	}
	return slices.Compact(values)
}

// valueOf returns that of a string, a matrix's value or a comparison of them, with "" for false.
func (l leg) valueOf(term string) string {
	if text, isString := unquote(term); isString {
		return text
	}
	if left, right, isComparison := strings.Cut(term, "=="); isComparison {
		switch left, right = l.valueOf(strings.TrimSpace(left)), l.valueOf(strings.TrimSpace(right)); {
		case strings.Contains(left+right, anything):
			return anything
		case strings.EqualFold(left, right):
			return "true"
		default:
			return ""
		}
	}
	match := matrixPath.FindStringSubmatch(indexing.ReplaceAllString(term, ".$1"))
	if match == nil {
		return anything
	}

	keys := strings.Split(strings.ToLower(match[1][1:]), ".")
	node := l.values[keys[0]]
	for _, key := range keys[1:] {
		if strings.Contains(yamltext.Text(node), openExpression) {
			return anything
		}
		node = legOf(node).values[key]
	}
	if node != nil && yamltext.Resolve(node).Kind != yaml.ScalarNode {
		return anything
	}
	return withWildcards(yamltext.Text(node))
}

// parts returns a text with the leg's values in it, as fixed text and values in turn.
func (l leg) parts(text string) (parts []string) {
	expressions := expressionsIn(text)
	for i, literal := range embedded.Split(text, -1) {
		parts = append(parts, literal)
		if i == len(expressions) {
			break
		}
		if values := l.possibleValues(wrap(expressions[i])); len(values) > 1 {
			parts = append(parts, anything)
		} else {
			parts = append(parts, strings.Join(values, ""))
		}
	}
	return parts
}

func withWildcards(text string) string {
	return embedded.ReplaceAllLiteralString(text, anything)
}
