package billfile_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/handlers/billfile"
)

var modalLines = []string{
	"modal 2026-11-01 CPU   0×0 1.25 1.25",
	"modal 2026-11-14 Memory   0×0 0 0",
	"modal 2026-11-15 H100   0×0 1234.567891 1234.567891",
}

var samples = map[string][]string{
	"github.csv": {
		"github 2026-11-02 actions_linux acme/api .github/workflows/ci.yml 1250×0.006 7.5 6",
		"github 2026-11-17 actions_linux acme/web  3×0.006 0.018 0.018",
	},
	"github-2025.csv": {"github 2025-05-20 actions_macos acme/app dynamic/pages/build 10×0.08 0.8 0"},
	"github-legacy.csv": {
		"github 2024-03-01 actions_linux_4_core acme/api .github/workflows/ci.yml 1200×0.016 19.2 19.2",
		"github 2024-03-21 actions_macos_xl acme/app .github/workflows/ios.yml 7×0.16 1.12 1.12",
	},
	"modal.csv":  modalLines,
	"modal.json": modalLines,
	"totals.csv": {"e2b 2026-11-02    0×0 1234.5 1234.5", "vercel 2026-11-05    0×0 80 80", "e2b 2026-11-20    0×0 -12.25 -12.25"},
}

func sample(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

func readAll(file io.Reader) (lines []bills.Line, err error) {
	for line, err := range billfile.Read(file) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func describe(t *testing.T, text string) []string {
	lines, err := readAll(strings.NewReader(text))
	require.NoError(t, err)
	return domain.Map(lines, func(l bills.Line) string {
		return fmt.Sprintf("%s %s %s %s %s %v×%v %v %v",
			l.Provider, l.Day.Format(time.DateOnly), l.Item, l.Repository, l.WorkflowPath, l.Minutes, l.PricePerMinute, l.Gross, l.Billed)
	})
}

// resave writes a sample again, with another delimiter and each row changed.
func resave(t *testing.T, text string, delimiter rune, change func([]string) []string) string {
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	var out strings.Builder
	writer := csv.NewWriter(&out)
	writer.Comma = delimiter
	require.NoError(t, writer.WriteAll(domain.Map(records, change)))
	return out.String()
}

func replacing(pattern, with string) func([]string) []string {
	return func(row []string) []string {
		return domain.Map(row, func(cell string) string { return regexp.MustCompile(pattern).ReplaceAllString(cell, with) })
	}
}

func TestEachKindReadsTheSameHoweverItWasSaved(t *testing.T) {
	const isoDate = `^(\d\d)(\d\d)-(\d\d)-(\d\d)(T.*)?$`
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			text := sample(t, name)
			require.Equal(t, want, describe(t, text))

			plain := strings.TrimPrefix(text, "\ufeff")
			utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
			require.NoError(t, err)
			forms := map[string]string{"BOM": "\ufeff" + plain, "UTF-16": utf16, "CRLF": strings.ReplaceAll(text, "\n", "\r\n")}
			if strings.HasSuffix(name, ".csv") {
				forms["CR"] = strings.ReplaceAll(text, "\n", "\r")
				forms["title"] = "Costs, \"final\n\n" + plain
				forms["empty rows"] = strings.ReplaceAll(text, "\n", "\n\n,,\n")
				forms["semicolons"] = resave(t, text, ';', replacing(`^(-?\d+)\.(\d)`, "$1,$2"))
				forms["tabs"] = resave(t, text, '\t', slices.Clone)
				forms["day first"] = resave(t, text, ',', replacing(isoDate, "$4.$3.$1$2"))
				forms["month first"] = resave(t, text, ',', replacing(isoDate, "$3/$4/$2 0:00"))
				forms["other columns"] = resave(t, text, ',', func(row []string) []string {
					slices.Reverse(row)
					return append(row, "note")
				})
			}
			for form, text := range forms {
				require.ElementsMatch(t, want, describe(t, text), form)
			}
		})
	}
}

