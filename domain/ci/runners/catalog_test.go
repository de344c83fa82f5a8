package runners_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

var book = citest.PriceBook(time.Now())

// grammarAlone lists no runner, so it can only parse labels.
var grammarAlone = runners.NewCatalog(&pricing.Book{}, runners.Overrides{})

func TestLabelsFromRealWorkflowsAreReadByTheirGrammar(t *testing.T) {
	require.Len(t, citest.Labels(), 85)
	for label, want := range citest.Labels() {
		runner, known := grammarAlone.Find(label)
		assert.Equal(t, want, runner.Machine, label)
		assert.Equal(t, want.Provider != runners.UnknownProvider, known, label)
		assert.False(t, runner.Priced(), label)
	}
}

func TestEveryListedLabelAgreesWithItsGrammar(t *testing.T) {
	catalog := runners.NewCatalog(book, runners.Overrides{})
	for _, provider := range book.RunnerProviders {
		for _, entry := range provider.Runners {
			want := runners.Machine{Provider: provider.Name, OS: entry.OS, Arch: entry.Arch, VCPUs: entry.VCPUs, GPU: entry.GPU}
			read, _ := grammarAlone.Find(entry.Label)
			assert.Equal(t, want, read.Machine, entry.Label)

			listed, _ := catalog.Find(" " + strings.ToUpper(entry.Label))
			assert.Equal(t, want, listed.Machine, entry.Label)
			assert.Equal(t, entry.Label, listed.Label)
			assert.Equal(t, entry.USDPerMinute, listed.USDPerMinute, entry.Label)
		}
	}
}

func TestOptionsMakeARunnerOfItsOwnAtTheSamePrice(t *testing.T) {
	catalog := runners.NewCatalog(book, runners.Overrides{})
	for base, options := range map[string]string{
		"blacksmith-4vcpu-ubuntu-2404":   ";sticky=true",
		"warp-ubuntu-latest-x64-4x":      "; snapshot.key=main",
		"depot-ubuntu-24.04-4":           ",dagger=0.18",
		"nscloud-ubuntu-24.04-amd64-4x8": "-with-cache",
	} {
		plain, _ := catalog.Find(base)
		runner, known := catalog.Find(base + options)
		require.True(t, known && runner.HasOptions && runner.Priced(), base)
		require.Equal(t, plain.Machine, runner.Machine)
		require.Equal(t, plain.USDPerMinute, runner.USDPerMinute)
		require.NotEqual(t, plain.Key(), runner.Key())
	}
}

func FuzzLabel(f *testing.F) {
	for label := range citest.Labels() {
		f.Add(label)
	}
	for _, label := range []string{
		"", "warp-;", "depot-ubuntu-24.04-0", "blacksmith-99999999999999999999vcpu-ubuntu-2404", "depot-ubuntu-24.04,\x00", "ubicloud\n",
	} {
		f.Add(label)
	}
	catalog := runners.NewCatalog(book, runners.Overrides{})
	f.Fuzz(func(t *testing.T, label string) {
		runner, known := catalog.Find(label)
		padded, _ := catalog.Find("\t" + strings.ToLower(label) + " \r\n")
		require.Equal(t, runner, padded, "case and surrounding spaces mean nothing")
		if !known {
			require.Equal(t, runners.Machine{Provider: runners.UnknownProvider}, runner.Machine)
			require.False(t, runner.Priced())
			return
		}
		require.NotEmpty(t, book.Runners(runner.Provider).Name)
		require.Contains(t, pricing.Systems, runner.OS)
		require.Contains(t, pricing.Arches, runner.Arch)
		require.Positive(t, runner.VCPUs)
		require.True(t, domain.IsName(runner.Label, pricing.MaxLabelBytes), "it can be stored and shown")

		sentTo, _ := catalog.Find(runner.Target)
		require.Equal(t, runner.Machine, sentTo.Machine)
		require.Equal(t, runner.Key(), sentTo.Key())
	})
}
