// Package configfile reads and writes the YAML file of an organization's settings.
package configfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"autopilot/domain"
	"autopilot/domain/config"
)

const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 4 << 20
	// version is that of the format. A later one would mean something else by the same words.
	version = 1
)

// ErrTooLarge is the error for a file of over MaxBytes.
var ErrTooLarge = domain.Errorf(domain.CodeTooLarge, "The file is over the limit of %d MiB. Give its sections a file each.", MaxBytes>>20)

// Read returns a file's document, which lists whatever mistakes left the rest readable. The error is for a file that cannot be
// read at all.
func Read(file []byte) (config.Document, error) {
	if len(file) > MaxBytes {
		return config.Document{}, ErrTooLarge
	}
	root, err := parse(file)
	if err != nil {
		return config.Document{}, err
	}

	r := &reader{}
	doc := r.document(root)
	if r.visited > maxNodes {
		return config.Document{}, mistake(r.exhaustedAt, "aliases here expand too far, or without end")
	}
	if len(r.mistakes) == 0 && reflect.ValueOf(doc).IsZero() {
		return doc, errNoSettings
	}
	doc.Mistakes = r.mistakes
	return doc, nil
}

var errNoSettings = mistake(0, "the file has no settings in it; `autopilot config export` writes one to start from")

func mistake(line int, message string) error {
	return config.Remarks{{Line: line, Message: message}}.Err()
}

// parse returns the root of the file's one document.
func parse(file []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}

	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errNoSettings
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, locate(string(text), err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, mistake(document.Line, "a second document starts here; a file holds one, so delete this ---")
		default:
			root = document.Content[0]
		}
	}
}

func (r *reader) document(root *yaml.Node) (doc config.Document) {
	r.sections(root, "the file", map[string]func(pair){
		"version": r.checkVersion,
		"sandboxes": func(p pair) {
			r.sections(p.value, "sandboxes", map[string]func(pair){
				"settings": func(p pair) { doc.Sandboxes = readSection[config.SandboxSettings](r, p, config.SectionSandboxes) },
				"rates":    func(p pair) { doc.Rates = readList[config.Rate](r, p, config.SectionRates) },
			})
		},
		"ci": func(p pair) {
			r.sections(p.value, "ci", map[string]func(pair){
				"runners":      func(p pair) { doc.Runners = readList[config.Runner](r, p, config.SectionRunners) },
				"providers":    func(p pair) { doc.Providers = readList[config.Provider](r, p, config.SectionProviders) },
				"organization": func(p pair) { doc.Organization = readSection[config.LevelValues](r, p, config.SectionOrganization) },
				"levels":       func(p pair) { doc.Levels = readList[config.Level](r, p, config.SectionLevels) },
			})
		},
		"budgets": func(p pair) { doc.Budgets = readList[config.Budget](r, p, config.SectionBudgets) },
	})
	return doc
}

func (r *reader) checkVersion(p pair) {
	if number, _ := strconv.ParseFloat(p.value.Value, 64); number != version {
		r.fail(p.key, "version: must be %d, the only one that this server reads", version)
	}
}

func readSection[E any](r *reader, p pair, section string) *config.Item[E] {
	item := readItem[E](r, p.value, section)
	item.Line = p.key.Line
	return &item
}

func readList[E any](r *reader, p pair, section string) *config.List[E] {
	list := &config.List[E]{Line: p.key.Line}
	if isNull(p.value) {
		return list
	}
	if p.value.Kind != yaml.SequenceNode {
		r.fail(p.key, "%s: must be a list, with a dash before each item, not %s", section, describe(p.value))
		return nil
	}
	for _, node := range p.value.Content {
		if r.isHopeless() {
			return nil
		}
		if node = r.visit(node); node.Kind == yaml.MappingNode {
			list.Items = append(list.Items, readItem[E](r, node, section))
		} else {
			r.fail(node, "%s: each item must have fields, such as %s: …, but this is %s", section, config.FieldsOf(reflect.TypeFor[E]())[0].Name, describe(node))
		}
	}
	return list
}

func readItem[E any](r *reader, node *yaml.Node, section string) config.Item[E] {
	item := config.Item[E]{Source: config.Source{Line: node.Line, Lines: map[string]int{}}}
	r.lines = item.Lines
	mistakes := len(r.mistakes)
	r.fields(node, section, "", reflect.ValueOf(&item.Entry).Elem())
	item.Flawed = len(r.mistakes) > mistakes
	return item
}
