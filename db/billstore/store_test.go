package billstore_test

import (
	"errors"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/billstore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
)

// manyLines fill more than one batch.
const manyLines = 5000

type fixture struct {
	*testing.T
	db      *db.DB
	service *bills.Service
	owner   account.Caller
	now     time.Time
}

func each(t *testing.T, test func(*fixture)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		f := &fixture{T: t, db: database, owner: dbtest.Owner(t, database), now: time.Now()}
		f.service = bills.NewService(billstore.New(database), func() time.Time { return f.now })
		test(f)
	})
}

func charge(provider string, day int, dollars pricing.Money) bills.Line {
	amount := dollars * pricing.Dollar
	return bills.Line{Kind: bills.Totals, Provider: provider, Day: time.Date(2026, 11, day, 0, 0, 0, 0, time.UTC), Gross: amount, Billed: amount}
}

func (f *fixture) try(lines ...bills.Line) (bills.Import, error) {
	return f.service.Import(f.Context(), f.owner, "bill.csv", func(yield func(bills.Line, error) bool) {
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	})
}

func (f *fixture) add(lines ...bills.Line) bills.Import {
	bill, err := f.try(lines...)
	require.NoError(f, err)
	return bill
}

// dollars returns November's bills by provider.
func (f *fixture) dollars() map[string]int {
	sums := map[string]int{}
	require.NoError(f, f.service.EachLine(f.Context(), f.owner, "2026-11", func(line bills.Line) error {
		sums[line.Provider] += int(line.Billed / pricing.Dollar)
		return nil
	}))
	return sums
}

func (f *fixture) count(table string) int {
	count, err := db.Get[int](f.Context(), f.db, "count rows", `SELECT COUNT(*) FROM `+table)
	require.NoError(f, err)
	return count
}

// manyThen yields distinct lines of a dollar each, and calls end when some of them are staged.
func manyThen(end func() error) iter.Seq2[bills.Line, error] {
	return func(yield func(bills.Line, error) bool) {
		for i := range manyLines {
			line := charge("modal", 1, 1)
			line.Item = fmt.Sprint(i)
			if !yield(line, nil) {
				return
			}
		}
		if err := end(); err != nil {
			yield(bills.Line{}, err)
		}
	}
}

func TestACreditStaysApartFromTheChargesOfItsDay(t *testing.T) {
	each(t, func(f *fixture) {
		bill := f.add(charge("e2b", 1, 300), charge("e2b", 1, -25), charge("e2b", 1, 10))
		require.Equal(f, 310*pricing.Dollar, bill.Gross)
		require.Equal(f, 285*pricing.Dollar, bill.Billed)

		var lines []bills.Line
		require.NoError(f, f.service.EachLine(f.Context(), f.owner, "2026-11", func(line bills.Line) error {
			lines = append(lines, line)
			return nil
		}))
		require.ElementsMatch(f, []bills.Line{charge("e2b", 1, 310), charge("e2b", 1, -25)}, lines)
	})
}

func TestALineComesBackAsItWent(t *testing.T) {
	each(t, func(f *fixture) {
		line := bills.Line{
			Kind: bills.GitHubUsage, Provider: "github", Product: "ci", Day: time.Date(2026, 11, 30, 0, 0, 0, 0, time.UTC), Item: "actions_linux",
			Repository: "acme/api", WorkflowPath: "ci.yml", Minutes: 2.5, PricePerMinute: 6, Gross: 15, Billed: 14, BilledUnknown: true,
		}
		f.add(line, charge("modal", 31, 1))

		var lines []bills.Line
		require.NoError(f, f.service.EachLine(f.Context(), f.owner, "2026-11", func(line bills.Line) error {
			lines = append(lines, line)
			return nil
		}))
		require.Equal(f, []bills.Line{line}, lines)
		months, err := f.service.Months(f.Context(), f.owner)
		require.NoError(f, err)
		require.Equal(f, []billing.Month{"2026-12", "2026-11"}, months)
	})
}

