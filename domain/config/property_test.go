package config_test

import (
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/config"
	"autopilot/domain/sandbox"
	"autopilot/handlers/configfile"
)

// TestMain makes the property test seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=1000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var (
	awkwardName = rapid.OneOf(
		rapid.SampledFrom([]string{
			"no", "On", "y", "null", "~", "1e3", "007", "0x1F", "1_000", ".inf", "2026-01-02", "12:30", "a: b", "a #b", "- a", "<<", "*a", "&a",
			"!a", "[a]", "{a}", "a, b", `"a"`, `it's`, `a\n`, "%a", "@a", "|", "---", "Müller", "東京", "🚀", "a\u2028b", "a\u00a0b", "\ufeffa",
		}),
		rapid.StringMatching(`[\pL\pN\pP\pS][\pL\pN\pP\pS ]{0,8}[\pL\pN]`),
	)
	anyDollars = rapid.OneOf(
		rapid.Float64Range(1e-9, 1e9),
		rapid.Map(rapid.Int64Range(1, 1e11), func(cents int64) float64 { return float64(cents) / 100 }),
	)
)

// editAtRandom changes an organization's settings as admins do, one at a time. An edit that is refused changes nothing.
func editAtRandom(t *rapid.T, s *apptest.Server, admin account.Caller) {
	ctx := t.Context()
	name := func() string { return awkwardName.Draw(t, "name") }
	oneOf := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "option") }
	maybeBool := func() *bool { return rapid.Ptr(rapid.Bool(), true).Draw(t, "switch") }
	maybeDollars := func() *float64 { return rapid.Ptr(anyDollars, true).Draw(t, "dollars") }
	price := func() *float64 { return new(rapid.Float64Range(0, 10).Draw(t, "price")) }
	label := func() string {
		return oneOf("ubuntu-latest", "ubuntu-24.04", "big", "Big", "big-1", "big-*", "*", "no", "1e3")
	}
	provider := func() string { return oneOf("github", "ubicloud", "rack", "null") }
	workflow := func() settings.Level {
		return settings.Level{Repository: oneOf("a/b", "1/2"), WorkflowPath: oneOf("ci.yml", "a: b.yml")}
	}
	level := func() settings.Level { return rapid.SampledFrom(workflow().Chain()).Draw(t, "level") }

	edits := []func() error{
		func() error {
			_, err := s.Sandboxes.ChangeSettings(ctx, admin, sandbox.SettingsChange{Enabled: maybeBool(), Policy: new(oneOf("cheapest", "fastest"))})
			return err
		},
		func() error {
			in := sandbox.RateInput{Provider: oneOf("modal", name()), DiscountPercent: price(), MachinePrices: map[string]float64{name(): *price()}}
			if rapid.Bool().Draw(t, "own prices") {
				in.USDPerVCPUHour, in.USDPerGiBHour, in.BillingIncrementMS = price(), price(), 1000
				in.Note, in.ActiveCPU = rapid.String().Draw(t, "note"), maybeBool()
			}
			return s.Sandboxes.SetRate(ctx, admin, in)
		},
		func() error {
			in := runners.OwnRunnerInput{Label: label(), Provider: provider(), OS: "linux", Arch: "x64", VCPUs: 4, USDPerMinute: price()}
			return s.CI.Runners.SaveOwnRunner(ctx, admin, in)
		},
		func() error { return s.CI.Runners.RemoveOwnRunner(ctx, admin, label()) },
		func() error {
			in := settings.ProviderInput{Provider: provider(), DailyCap: maybeDollars(), AllowSecrets: maybeBool(), Premium: maybeBool()}
			return s.CI.Settings.SetProvider(ctx, admin, in)
		},
		func() error {
			allowed := rapid.SampledFrom([][]string{nil, {}, {provider(), provider()}}).Draw(t, "allowed")
			_, err := s.CI.Settings.ReplaceSettings(ctx, admin, settings.ValuesInput{Level: level(), Enabled: maybeBool(), AllowedProviders: allowed})
			return err
		},
		func() error {
			_, err := s.CI.Settings.Pause(ctx, admin, level(), 5)
			return err
		},
		func() error {
			return s.CI.Settings.SetLabels(ctx, admin, level(), []settings.LabelChoice{{Label: label(), Enabled: maybeBool()}})
		},
		func() error { return s.CI.Settings.SetPinned(ctx, admin, workflow(), name(), true) },
		func() error { return s.CI.Settings.Assign(ctx, admin, workflow(), name(), oneOf("", name())) },
		func() error {
			in := budget.Input{Name: name(), TagKey: name(), TagValue: budget.TagValue(name()), Period: "day", LimitUSD: new(anyDollars.Draw(t, "limit"))}
			_, err := s.Budgets.Put(ctx, admin, in)
			return err
		},
	}
	for range rapid.IntRange(1, 12).Draw(t, "edits") {
		err := edits[rapid.IntRange(0, len(edits)-1).Draw(t, "edit")]()
		require.Contains(t, []domain.Code{"", domain.CodeInvalid, domain.CodeNotFound}, domain.CodeOf(err), err)
	}
}

func TestAnExportAppliedElsewhereExportsTheSame(t *testing.T) {
	database := dbtest.SQLite(t)
	s := apptest.On(t, database)

	rapid.Check(t, func(rt *rapid.T) {
		ctx := rt.Context()
		export := func(admin account.Caller) []byte {
			settings, err := s.Config.Export(ctx, admin)
			require.NoError(rt, err)
			file, err := configfile.Write(settings)
			require.NoError(rt, err)
			return file
		}
		apply := func(admin account.Caller, file []byte, prune bool) []config.Change {
			doc, err := configfile.Read(file)
			require.NoError(rt, err, "%s", file)
			outcome, err := s.Config.Apply(ctx, admin, doc, prune)
			require.NoError(rt, err, "%s", file)
			return outcome.Changes
		}
		// The file could be the same and still have rounded an amount, so this compares what is stored.
		stored := func(admin account.Caller) string {
			resolved, err := s.CI.Settings.Resolve(ctx, admin, settings.Level{})
			require.NoError(rt, err)
			prices, err := s.Sandboxes.Prices(ctx, admin)
			require.NoError(rt, err)
			budgets, err := db.Select[string](ctx, database, "list budgets", `SELECT definition FROM budgets WHERE org_id = ? ORDER BY name_key`, admin.Org.ID)
			require.NoError(rt, err)
			providers := resolved.Config.Providers
			text, err := json.Marshal([]any{prices.Rates, resolved.Config.OwnRunners, budgets, providers["github"], providers["rack"]})
			require.NoError(rt, err)
			return string(text)
		}

		source := dbtest.Owner(t, database)
		editAtRandom(rt, s, source)
		file := export(source)
		require.Empty(rt, apply(source, file, true))

		empty := dbtest.Owner(t, database)
		apply(empty, file, false)
		require.Equal(rt, string(file), string(export(empty)))
		require.Equal(rt, stored(source), stored(empty))

		// An organization that has other settings becomes the same once it is pruned.
		editAtRandom(rt, s, empty)
		apply(empty, file, true)
		require.Equal(rt, string(file), string(export(empty)))
	})
}
