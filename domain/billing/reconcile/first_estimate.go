package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/settings"
)

// estimateDays is the most that GitHub's detailed report covers.
const estimateDays = 31

// FirstEstimate returns what routing might save, going by GitHub's usage report. It is nil if the organization has jobs,
// which tell more, or has no such report. A query with no period takes the report's last 31 days.
func (s *Service) FirstEstimate(ctx context.Context, caller account.Caller, query opportunities.Query) (*opportunities.FirstEstimate, error) {
	hasJobs, err := s.CI.Reports.HasJobs(ctx, caller)
	if err != nil || hasJobs {
		return nil, err
	}
	level, err := settings.ParseLevel(query.Level)
	if err != nil {
		return nil, err
	}
	months, err := s.Bills.Months(ctx, caller)
	if err != nil {
		return nil, err
	}
	lastDay, err := s.lastReportedDay(ctx, caller, months)
	if err != nil || lastDay.IsZero() {
		return nil, err
	}

	days := domain.Period{From: domain.DayOffset(lastDay, 1-estimateDays), To: domain.DayOffset(lastDay, 1)}
	if query.Period.From != "" || query.Period.To != "" {
		query.Period.Zone = ""
		if days, err = query.Period.Resolve(time.UTC, s.Now()); err != nil {
			return nil, err
		}
	}

	report := usageReport{days: days, level: level, sums: map[opportunities.ReportedUsage]opportunities.ReportedUsage{}}
	for _, month := range months {
		if period := month.Period(time.UTC); period.To.After(days.From) && period.From.Before(days.To) {
			if err := s.Bills.EachLine(ctx, caller, month, report.add); err != nil {
				return nil, err
			}
		}
	}
	estimate, err := s.CI.Opportunities.Estimate(ctx, caller, slices.Collect(maps.Values(report.sums)))
	estimate.FirstDay, estimate.LastDay, estimate.BilledUnknown = report.firstDay, report.lastDay, report.billedUnknown
	return &estimate, err
}

// lastReportedDay takes the months newest first, and returns zero if none has GitHub's report.
func (s *Service) lastReportedDay(ctx context.Context, caller account.Caller, months []billing.Month) (last time.Time, err error) {
	for _, month := range months {
		err = s.Bills.EachLine(ctx, caller, month, func(line bills.Line) error {
			if line.Kind == bills.GitHubUsage && line.Day.After(last) {
				last = line.Day
			}
			return nil
		})
		if err != nil || !last.IsZero() {
			break
		}
	}
	return last, err
}

// usageReport sums the part of GitHub's report that falls within some days and a level.
type usageReport struct {
	days  domain.Period
	level settings.Level

	sums              map[opportunities.ReportedUsage]opportunities.ReportedUsage // by level and SKU
	firstDay, lastDay time.Time
	billedUnknown     bool
}

func (r *usageReport) add(line bills.Line) error {
	level := settings.Level{Repository: line.Repository, WorkflowPath: line.WorkflowPath}
	if line.Kind != bills.GitHubUsage || isSelfHosted(line.Item) || !r.days.Contains(line.Day) || !slices.Contains(level.Chain(), r.level) {
		return nil
	}

	key := opportunities.ReportedUsage{Level: level, SKU: line.Item}
	sum := r.sums[key]
	r.sums[key] = opportunities.ReportedUsage{
		Level: level, SKU: line.Item, Minutes: sum.Minutes + line.Minutes, Gross: sum.Gross + line.Gross, Billed: sum.Billed + line.Billed,
	}
	if r.firstDay.IsZero() || line.Day.Before(r.firstDay) {
		r.firstDay = line.Day
	}
	r.lastDay = domain.Later(r.lastDay, line.Day)
	r.billedUnknown = r.billedUnknown || line.BilledUnknown
	return nil
}
