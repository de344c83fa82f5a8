package settings

import (
	"fmt"
	"time"

	"autopilot/domain/retention"
	"autopilot/domain/spend"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// The addresses of the Organization page and its forms.
const (
	OrganizationPath = ui.RetentionPath
	RetentionPath    = OrganizationPath + "/retention"
)

// ShownDaysField names the days that were set when the page was shown.
const ShownDaysField = "retention"

// RetentionView is what the Organization page shows of retention.
type RetentionView struct {
	retention.Status
	Zone *time.Location
	Form ui.Form // asks for the days to review
	// Proposed is the days under review, or 0. Previews are what they would delete.
	Proposed int
	Previews []retention.Preview
}

// suggestedDays keep a year, and the month that it is compared with.
const suggestedDays = 400

func (v RetentionView) summary() string {
	if v.Days == 0 && v.hasPurged() {
		return "Off: every sandbox, CI job and decision is kept from now on, so the database grows with use."
	}
	if v.Days == 0 {
		return "Off: every sandbox, CI job and decision is kept, so the database grows with use."
	}
	return "Single sandboxes, CI jobs and decisions are kept for " + format.Plural(v.Days, "day", "days") + ". Totals and statements are kept for good."
}

func (v RetentionView) hasProgress() bool {
	return v.Days > 0 || v.hasPurged()
}

func (v RetentionView) hasPurged() bool {
	return !v.Products[0].Horizon.IsZero() || !v.Products[1].Horizon.IsZero()
}

type productWords struct{ title, one, many string }

var retentionWords = map[spend.Product]productWords{
	spend.Sandboxes: {title: "Sandboxes", one: "sandbox", many: "sandboxes"},
	spend.CI:        {title: "CI", one: "job", many: "jobs"},
}

func (w productWords) count(n int64) string {
	return format.Plural(n, w.one, w.many)
}

func progressText(p retention.ProductStatus, zone *time.Location) string {
	deleted := retentionWords[p.Product].count(p.Deleted)
	switch {
	case p.Horizon.IsZero():
		return "Nothing has been purged yet."
	case p.Running:
		return fmt.Sprintf("Purging the time before %s: %s deleted so far.", format.Date(p.Horizon.Time, zone), deleted)
	default:
		return fmt.Sprintf("The time before %s is purged: %s deleted in all.", format.Date(p.Horizon.Time, zone), deleted)
	}
}

func previewText(p retention.Preview, zone *time.Location) string {
	if p.Horizon.IsZero() {
		return "Nothing would be deleted yet."
	}
	return fmt.Sprintf("Up to %s from before %s would be deleted now.", retentionWords[p.Product].count(p.Count), format.Date(p.Horizon.Time, zone))
}

func holdText(hold retention.Hold) string {
	if hold.Reason == retention.Repricing {
		return "A repricing of older records has to finish first."
	}

	month := hold.Month.Name()
	switch hold.Reason {
	case retention.MonthNotClosed:
		return fmt.Sprintf("%s is not closed in the statements by %s, so it and later months are kept. "+
			"To let the purge move on, go on closing those statements, even if you no longer use them.", month, hold.GroupBy)
	case retention.UnbilledAdjustment:
		return fmt.Sprintf("%s has changed since it was closed by %s. It is kept until the next closing has billed that.", month, hold.GroupBy)
	default:
		return fmt.Sprintf("%s has statements, so it is kept until all of it is old enough.", month)
	}
}
