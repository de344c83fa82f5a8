package pricing

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/background"
	"autopilot/domain/cache"
)

// bookMaxAge is within the 5 s in which a server must see an import.
const bookMaxAge = 3 * time.Second

// Store keeps imports.
type Store interface {
	Imports(ctx context.Context) ([]Import, error)
	// SaveImports adds or replaces imports by kind and name, all or none, and adds changes to every organization's audit log.
	SaveImports(ctx context.Context, imports []Import, changes []audit.Change) error
	// Silence returns for how long the database has hung, or zero.
	Silence() time.Duration
}

// Service gives the list prices in effect, and changes them for the whole installation.
type Service struct {
	store Store
	now   domain.Clock
	book  *cache.Cache[struct{}, *Book]
	built atomic.Pointer[builtBook]
}

// builtBook lets an unchanged book keep its pointer. Callers compare pointers to tell whether to rebuild what they derived from it.
type builtBook struct {
	imports []Import
	book    *Book
}

// NewService returns a Service with the book already loaded, so that it can answer even if the database later fails.
func NewService(ctx context.Context, store Store, workers *background.Group, now domain.Clock) (*Service, error) {
	s := &Service{store: store, now: now}
	s.built.Store(&builtBook{book: Embedded()})
	s.book = cache.New(workers, now, cache.Options{MaxAge: bookMaxAge, Silence: store.Silence}, s.load)
	_, err := s.book.Get(ctx, struct{}{})
	return s, err
}

func (s *Service) load(ctx context.Context, _ struct{}) (*Book, error) {
	imports, err := s.store.Imports(ctx)
	if err != nil {
		return nil, err
	}
	built := s.built.Load()
	if slices.Equal(imports, built.imports) {
		return built.book, nil
	}
	book, err := Embedded().With(imports)
	if err == nil {
		s.built.Store(&builtBook{imports: imports, book: book})
	}
	return book, err
}

// Book returns the prices in effect or, if the database is slow or down, the last ones that it loaded.
func (s *Service) Book(ctx context.Context) *Book {
	book, _ := s.book.Get(ctx, struct{}{}) // a copy has been held since NewService
	return book
}

// CurrentBook is Book for prices that will be stored: it waits, so that an import cannot be missed after a quiet spell.
func (s *Service) CurrentBook(ctx context.Context) *Book {
	book, _ := s.book.Await(ctx, struct{}{}) // as in Book
	return book
}

// Import adds or replaces the providers of a price file, all or none, and returns what the file held.
func (s *Service) Import(ctx context.Context, data []byte) (*Book, error) {
	file, err := ParseBook(data, s.now().UTC())
	if err != nil {
		return nil, err
	}
	return file, s.save(ctx, Embedded().importsOf(file))
}

// ImportBenchmark takes start times and success rates from a ComputeSDK burst result.
func (s *Service) ImportBenchmark(ctx context.Context, data []byte) (BenchmarkOutcome, error) {
	figures, outcome, err := parseBenchmark(data, s.CurrentBook(ctx))
	if err != nil {
		return outcome, err
	}
	var imports []Import
	for name, benchmark := range figures {
		imports = append(imports, Embedded().newImport(KindBenchmark, name, benchmark.BenchmarkAsOf, benchmark))
	}
	return outcome, s.save(ctx, imports)
}

func (s *Service) save(ctx context.Context, imports []Import) error {
	changes, err := auditImports(imports, s.now())
	if err != nil {
		return err
	}
	if err := s.store.SaveImports(ctx, imports, changes); err != nil {
		return err
	}
	s.book.Reload(ctx, struct{}{})
	return nil
}
