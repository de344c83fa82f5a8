package api

import (
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

const untaggedCell = "(untagged)"

var (
	statementColumns = []string{"number", "month", "product", "key", "value"}
	summaryColumns   = []string{"usage_usd", "adjustments_usd", "markup_usd", "total_usd", "markup_percent", "unpriced", "group_by"}
	// A statement's own file has no row for its total, so that the amounts add up to it.
	statementLineColumns = []string{"type", "for_month", "provider", "size", "count", "run_seconds", "unpriced", "markup_percent", "amount_usd"}
)

// statementCells gives the untagged statement an empty key, which tells it from any tag.
func statementCells(c statements.Closing, s statements.Statement, more ...string) []string {
	key, value := textCell(c.GroupBy), textCell(s.Value)
	if !s.Tagged {
		key, value = "", untaggedCell
	}
	return append([]string{countCell(s.Number), string(c.Month), string(c.Product), key, value}, more...)
}

// exportAll sends a row for each of a month's statements.
func (h Statements) exportAll(c echo.Context) error {
	sheets, err := h.sheets(c, false)
	if err != nil {
		return err
	}
	if len(sheets) == 0 {
		return domain.Errorf(domain.CodeNotFound, "That month has not been closed.")
	}

	file := &csvResponse{c: c, name: monthFileName(sheets[0].Month, "statements", c.QueryParam("group_by")), header: slices.Concat(statementColumns, summaryColumns)}
	for _, sheet := range sheets {
		for _, s := range sheet.Statements {
			a := s.Amounts()
			cells := statementCells(sheet.Closing, s, a.Usage.String(), a.Adjustments.String(), a.Markup.String(), a.Total.String(), s.Markup.String(),
				countCell(s.Unpriced), textCell(sheet.GroupBy))
			if err := file.row(cells...); err != nil {
				return err
			}
		}
	}
	return file.flush()
}

// exportOne sends a statement's lines.
func (h Statements) exportOne(c echo.Context) error {
	s, closing, err := h.Service.Statement(c.Request().Context(), auth.Caller(c), StatementNumber(c))
	if err != nil {
		return err
	}
	subject := s.Value
	if !s.Tagged {
		subject = untaggedCell
	}

	file := &csvResponse{
		c: c, name: monthFileName(closing.Month, "statement "+strconv.FormatInt(s.Number, 10), subject), header: slices.Concat(statementColumns, statementLineColumns),
	}
	for _, cells := range lineCells(closing.Month, s) {
		if err := file.row(statementCells(closing, s, cells...)...); err != nil {
			return err
		}
	}
	return file.flush()
}

func lineCells(month billing.Month, s statements.Statement) (rows [][]string) {
	for _, line := range s.Lines {
		amount := line.Cost.String()
		if line.Unpriced == line.Count && line.Cost == 0 {
			amount = "" // a 0 would say that the runs were free
		}
		rows = append(rows, []string{
			"usage", string(month), textCell(line.Provider), textCell(line.Size),
			countCell(line.Count), numberCell(float64(line.RunMS) / 1000), countCell(line.Unpriced), "", amount,
		})
	}

	add := func(kind string, month billing.Month, percent string, amount pricing.Money) {
		if amount != 0 {
			rows = append(rows, []string{kind, string(month), "", "", "", "", "", percent, amount.String()})
		}
	}
	add("markup", month, s.Markup.String(), s.Markup.Of(s.Usage))
	for _, a := range s.Adjustments {
		add("adjustment", a.Month, "", a.Amount)
		add("markup", a.Month, a.Markup.String(), a.Markup.Of(a.Amount))
	}
	add("rounding", month, "", s.Amounts().Rounding())
	return rows
}

func monthFileName(month billing.Month, subject ...string) string {
	return csvName(month.Period(time.UTC), subject...)
}
