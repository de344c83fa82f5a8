package pricing

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Kind is what an Import replaces.
type Kind string

// The kinds of Import.
const (
	KindSandbox   Kind = "sandbox"
	KindRunners   Kind = "runners"
	KindImages    Kind = "images"
	KindBenchmark Kind = "benchmark"
)

// Import is one entry that an operator has imported. It overrides the embedded book.
type Import struct {
	Kind  Kind
	Name  string
	Entry string // JSON
	// HoldsUntil is a date. An embedded entry with a later as_of wins over the import. It is the import's own as_of,
	// or that of the entry it replaced if that is later, so that a new import always takes effect.
	HoldsUntil string
}

// asOf returns the date of the entry that an import would replace, or "" if there is none.
func (b *Book) asOf(kind Kind, name string) (date string) {
	switch kind {
	case KindSandbox:
		return b.Sandbox(name).AsOf
	case KindBenchmark:
		return b.Sandbox(name).BenchmarkAsOf
	case KindRunners:
		return b.Runners(name).AsOf
	default: // images have no date of their own
		for _, provider := range b.RunnerProviders {
			date = max(date, provider.AsOf)
		}
		return date
	}
}

func (b *Book) newImport(kind Kind, name, date string, entry any) Import {
	text, _ := json.Marshal(entry) // checked entries hold only finite numbers and text
	return Import{Kind: kind, Name: name, Entry: string(text), HoldsUntil: max(date, b.asOf(kind, name))}
}

// importsOf returns the imports that override b with file's entries.
func (b *Book) importsOf(file *Book) (imports []Import) {
	for _, p := range file.SandboxProviders {
		// The entry's start times replace those of an earlier benchmark import too.
		imports = append(imports,
			b.newImport(KindSandbox, p.Name, p.AsOf, p),
			b.newImport(KindBenchmark, p.Name, p.BenchmarkAsOf, p.Benchmark),
		)
	}
	for _, p := range file.RunnerProviders {
		imports = append(imports, b.newImport(KindRunners, p.Name, p.AsOf, p))
	}
	if len(file.CurrentImages) > 0 {
		imports = append(imports, b.newImport(KindImages, "", file.asOf(KindImages, ""), file.CurrentImages))
	}
	return imports
}

// With returns b with the imports applied, except those for which b has a newer entry.
func (b *Book) With(imports []Import) (*Book, error) {
	result := *b
	// Benchmarks go last, since they amend entries.
	for _, kind := range []Kind{KindSandbox, KindRunners, KindImages, KindBenchmark} {
		for _, i := range imports {
			if i.Kind != kind || b.asOf(kind, i.Name) > i.HoldsUntil {
				continue
			}
			if err := result.apply(i, b); err != nil {
				return nil, fmt.Errorf("read the imported %s entry %q: %w", i.Kind, i.Name, err)
			}
		}
	}
	return &result, nil
}

func (b *Book) apply(i Import, embedded *Book) (err error) {
	entry := []byte(i.Entry)
	switch i.Kind {
	case KindSandbox:
		var provider SandboxProvider
		err = json.Unmarshal(entry, &provider)
		// The entry's benchmark is a separate import, because a release can outdate it separately.
		provider.Benchmark = embedded.Sandbox(i.Name).Benchmark
		b.SandboxProviders = replace(b.SandboxProviders, provider.Inheriting(embedded.Sandbox(i.Name)))
	case KindRunners:
		var provider RunnerProvider
		err = json.Unmarshal(entry, &provider)
		b.RunnerProviders = replace(b.RunnerProviders, provider.Inheriting(embedded.Runners(i.Name)))
	case KindImages:
		b.CurrentImages = nil
		err = json.Unmarshal(entry, &b.CurrentImages)
	case KindBenchmark:
		if at := indexOf(b.SandboxProviders, i.Name); at >= 0 {
			b.SandboxProviders = slices.Clone(b.SandboxProviders)
			b.SandboxProviders[at].Benchmark = Benchmark{}
			err = json.Unmarshal(entry, &b.SandboxProviders[at].Benchmark)
		}
	}
	return err
}
