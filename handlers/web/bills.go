package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
	"autopilot/handlers/billfile"
	"autopilot/views/billingtab"
	"autopilot/views/ui"
)

var errNoFile = domain.Invalid(billingtab.BillFileField, "choose a file to import")

// Bills serves that view of Billing.
type Bills struct {
	Site
	Service *bills.Service
	Prices  *pricing.Service
}

// Register adds the routes.
func (h Bills) Register(pages *echo.Group) {
	pages.GET(billingtab.BillsPath, h.show)
	pages.POST(billingtab.BillsPath, h.upload, auth.Admin)
	pages.POST(billingtab.BillTotalPath, withForm(h.addTotal), auth.Admin)
	pages.POST(billingtab.BillRemovePath, withForm(h.remove), auth.Admin)
}

// IsUpload reports whether a request is for the form whose body is streamed. Sending a bill twice leaves the same figures.
func IsUpload(c echo.Context) bool {
	return c.Request().Method == http.MethodPost && c.Path() == billingtab.BillsPath
}

func (h Bills) show(c echo.Context) error {
	return h.showWith(c, ui.Form{}, ui.Form{})
}

func (h Bills) showWith(c echo.Context, upload, total ui.Form) error {
	ctx := c.Request().Context()
	tab, err := h.billingTab(c, billingtab.BillsPath)
	if err != nil {
		return err
	}
	imports, err := h.Service.List(ctx, auth.Caller(c))
	if err != nil {
		return err
	}
	if total.Values == nil {
		total = ui.NewForm("month", string(tab.Month))
	}
	view := billingtab.BillsView{Tab: tab, Imports: imports, Book: h.Prices.Book(ctx), Upload: upload, Total: total}
	return h.page(c, "Bills", billingtab.Bills(view), upload, total)
}

func (h Bills) upload(c echo.Context) error {
	request := c.Request()
	file, err := uploadedFile(request)
	var bill bills.Import
	if err == nil {
		bill, err = h.Service.Import(request.Context(), auth.Caller(c), file.FileName(), billfile.Read(file))
	}

	var form ui.Form
	switch {
	case form.Reject(err):
		// A browser that is still sending would show a broken connection in place of the reason.
		if _, err := io.Copy(io.Discard, request.Body); err != nil {
			return err
		}
		return h.showWith(c, form, ui.Form{})
	case err != nil:
		return err
	default:
		return h.showImported(c, bill)
	}
}

// uploadedFile reads a multipart form only as far as the start of its file.
func uploadedFile(request *http.Request) (*multipart.Part, error) {
	parts, err := request.MultipartReader()
	if err != nil {
		return nil, errNoFile
	}
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case err != nil:
			return nil, errNoFile
		case part.FormName() == billingtab.BillFileField && part.FileName() != "":
			return part, nil
		}
	}
}

func (h Bills) addTotal(c echo.Context, form ui.Form) error {
	provider := bills.ProviderName(form.Get("provider"))
	if provider == "" {
		form.Problems.Add("provider", "must be a provider's name, such as E2B")
	}
	month := billing.ParseMonth("month", form.Get("month"), &form.Problems)
	amount, err := billfile.ParseAmount(form.Get("amount_usd"))
	if err != nil {
		form.Problems.Add("amount_usd", "%v", err)
	}
	if form.Failed() {
		return h.showWith(c, ui.Form{}, form)
	}

	bill, err := h.Service.ImportTotal(c.Request().Context(), auth.Caller(c), provider, month, amount)
	if form.Reject(err) {
		return h.showWith(c, ui.Form{}, form)
	}
	if err != nil {
		return err
	}
	return h.showImported(c, bill)
}

func (h Bills) showImported(c echo.Context, bill bills.Import) error {
	return h.redirectWithFlash(c, billingtab.ReconciliationOfBill(bill), billingtab.DescribeImport(bill))
}

func (h Bills) remove(c echo.Context, form ui.Form) error {
	if err := h.Service.Remove(c.Request().Context(), auth.Caller(c), form.Get("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, billingtab.BillsPath, "Bill removed.")
}