func TestAnImportReplacesTheSameProviderAndDays(t *testing.T) {
	each(t, func(f *fixture) {
		f.add(charge("vercel", 1, 1), charge("vercel", 2, 2), charge("e2b", 2, 4))
		second := f.add(charge("Vercel  SANDBOX", 2, 8), charge("vercel", 3, 16))
		require.Equal(f, bills.Replaced{Rows: 1, Billed: 2 * pricing.Dollar}, second.Replaced)
		require.Equal(f, map[string]int{"vercel": 25, "e2b": 4}, f.dollars())

		list, err := f.service.List(f.Context(), f.owner)
		require.NoError(f, err)
		require.True(f, list[1].PartlyReplaced)
		require.Equal(f, 5*pricing.Dollar, list[1].Billed)

		_, err = f.service.ImportTotal(f.Context(), f.owner, "Vercel", "2026-11", 100*pricing.Dollar)
		require.NoError(f, err)
		require.Equal(f, map[string]int{"vercel": 100, "e2b": 4}, f.dollars())

		last := f.add(charge("vercel", 9, 7))
		require.True(f, last.Replaced.MonthTotal)
		require.Equal(f, map[string]int{"vercel": 7, "e2b": 4}, f.dollars())

		require.NoError(f, f.service.Remove(f.Context(), f.owner, last.ID))
		require.Equal(f, map[string]int{"e2b": 4}, f.dollars())
		require.Equal(f, 1, f.count("bill_chunks"))
		require.Equal(f, 1, f.count("bill_imports"))
	})
}

func TestAFailedImportLeavesNothing(t *testing.T) {
	each(t, func(f *fixture) {
		f.add(charge("modal", 1, 3))
		dropped := errors.New("dropped")
		_, err := f.service.Import(f.Context(), f.owner, "", manyThen(func() error {
			require.Equal(f, 2, f.count("bill_chunks"))
			require.Equal(f, map[string]int{"modal": 3}, f.dollars(), "a kill at this point must change nothing")
			return dropped
		}))
		require.ErrorIs(f, err, dropped)
		require.Equal(f, map[string]int{"modal": 3}, f.dollars())
		require.Equal(f, 1, f.count("bill_chunks"))
	})
}

func TestOfTwoImportsAtOnceTheLaterToFinishWins(t *testing.T) {
	each(t, func(f *fixture) {
		_, err := f.service.Import(f.Context(), f.owner, "", manyThen(func() error {
			_, err := f.try(charge("modal", 1, 3))
			return err
		}))
		require.NoError(f, err)
		require.Equal(f, map[string]int{"modal": manyLines}, f.dollars())
	})
}

func TestAStalledImportIsSweptAndCannotFinish(t *testing.T) {
	each(t, func(f *fixture) {
		_, err := f.service.Import(f.Context(), f.owner, "", manyThen(func() error {
			f.now = f.now.Add(2 * time.Hour)
			f.add(charge("e2b", 1, 3))
			require.Equal(f, 1, f.count("bill_chunks"))
			return nil
		}))
		require.ErrorIs(f, err, bills.ErrAbandoned)
		require.Equal(f, map[string]int{"e2b": 3}, f.dollars())
	})
}

func TestSumsThatCouldOverflowAreRefused(t *testing.T) {
	each(t, func(f *fixture) {
		const large = 600_000_000
		_, err := f.try(charge("modal", 1, large), charge("modal", 1, -large))
		require.Equal(f, domain.CodeInvalid, domain.CodeOf(err))

		f.add(charge("modal", 1, large))
		f.add(charge("modal", 1, large))
		_, err = f.try(charge("e2b", 1, large))
		require.Equal(f, domain.CodeInvalid, domain.CodeOf(err))
		require.Equal(f, map[string]int{"modal": large}, f.dollars())
	})
}
