package budget

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// parse is Input.Parse, with what only the organization's data can settle about the provider and the tag.
func (s *Service) parse(ctx context.Context, caller account.Caller, input Input) (Budget, error) {
	b, err := input.Parse()
	if err != nil {
		return b, err
	}
	b.Provider = ResolveProvider(s.prices.Book(ctx), b.Provider)

	// Spaces around a tag are usually a slip, but a client may really send them, and then the trimmed tag is another one.
	typed := sandbox.Tag{Key: input.TagKey, Value: string(input.TagValue)}
	if b.TagValue == "" || typed == b.Scope("").Tag {
		return b, nil
	}
	err = s.spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		now := r.Now.In(caller.Org.Zone)
		recent := domain.Period{From: domain.MonthOffset(now, -1), To: domain.MonthOffset(now, 1)}
		totals, err := r.Sandboxes(recent, sandbox.Filter{Tag: typed}).Totals(ctx)
		if len(totals) > 0 {
			b.TagKey = typed.Key
			b.TagValue = typed.Value
		}
		return err
	})
	return b, err
}

// ResolveProvider returns the provider of a normalized name, which may be the one that the pages show.
// One that is not listed may be the organization's own.
func ResolveProvider(book *pricing.Book, name string) string {
	for _, p := range book.RunnerProviders {
		if name != "" && domain.Normalize(p.DisplayName) == name {
			return p.Name
		}
	}
	provider, _ := sandbox.Prices{Book: book}.Resolve(name)
	return provider
}
