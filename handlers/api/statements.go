package api

import (
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/handlers/auth"
)

// Statements serves the closing of months.
type Statements struct {
	Service *statements.Service
}

// Register adds the routes.
func (h Statements) Register(tenant *echo.Group) {
	tenant.POST("/statements", h.close, auth.Admin)
	tenant.POST("/statements/preview", h.preview, auth.Scope(account.ScopeRead))
	tenant.GET("/statements", h.list)
	tenant.GET("/statements/export.csv", h.exportAll)
	tenant.GET("/statements/:number", h.one)
	tenant.GET("/statements/:number/export.csv", h.exportOne)
}

type amountsJSON struct {
	Usage       pricing.Money `json:"usage_usd"`
	Adjustments pricing.Money `json:"adjustments_usd"`
	Markup      pricing.Money `json:"markup_usd"`
	Total       pricing.Money `json:"total_usd"`
}

type seriesMonthJSON struct {
	Month   billing.Month `json:"month"`
	Product spend.Product `json:"product"`
	GroupBy string        `json:"group_by"`
}

func toSeriesMonthJSON(c statements.Closing) seriesMonthJSON {
	return seriesMonthJSON{Month: c.Month, Product: c.Product, GroupBy: c.GroupBy}
}

type statementJSON struct {
	Number int64   `json:"number,omitzero"`
	Value  *string `json:"value"`
	seriesMonthJSON
	amountsJSON
	MarkupPercent float64             `json:"markup_percent"`
	Unpriced      int64               `json:"unpriced"`
	Lines         []statementLineJSON `json:"lines,omitzero"`
	Adjustments   []adjustmentJSON    `json:"adjustments"`
}

type statementLineJSON struct {
	Provider   string        `json:"provider"`
	Size       string        `json:"size"`
	Count      int64         `json:"count"`
	Unpriced   int64         `json:"unpriced"`
	RunSeconds float64       `json:"run_seconds"`
	Cost       pricing.Money `json:"usage_usd"`
}

type adjustmentJSON struct {
	Month         billing.Month `json:"month"`
	Amount        pricing.Money `json:"amount_usd"`
	MarkupPercent float64       `json:"markup_percent"`
	Markup        pricing.Money `json:"markup_usd"`
}

func toStatementJSON(c statements.Closing, s statements.Statement) statementJSON {
	j := statementJSON{
		Number: s.Number, seriesMonthJSON: toSeriesMonthJSON(c), amountsJSON: amountsJSON(s.Amounts()), MarkupPercent: s.Markup.Number(), Unpriced: s.Unpriced,
		Adjustments: domain.Map(s.Adjustments, func(a statements.Adjustment) adjustmentJSON {
			return adjustmentJSON{Month: a.Month, Amount: a.Amount, MarkupPercent: a.Markup.Number(), Markup: a.Markup.Of(a.Amount)}
		}),
	}
	if s.Tagged {
		j.Value = &s.Value
	}
	if s.Number != 0 {
		j.Lines = domain.Map(s.Lines, func(l statements.Line) statementLineJSON {
			return statementLineJSON{Provider: l.Provider, Size: l.Size, Count: l.Count, Unpriced: l.Unpriced, RunSeconds: float64(l.RunMS) / 1000, Cost: l.Cost}
		})
	}
	return j
}

type closingJSON struct {
	seriesMonthJSON
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	amountsJSON
	MarkupPercent float64            `json:"markup_percent"`
	Markups       map[string]float64 `json:"markups"`
	Doubts        []doubtJSON        `json:"doubts"`
	ClosedAt      time.Time          `json:"closed_at,omitzero"`
	ClosedBy      string             `json:"closed_by,omitzero"`
}

type doubtJSON struct {
	Kind  statements.DoubtKind `json:"kind"`
	Count int64                `json:"count,omitzero"`
	Cost  *pricing.Money       `json:"cost_usd"`
	Names []string             `json:"names,omitempty"`
	Since time.Time            `json:"closed_months_since,omitzero"`
}

func toClosingJSON(s statements.Sheet) closingJSON {
	j := closingJSON{
		seriesMonthJSON: toSeriesMonthJSON(s.Closing), From: s.Period.From, To: s.Period.To, amountsJSON: amountsJSON(s.Sum()),
		MarkupPercent: s.Markups.Default.Number(), Markups: map[string]float64{}, ClosedAt: s.ClosedAt.UTC(), ClosedBy: s.ClosedBy,
		Doubts: domain.Map(s.Doubts, func(d statements.Doubt) doubtJSON { return doubtJSON(d) }),
	}
	for value, markup := range s.Markups.ByValue {
		j.Markups[value] = markup.Number()
	}
	return j
}

func sendSheets(c echo.Context, sheets ...statements.Sheet) error {
	all := []statementJSON{}
	for _, sheet := range sheets {
		for _, statement := range sheet.Statements {
			all = append(all, toStatementJSON(sheet.Closing, statement))
		}
	}
	return ok(c, map[string]any{"closings": domain.Map(sheets, toClosingJSON), "statements": all})
}

func (h Statements) close(c echo.Context) error {
	var in statements.Input
	if err := readStrictJSON(c, &in); err != nil {
		return err
	}
	sheet, err := h.Service.Close(c.Request().Context(), auth.Caller(c), in)
	if err != nil {
		return err
	}
	return sendSheets(c, sheet)
}

func (h Statements) preview(c echo.Context) error {
	var in statements.Input
	if err := readStrictJSON(c, &in); err != nil {
		return err
	}
	sheet, err := h.Service.Preview(c.Request().Context(), auth.Caller(c), in)
	if err != nil {
		return err
	}
	return sendSheets(c, sheet)
}

func (h Statements) sheets(c echo.Context, withLines bool) ([]statements.Sheet, error) {
	query := statements.Query{Month: c.QueryParam("month"), Product: c.QueryParam("product"), GroupBy: c.QueryParam("group_by"), WithLines: withLines}
	return h.Service.Sheets(c.Request().Context(), auth.Caller(c), query)
}

func (h Statements) list(c echo.Context) error {
	sheets, err := h.sheets(c, true)
	if err != nil {
		return err
	}
	return sendSheets(c, sheets...)
}

// StatementNumber reads the number in a path. Anything else gives 0, which no statement has.
func StatementNumber(c echo.Context) int64 {
	number, _ := strconv.ParseInt(c.Param("number"), 10, 64)
	return number
}

func (h Statements) one(c echo.Context) error {
	statement, closing, err := h.Service.Statement(c.Request().Context(), auth.Caller(c), StatementNumber(c))
	if err != nil {
		return err
	}
	return ok(c, toStatementJSON(closing, statement))
}