func TestALaterRowSettlesANumber(t *testing.T) {
	lines := describe(t, "provider;month;amount_usd\ne2b;Nov-26;1.234\nmodal;11/1/2026;2,50")
	require.ElementsMatch(t, []string{"e2b 2026-11-01    0×0 1234 1234", "modal 2026-11-01    0×0 2.5 2.5"}, lines)
}

func TestExportsWithByteOrderMarksCanBeJoined(t *testing.T) {
	export := "\ufeff" + strings.TrimPrefix(sample(t, "github-2025.csv"), "\ufeff")
	want := samples["github-2025.csv"]
	require.Equal(t, want, describe(t, "Usage\n"+export))
	require.Equal(t, slices.Repeat(want, 100), describe(t, strings.Repeat(export, 100)))

	lines, err := readAll(iotest.OneByteReader(strings.NewReader(export + export)))
	require.NoError(t, err)
	require.Len(t, lines, 2)
}

func TestADateMustBeInItsRowsMonth(t *testing.T) {
	const header = "provider,month,date,amount_usd\n"
	require.Len(t, describe(t, header+"e2b,2026-11,03/11/2026,1\ne2b,November,23/11/2026,1\nmodal,2026-11,,1\n"), 3)

	_, err := readAll(strings.NewReader(header + "e2b,2026-11,2026-12-03,100\n"))
	require.ErrorContains(t, err, `Row 2: date "2026-12-03" is not in the row's month`)
}

func TestAShortYearThatComesFirstIsNotTakenForADay(t *testing.T) {
	const header = "provider,date,amount_usd\n"
	require.Len(t, describe(t, header+"e2b,30/11/25,1\ne2b,31/12/25,1\ne2b,30/11/26,1\n"), 3)

	_, err := readAll(strings.NewReader(header + "e2b,26/11/01,1\ne2b,26/11/02,1\n"))
	require.ErrorContains(t, err, `Row 3: date "26/11/02" may have its year first`)
}

func TestAFileThatIsCutInsideAPaddedAmountIsRefused(t *testing.T) {
	const head = "Object ID,Interval Start,Cost\nap-1,2026-11-01,1.250000\nap-1,2026-11-02,0E-8\nap-1,2026-11-03,"
	const amount = "1234.567891"
	for end := range len(amount) {
		_, err := readAll(strings.NewReader(head + amount[:end]))
		require.ErrorContains(t, err, "Row 4: ", amount[:end])
	}
	for _, whole := range []string{
		head + amount, head + "0E-8", head + "12\n",
		strings.Replace(head, "1.250000", "1.255", 1) + "12",
		"provider,month,amount_usd\ne2b,2026-11,1.50\nmodal,2026-11,2.50\nvercel,2026-11,80",
	} {
		require.Len(t, describe(t, whole), 3, whole)
	}
}

