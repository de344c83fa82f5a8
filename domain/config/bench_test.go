package config_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/config"
	"autopilot/handlers/configfile"
)

// timedStore adds up how long its transactions keep other writers waiting.
type timedStore struct {
	config.Store
	held *time.Duration
}

func (s timedStore) Update(ctx context.Context, orgID string, change func(config.Stores) error) error {
	start := time.Now()
	defer func() { *s.held += time.Since(start) }()
	return s.Store.Update(ctx, orgID, change)
}

// BenchmarkApply makes the largest changes that are allowed, and a small one with a large file.
func BenchmarkApply(b *testing.B) {
	budgets := "budgets:\n" + repeatLine("- {name: b%[1]d, tag_key: customer, tag_value: c%[1]d, period: day, limit_usd: 1}\n", config.MaxChanges)
	cases := []struct{ name, stored, file string }{
		{name: "new budgets", file: budgets},
		{name: "one budget", stored: budgets, file: strings.Replace(budgets, "day", "week", 1)},
		{name: "new levels", file: "ci:\n  levels:\n" + repeatLine("  - {repository: acme/r%d, policy: cheapest, max_cores: 8}\n", config.MaxChanges)},
		{name: "new runners", file: "ci:\n  runners:\n" + repeatLine("  - {label: r%d, provider: rack, os: linux, arch: x64, vcpus: 2, usd_per_minute: 0}\n", 500)},
	}
	for name, target := range map[string]func(testing.TB) string{"sqlite": dbtest.SQLitePath, "postgres": dbtest.PostgresURL} {
		for _, c := range cases {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				database := dbtest.Open(b, target(b))
				plain := apptest.On(b, database).Config
				var held time.Duration
				timed := *plain
				timed.Store = timedStore{Store: plain.Store, held: &held}

				for b.Loop() {
					b.StopTimer()
					owner := dbtest.Owner(b, database)
					apply(b, plain, owner, cmp.Or(c.stored, "budgets: []"))
					b.StartTimer()
					apply(b, &timed, owner, c.file)
				}
				b.ReportMetric(float64(held.Milliseconds())/float64(b.N), "locked-ms/op")
			})
		}
	}
}

func apply(b *testing.B, service *config.Service, caller account.Caller, file string) {
	doc, err := configfile.Read([]byte(file))
	require.NoError(b, err)
	_, err = service.Apply(b.Context(), caller, doc, false)
	require.NoError(b, err)
}

func repeatLine(format string, times int) string {
	var lines strings.Builder
	for i := range times {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}
