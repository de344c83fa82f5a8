package configfile_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/config"
	"autopilot/domain/sandbox"
	"autopilot/handlers/configfile"
)

func read(t *testing.T, file string) config.Document {
	t.Helper()
	doc, err := configfile.Read([]byte(file))
	require.NoError(t, err)
	require.Empty(t, doc.Mistakes)
	return doc
}

func TestAFileFromWindowsReadsTheSameToTheLine(t *testing.T) {
	sample, err := os.ReadFile("testdata/settings.yml")
	require.NoError(t, err)
	crlf := strings.ReplaceAll(string(sample), "\n", "\r\n")
	files := []string{crlf, "\uFEFF" + crlf, strings.TrimSpace(crlf)}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		file, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		files = append(files, file)
	}

	for _, file := range files {
		require.Equal(t, read(t, string(sample)), read(t, file))
	}
}

func TestValuesAreReadAsTheyWereWritten(t *testing.T) {
	doc := read(t, `
Budgets:
  - &base {Name: no, tag-key: 1e3, Tag Value: 007, limit_usd: "1_000.50", max_running: 010}
  - <<: *base
    name: 2026-01-02
ci:
  organization: {enabled: Off, rescue: "YES", max_cores: 8.0, allowed_os: "linux, macos", allowed_arch: [], allowed_providers: null}
---
`)
	first := config.Budget{Name: "no", TagKey: "1e3", TagValue: "007", LimitUSD: new(1000.5), MaxRunning: new(10)}
	second := first
	second.Name = "2026-01-02"
	require.Equal(t, first, doc.Budgets.Items[0].Entry)
	require.Equal(t, second, doc.Budgets.Items[1].Entry)
	require.Equal(t, config.LevelValues{
		Enabled: new(false), Rescue: new(true), MaxCores: new(8), AllowedOS: []string{"linux", "macos"}, AllowedArch: []string{},
	}, doc.Organization.Entry)
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"retention: {days: 400}":                              `line 1: retention is not set in this file, since it deletes history; set it under Settings, Organization, or with PUT /api/v1/tenant/retention`,
		"budget: []":                                          `line 1: "budget" is not a section of the file; did you mean budgets?`,
		"ci:\n  zzz: 1":                                       `line 2: "zzz" is not a section of ci, which has levels, organization, providers, runners`,
		"version: 2\nbudgets: []":                             "line 1: version: must be 1",
		"budgets: []\nbudgets: []":                            `line 2: "budgets" is already given at line 1`,
		"budgets: []\n---\nci: {}":                            "line 2: a second document",
		"- a":                                                 "line 1: the file: must be lines of name: value, not a list",
		"budgets:\n  name: a":                                 "line 1: budgets: must be a list",
		"budgets:\n- a":                                       "line 2: budgets: each item must have fields",
		"budgets:\n- name: a\n  Name: b":                      `line 3: "Name" is already given at line 2`,
		"budgets:\n- name: a\n  limit: 5":                     `line 3: "limit" is not a field of budgets; did you mean limit_usd?`,
		"budgets:\n- name: a\n  limit_usd:":                   "line 3: limit_usd: has no value",
		"budgets:\n- name: a\n  limit_usd: 1,500":             `line 3: limit_usd: must be a number such as 1500.25, with no unit and no comma, but is "1,500"`,
		"budgets:\n- name: a\n  limit_usd: .nan":              "line 3: limit_usd: must be a number",
		"budgets:\n- name: a\n  limit_usd: 1e999":             "line 3: limit_usd: must be a number",
		"budgets:\n- name: a\n  max_running: 1.5":             "line 3: max_running: must be a whole number",
		"budgets:\n- name: [a]":                               "line 2: name: must be text",
		"budgets:\n- name: \"a\\0\"":                          "line 2: name: must be text",
		"budgets:\n- name: !env NAME":                         `line 2: name: the tag "!env" means nothing here`,
		"budgets:\n- name: a\n  period: day\n  tag_key: a: b": "line 4: mapping values are not allowed in this context; check the indentation, and put quotes",
		"budgets:\n- name: a\n\tperiod: day":                  "line 3: found a tab character that violates indentation; indent with spaces",
		"budgets:\n- name: a\n- name: M\xfcller":              "line 3: this is not UTF-8 text",
		"version:\u00a01\nbudgets: []":                        "line 1: this has a no-break space",
		"```yml\nbudgets: []\n```":                            "line 1: found character that cannot start any token; delete the lines of backticks",
		"budgets:\n- &a {<<: *a}":                             "line 2: merges here go too deep",
		"ci:\n  organization:\n    enabled: maybe":            "line 3: enabled: must be true or false",
		"ci:\n  organization:\n    allowed_os:":               "line 3: allowed_os: has no value",
		"sandboxes:\n  rates:\n  - gpus:\n      H100:":        "line 4: gpus.H100: must be a number",
		"sandboxes:\n  rates:\n  - plans:\n    - vcpu: 1":     `line 4: "vcpu" is not a field of plans[0]; did you mean vcpus?`,
	} {
		doc, err := configfile.Read([]byte(file))
		if err == nil {
			err = doc.Mistakes.Err()
		}
		require.Equal(t, domain.CodeInvalid, domain.CodeOf(err), file)
		require.ErrorContains(t, err, want, file)
	}
}

func TestAliasesCannotMakeASmallFileHuge(t *testing.T) {
	_, err := configfile.Read([]byte("budgets:\n- &a {name: a}\n" +
		"- &b {<<: [" + strings.Repeat("*a,", 200) + "]}\n- &c {<<: [" + strings.Repeat("*b,", 200) + "]}\n- {<<: [" + strings.Repeat("*c,", 200) + "]}"))
	require.ErrorContains(t, err, "expand too far")
}

// Providers, budgets and sandbox settings are covered by the compiler, since their entries convert to their inputs.
func TestAFileHasEveryFieldThatTheAPITakes(t *testing.T) {
	// A rate's name repeats its provider, and a repricing is something done once, not a setting.
	notSettings := []string{"-", "name", "reprice_since", "reprice_only"}
	for input, entry := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[sandbox.RateInput]():      reflect.TypeFor[config.Rate](),
		reflect.TypeFor[runners.OwnRunnerInput](): reflect.TypeFor[config.Runner](),
		reflect.TypeFor[settings.ValuesInput]():   reflect.TypeFor[config.Level](),
	} {
		inFile := domain.Map(config.FieldsOf(entry), func(f config.Field) string { return f.Name })
		for _, field := range config.FieldsOf(input) {
			name, _, _ := strings.Cut(field.Name, ",")
			require.Contains(t, slices.Concat(inFile, notSettings), name, "add it to %s", entry)
		}
	}
}
