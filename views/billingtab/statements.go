package billingtab

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// StatementPath is followed by a statement's number.
const StatementPath = StatementsPath + "/statements/"

const (
	statementsAPI     = "/api/v1/tenant/statements"
	statementsPerPage = 25
	untaggedName      = "Untagged"
)

// cents writes totals, and fractions writes the amounts that they are rounded from.
var (
	cents     = format.NewAxis(pricing.Cent)
	fractions = format.NewAxis(pricing.Dollar / 10_000)
)

// StatementsView is one month of one series.
type StatementsView struct {
	Series  statements.Series
	TagKeys []string
	// Closed is the series' closed months, oldest first.
	Closed []statements.Closing
	// OtherKeys are those by which the month's sandboxes have already been closed.
	OtherKeys []string
	// Sheet is the month's statements or their preview. It is nil if there is an Obstacle, no tag key, or a mistake in Markups.
	Sheet    *statements.Sheet
	Obstacle string
	Markups  ui.Form
}

func (v StatementsView) isClosed() bool {
	return v.Sheet != nil && v.Sheet.ID != ""
}

// SeriesLink is the address of one month of a series.
func SeriesLink(series statements.Series, month billing.Month) ui.Link {
	return ui.Link{Path: StatementsPath}.With("month", string(month), "product", string(series.Product), "group_by", series.GroupBy)
}

func statementLink(number int64) string {
	return StatementPath + strconv.FormatInt(number, 10)
}

func (v StatementsView) keyOptions() []ui.Option {
	keys := v.TagKeys
	if !slices.Contains(keys, v.Series.GroupBy) {
		keys = append([]string{v.Series.GroupBy}, keys...)
	}
	return domain.Map(keys, func(key string) ui.Option { return ui.Option{Value: key, Label: "By " + key} })
}

var productOptions = []ui.Option{{Value: string(spend.Sandboxes), Label: "Sandboxes"}, {Value: string(spend.CI), Label: "CI, by repository"}}

func groupName(group statements.Group) string {
	switch {
	case !group.Tagged:
		return untaggedName
	case strings.TrimSpace(group.Value) != group.Value || group.Value == "":
		return `"` + group.Value + `"` // or the spaces that set it apart would not show
	default:
		return group.Value
	}
}

// inMonth narrows a page of either product to a month. It uses times, since a closed month may be in another zone.
func inMonth(c statements.Closing, zone *time.Location, path string, pairs ...string) ui.Link {
	from, to := c.Period.From.In(zone), c.Period.To.In(zone)
	link := ui.Link{Path: path}.With(pairs...)
	if from.Equal(domain.DayOffset(from, 0)) && to.Equal(domain.DayOffset(to, 0)) {
		return link.With("from", from.Format(time.DateOnly), "to", domain.DayOffset(to, -1).Format(time.DateOnly))
	}
	return link.With("from", from.Format(time.RFC3339), "to", to.Format(time.RFC3339))
}

// rowsLink leads to the runs or jobs of a group, as they are now. No filter selects the untagged, so theirs leads to the split.
func rowsLink(c statements.Closing, zone *time.Location, group statements.Group) string {
	switch {
	case c.Product == spend.CI:
		return inMonth(c, zone, citab.JobsPath, "repository", group.Value).String()
	case group.Tagged:
		return inMonth(c, zone, sandboxes.HistoryPath, "tag_key", c.GroupBy).Set("tag_value", group.Value).String()
	default:
		return inMonth(c, zone, sandboxes.ManagedPath, "group_by", c.GroupBy).String()
	}
}

func (t Tab) sheetTiles(sheet statements.Sheet) []ui.Tile {
	sum := sheet.Sum()
	report := sandboxes.ManagedPath
	if sheet.Product == spend.CI {
		report = citab.OverviewPath
	}
	tile := func(label string, amount pricing.Money, hint, href string) ui.Tile {
		tile := ui.MoneyTile(label, amount, 0, hint, href)
		tile.Tone = "" // a credit is nothing bad
		return tile
	}

	usageHint := "The month's cost"
	isUnpricedInMonth := func(d statements.Doubt) bool { return d.Kind == statements.Unpriced && d.Since.IsZero() }
	if i := slices.IndexFunc(sheet.Doubts, isUnpricedInMonth); i >= 0 {
		usageHint = "Leaves out " + format.Count(sheet.Doubts[i].Count) + " with no price"
	}
	return []ui.Tile{
		tile("Total", sum.Total, format.Plural(len(sheet.Statements), "statement", "statements"), "#statements"),
		tile("Usage", sum.Usage, usageHint, inMonth(sheet.Closing, t.Now.Location(), report).String()),
		tile("Adjustments", sum.Adjustments, "Changes in earlier months", "#statements"),
		tile("Markup", sum.Markup, markupSummary(sheet.Markups), "#statements"),
	}
}

func markupSummary(m statements.Markups) string {
	if len(m.ByValue) == 0 {
		return m.Default.String() + "%"
	}
	return fmt.Sprintf("%s%%, and %s with their own", m.Default, format.Count(len(m.ByValue)))
}

func (t Tab) statementListing() ui.Listing {
	return ui.Listing{
		Name: "statements", Noun: "statements", Here: t.Here, PageSize: statementsPerPage,
		Orders: []ui.Option{{Label: "Largest first"}, {Value: "name", Label: "By name"}, {Value: "adjustments", Label: "Largest adjustment"}},
	}
}

func sortedStatements(listing ui.Listing, all []statements.Statement) []statements.Statement {
	rows := slices.Clone(ui.Matching(listing, all, func(s statements.Statement) string { return groupName(s.Group) }))
	size := func(s statements.Statement) pricing.Money { return s.Amounts().Total }
	switch listing.Order() {
	case "name":
		return rows
	case "adjustments":
		size = func(s statements.Statement) pricing.Money {
			return s.Amounts().Adjustments.Abs()
		}
	}
	slices.SortStableFunc(rows, func(a, b statements.Statement) int { return cmp.Compare(size(b), size(a)) })
	return rows
}

// amountColumn has one precision for a statement's usage, adjustments and markup.
func amountColumn(rows []statements.Statement) format.MoneyColumn {
	return format.NewMoneyColumn(rows, func(s statements.Statement) pricing.Money { return s.Usage })
}

func exportAllLink(c statements.Closing) string {
	return SeriesLink(c.Series, c.Month).At(statementsAPI + "/export.csv").String()
}
