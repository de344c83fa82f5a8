package statements

import (
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/billing"
	"autopilot/domain/ci/connection"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Store keeps closed months.
type Store interface {
	// Closings returns all of an organization's, oldest month first.
	Closings(ctx context.Context, orgID string) ([]Closing, error)
	// Statements returns those of a closing in order, with their Lines if asked.
	Statements(ctx context.Context, orgID string, c Closing, withLines bool) ([]Statement, error)
	Statement(ctx context.Context, orgID string, c Closing, number int64) (Statement, error)

	// Stage writes the statements of a closing that does not exist yet, in short transactions that hold up no other write.
	Stage(ctx context.Context, orgID, closingID string, statements []Statement) error
	// DiscardStaged deletes those of each closing that does not exist and whose id is from first to last.
	DiscardStaged(ctx context.Context, orgID, first, last string) error
	// Update runs change in a transaction that excludes the organization's other closings.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Tx closes a month.
type Tx interface {
	Closings(ctx context.Context) ([]Closing, error)
	Horizon(ctx context.Context, product spend.Product) (domain.Horizon, error)
	AddClosing(ctx context.Context, c Closing) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// Service closes months, and reads their statements.
type Service struct {
	Store     Store
	Spend     *spend.View
	Sandboxes *sandbox.Service
	GitHub    *connection.Service
	Now       domain.Clock
}

// Closings returns every closed month of every series, oldest first.
func (s *Service) Closings(ctx context.Context, caller account.Caller) ([]Closing, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.Store.Closings(ctx, caller.Org.ID)
}

// Query selects a month's closings. An empty Product or GroupBy selects any.
type Query struct {
	Month, Product, GroupBy string
	WithLines               bool
}

// Sheets returns the statements of the closings that a query selects.
func (s *Service) Sheets(ctx context.Context, caller account.Caller, query Query) (sheets []Sheet, err error) {
	closings, err := s.Closings(ctx, caller)
	if err != nil {
		return nil, err
	}
	var problems domain.FieldErrors
	month := billing.ParseMonth("month", query.Month, &problems)
	series := ParseSeries(query.Product, query.GroupBy, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}

	return s.sheetsOf(ctx, caller.Org.ID, slices.DeleteFunc(closings, func(c Closing) bool {
		return c.Month != month || strings.TrimSpace(query.Product) != "" && c.Product != series.Product || series.GroupBy != "" && c.GroupBy != series.GroupBy
	}), query.WithLines)
}

func (s *Service) sheetsOf(ctx context.Context, orgID string, closings []Closing, withLines bool) (sheets []Sheet, err error) {
	for _, closing := range closings {
		statements, err := s.Store.Statements(ctx, orgID, closing, withLines)
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, Sheet{Closing: closing, Statements: statements})
	}
	return sheets, nil
}

// Statement returns the one that has a number, and its closing.
func (s *Service) Statement(ctx context.Context, caller account.Caller, number int64) (Statement, Closing, error) {
	closings, err := s.Closings(ctx, caller)
	if err != nil {
		return Statement{}, Closing{}, err
	}
	i := slices.IndexFunc(closings, func(c Closing) bool { return number >= c.FirstNumber && number < c.FirstNumber+c.Count })
	if i < 0 {
		return Statement{}, Closing{}, domain.Errorf(domain.CodeNotFound, "No statement has that number.")
	}
	statement, err := s.Store.Statement(ctx, caller.Org.ID, closings[i], number)
	return statement, closings[i], err
}
