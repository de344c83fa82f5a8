package web

import (
	"errors"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/auth"
	"autopilot/views/ui"
)

// explainPurged is middleware for a page with a date range. If retention has left too little for the page's period, it says so,
// and leads to the part that is kept.
func (s Site) explainPurged(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		purged, isPurged := errors.AsType[domain.PurgedError](err)
		if !isPurged {
			return err
		}

		zone := auth.Caller(c).Org.Zone
		first := purged.Horizon.FirstDay(zone)
		kept := currentLink(c).With("range", "", "month", "", "cursor", "", "offset", "", "from", first.Format(time.DateOnly))
		if !s.dateRange(c).Period.To.After(first) {
			kept = kept.With("to", "")
		}
		return s.page(c, "No longer kept", ui.NotKept(purged, zone, kept))
	}
}
