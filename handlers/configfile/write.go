package configfile

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain/config"
)

// The heading names no organization and no time, so that equal settings give equal files.
const heading = "# AutoPilot settings. Check a change with `autopilot config diff`, and make it with `autopilot config apply`.\n"

// plainText is what every YAML reader takes for text without quotes, but for the words that needsQuotes lists.
var plainText = regexp.MustCompile(`^(\pL|\.github/)[\pL\pN_./-]*( [\pL\pN_./()-]+)*$`)

// Write returns the file of an organization's settings. It has every section, so that pruning with it covers them all.
func Write(c config.Config) ([]byte, error) {
	root := mapping(
		text("version"), literal(strconv.Itoa(version)),
		text("sandboxes"), mapping(
			text("settings"), nodeOf(reflect.ValueOf(c.Sandboxes)),
			text("rates"), nodeOf(reflect.ValueOf(c.Rates)),
		),
		text("ci"), mapping(
			text("runners"), nodeOf(reflect.ValueOf(c.Runners)),
			text("providers"), nodeOf(reflect.ValueOf(c.Providers)),
			text("organization"), nodeOf(reflect.ValueOf(c.Organization)),
			text("levels"), nodeOf(reflect.ValueOf(c.Levels)),
		),
		text("budgets"), nodeOf(reflect.ValueOf(c.Budgets)),
	)

	file := bytes.NewBufferString(heading)
	encoder := yaml.NewEncoder(file)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("write the settings: %w", err)
	}
	err := encoder.Close()
	return file.Bytes(), err
}

// nodeOf leaves out the fields that are not set.
func nodeOf(value reflect.Value) *yaml.Node {
	switch value.Kind() {
	case reflect.Pointer:
		return nodeOf(value.Elem())
	case reflect.Struct:
		node := mapping()
		for _, field := range config.FieldsOf(value.Type()) {
			if child := value.FieldByIndex(field.Index); !child.IsZero() {
				node.Content = append(node.Content, literal(field.Name), nodeOf(child))
			}
		}
		return node
	case reflect.Map:
		names := value.MapKeys()
		slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		node := mapping()
		for _, name := range names {
			node.Content = append(node.Content, nodeOf(name), nodeOf(value.MapIndex(name)))
		}
		return node
	case reflect.Slice:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if value.Type() == reflect.TypeFor[[]string]() {
			node.Style = yaml.FlowStyle
		}
		for _, item := range value.Seq2() {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	case reflect.String:
		return text(value.String())
	case reflect.Float64:
		return literal(strconv.FormatFloat(value.Float(), 'f', -1, 64))
	default:
		return literal(fmt.Sprint(value))
	}
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func literal(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}

func text(value string) *yaml.Node {
	node := literal(value)
	if needsQuotes(value) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func needsQuotes(value string) bool {
	word := strings.ToLower(value)
	_, isBoolean := booleans[word]
	return isBoolean || word == "y" || word == "n" || word == "null" || !plainText.MatchString(value)
}