func TestADoubtfulFileIsRefusedWithItsRowAndCause(t *testing.T) {
	const daily = "provider,date,amount_usd\ne2b,2026-11-01,1\n"
	github, modal := sample(t, "github.csv"), sample(t, "modal.json")
	for text, want := range map[string]string{
		daily + "e2b,03/04/2026,1":                    `Row 3: date "03/04/2026" could be day first or month first`,
		daily + "e2b,13/04/2026,1\ne2b,04/13/2026,1":  `Row 4: date "04/13/2026" has its day and month in a different order`,
		daily + "e2b,2026-02-30,1":                    `Row 3: date "2026-02-30" is not a date`,
		daily + `e2b,2026-11-02,"1,234"`:              `Row 3: amount_usd "1,234" could have decimals or thousands`,
		daily + "e2b,2026-11-02,1,234.50":             "Row 3: has 4 cells",
		daily + "e2b,2026-11-02,1.5\ne2b,2026-11-03,": "Row 4: amount_usd is empty",
		daily + "e2b,2026-11-02,1e10":                 `Row 3: amount_usd "1e10" is over`,
		daily + "e2b,2026-1":                          "Row 3: has only 2 of the header's 3 cells",
		daily + "Grand Total,2026-11-30,1":            `Row 3: provider "Grand Total" marks a total`,
		daily + ",,1":                                 "Row 3: provider is empty",
		daily + "e2b,2026-11,1":                       "Row 3: this row or row 2 is a total",
		daily + `"` + strings.Repeat("x", 2<<20):      "Row 3: is over 1 MiB",

		"provider,date,amount_usd,note\ne2b,2026-11-01,1,CPU\ne2b,2026-11-01,1,Total": "Row 3: this row or row 2 is a total",
		"provider;month;amount_usd\ne2b;2026-11;1.234":                                "Row 2: amount_usd \"1.234\" could have",
		"provider;month;amount_usd\ne2b;2026-11;1.5\nmodal;2026-11;1,5":               "Row 3: amount_usd \"1,5\" has a different decimal mark",
		"provider,month,amount_usd,Amount USD\n":                                      "Row 1: has two columns for amount_usd",

		github[:len(github)-12]:                 "Row 5: has a quote",
		modal[:len(modal)-30]:                   "Row 3: is not a whole JSON object",
		modal[:len(modal)-3]:                    "Row 4: is not a whole JSON object",
		sample(t, "modal.csv") + "Total,,,,,9,": `Row 5: Object ID "Total" marks a total`,
		"name,cost\na,1":                        "No row has the columns of a bill",
	} {
		_, err := readAll(strings.NewReader(text))
		require.ErrorContains(t, err, want)
		require.Equal(t, domain.CodeInvalid, domain.CodeOf(err))
	}
}

func TestADroppedConnectionIsNotTheEndOfAFile(t *testing.T) {
	dropped := errors.New("dropped")
	for name := range samples {
		_, err := readAll(io.MultiReader(strings.NewReader(sample(t, name)), iotest.ErrReader(dropped)))
		require.ErrorIs(t, err, dropped, name)
	}
}

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]string{
		"0E-8": "0", "9.4086E-05": "0.000094086", "$1,234.50": "1234.5", "(12.00)": "-12", "-$3": "-3", "1.234,50 USD": "1234.5", "1.234": "1.234",
		"1 234,5": "1234.5", "1,234,567": "1234567", ".5": "0.5", "0.0000000005": "0.000000001", "999999999.999999999": "999999999.999999999",
	} {
		amount, err := billfile.ParseAmount(text)
		require.NoError(t, err, text)
		require.Equal(t, want, amount.String(), text)
	}
	for _, text := range []string{"", "-", "1,234", "12.", "1.2.3", "1,23,4.5", "€5", "NaN", "0x10", "5%", "--5", "(-5)", "1e", "1$2", "1e99", "18446744073.709551615999"} {
		_, err := billfile.ParseAmount(text)
		require.Error(t, err, text)
	}
}

func FuzzRead(f *testing.F) {
	for name := range samples {
		f.Add([]byte(sample(f, name)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		lines, err := readAll(bytes.NewReader(file))
		if err != nil {
			require.Equal(t, domain.CodeInvalid, domain.CodeOf(err), err)
		}
		for _, line := range lines {
			require.NotEmpty(t, line.Provider)
			require.True(t, domain.IsValidText(line.Provider+line.Item+line.Repository+line.WorkflowPath))
			require.GreaterOrEqual(t, line.Day.Year(), 2000)
			require.LessOrEqual(t, max(line.Gross, -line.Gross, line.Billed, -line.Billed), bills.MaxAmount)
		}
	})
}

func FuzzParseAmount(f *testing.F) {
	f.Add(int64(1_234_500_000_000), "(1,234.50)")
	f.Fuzz(func(t *testing.T, nanos int64, text string) {
		amounts := []pricing.Money{pricing.Money(nanos) % bills.MaxAmount}
		if amount, err := billfile.ParseAmount(text); err == nil {
			amounts = append(amounts, amount)
		}
		for _, amount := range amounts {
			again, err := billfile.ParseAmount(amount.String())
			require.NoError(t, err)
			require.Equal(t, amount, again)
		}
	})
}
