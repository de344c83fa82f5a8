package config_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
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

// BenchmarkApply applies the largest files that are allowed, each to an empty organization.
func BenchmarkApply(b *testing.B) {
	files := []struct{ name, text string }{
		{"budgets", "budgets:\n" + repeatLine("- {name: b%[1]d, tag_key: customer, tag_value: c%[1]d, period: day, limit_usd: 1}\n", config.MaxChanges)},
		{"levels", "ci:\n  levels:\n" + repeatLine("  - {repository: acme/r%d, policy: cheapest, max_cores: 8}\n", config.MaxChanges)},
		{"runners", "ci:\n  runners:\n" + repeatLine("  - {label: r%d, provider: rack, os: linux, arch: x64, vcpus: 2, usd_per_minute: 0}\n", 500)},
	}
	for name, target := range map[string]func(testing.TB) string{"sqlite": dbtest.SQLitePath, "postgres": dbtest.PostgresURL} {
		for _, file := range files {
			b.Run(name+"/"+file.name, func(b *testing.B) {
				database := dbtest.Open(b, target(b))
				var held time.Duration
				service := *apptest.On(b, database).Config
				service.Store = timedStore{Store: service.Store, held: &held}

				for b.Loop() {
					doc, err := configfile.Read([]byte(file.text))
					require.NoError(b, err)
					_, err = service.Apply(b.Context(), dbtest.Owner(b, database), doc, false)
					require.NoError(b, err)
				}
				b.ReportMetric(float64(held.Milliseconds())/float64(b.N), "locked-ms/op")
			})
		}
	}
}

func repeatLine(format string, times int) string {
	var lines strings.Builder
	for i := range times {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}
