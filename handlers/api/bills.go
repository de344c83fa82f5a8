package api

import (
	"io"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
	"autopilot/handlers/billfile"
)

// BillsPath follows TenantPath.
const BillsPath = "/bills"

// Bills imports providers' bills.
type Bills struct {
	Service *bills.Service
}

// Register adds the routes.
func (h Bills) Register(tenant *echo.Group) {
	tenant.GET(BillsPath, h.list)
	tenant.POST(BillsPath, h.add, auth.Admin)
	tenant.DELETE(BillsPath+"/:id", h.remove, auth.Admin)
}

type billJSON struct {
	ID             string         `json:"id"`
	Name           string         `json:"name"`
	Kind           bills.Kind     `json:"kind"`
	ImportedAt     time.Time      `json:"imported_at"`
	Providers      []string       `json:"providers"`
	Month          billing.Month  `json:"month"`
	FirstDay       string         `json:"first_day"`
	LastDay        string         `json:"last_day"`
	Rows           int64          `json:"rows"`
	Gross          pricing.Money  `json:"gross_usd"`
	Billed         *pricing.Money `json:"billed_usd"`
	PartlyReplaced bool           `json:"partly_replaced"`
	Replaced       *replacedJSON  `json:"replaced,omitzero"`
}

type replacedJSON struct {
	Rows       int64         `json:"rows"`
	Billed     pricing.Money `json:"billed_usd"`
	MonthTotal bool          `json:"month_total"`
}

func toBillJSON(bill bills.Import) billJSON {
	out := billJSON{
		ID: bill.ID, Name: bill.Name, Kind: bill.Kind, ImportedAt: bill.ImportedAt.UTC().Truncate(time.Millisecond), Providers: bill.Providers,
		Month: bill.Month, FirstDay: bill.FirstDay.Format(time.DateOnly), LastDay: bill.LastDay.Format(time.DateOnly),
		Rows: bill.Rows, Gross: bill.Gross, PartlyReplaced: bill.PartlyReplaced,
	}
	if !bill.BilledUnknown {
		out.Billed = &bill.Billed
	}
	if bill.Replaced.Rows > 0 {
		out.Replaced = new(replacedJSON(bill.Replaced))
	}
	return out
}

func (h Bills) list(c echo.Context) error {
	imports, err := h.Service.List(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string][]billJSON{"bills": neverNull(domain.Map(imports, toBillJSON))})
}

func (h Bills) add(c echo.Context) error {
	request := c.Request()
	bill, err := h.Service.Import(request.Context(), auth.Caller(c), c.QueryParam("name"), billfile.Read(request.Body))
	if domain.CodeOf(err) == domain.CodeInvalid {
		// A client that is still sending would see a broken connection in place of the reason.
		if _, err := io.Copy(io.Discard, request.Body); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return ok(c, toBillJSON(bill))
}

func (h Bills) remove(c echo.Context) error {
	if err := h.Service.Remove(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return ok(c, map[string]bool{"deleted": true})
}
