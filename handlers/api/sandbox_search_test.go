package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

func TestEveryGroupCanBeReachedByPagingOrSearch(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		// Customer 01 runs for 52 minutes, and customer 52 for one.
		var events []fields
		for rank := 1; rank <= 52; rank++ {
			name := fmt.Sprintf("Customer %02d", rank)
			events = append(events, ran("daytona", name, time.Duration(53-rank)*time.Minute, "metadata", fields{"customer": name})...)
		}
		m.record(events...)
		values := func(report sandboxReport) []string {
			sum := report.Other.Cost + report.Untagged.Cost
			for _, group := range report.Groups {
				sum += group.Cost
			}
			require.Equal(t, pricing.USD(3.80328), sum)
			return domain.Map(report.Groups, func(group reportRow) string { return group.Value })
		}

		require.Equal(t, 50.0, m.key.Get(sandboxReportPath + "?group_by=customer").Data()["next_offset"])
		require.Nil(t, m.key.Get(sandboxReportPath + "?group_by=customer&offset=50").Data()["next_offset"])
		require.Equal(t, []string{"Customer 51", "Customer 52"}, values(m.report("group_by=customer&offset=50")))
		require.Empty(t, values(m.report("group_by=customer&offset=99")))
		require.Equal(t, []string{"Customer 50", "Customer 51", "Customer 52"}, values(m.report("group_by=customer&group_search=OMER+5")))
		require.Empty(t, values(m.report("group_by=customer&group_search=%25")))

		whole := m.report("")
		require.Len(t, whole.ByTag, 50)
		whole.ByTag = []reportRow{}
		require.Equal(t, whole, m.report("by_tag=false"))
	})
}

func TestSearchFindsPartOfAnID(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(slices.Concat(ran("e2b", "sb_Alpha-1", time.Hour), ran("e2b", "sb-alpha-2", time.Hour), ran("e2b", `100%\`, time.Hour))...)
		for text, want := range map[string]int{"ALPHA": 2, "sb_": 1, "%": 1, `\`: 1, "beta": 0} {
			query := "search=" + url.QueryEscape(text)
			require.Len(t, m.history(query), want, text)
			require.Len(t, m.export(query), want, text)
			require.Equal(t, want, m.report(query).Totals.Sandboxes, text)
		}
	})
}
