package forms_test

import (
	"slices"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"
)

// exampleFile is chosen in every file field.
var exampleFile = playwright.InputFile{Name: "bill.csv", MimeType: "text/csv", Buffer: []byte("provider,month,amount_usd\nmodal,2026-01,7\n")}

func (f *form) hasFile() bool {
	return slices.ContainsFunc(f.controls, func(c control) bool { return c.kind == "file" })
}

// checkUpload is checkOneSave for a form that is streamed. A repeat of one acts again, and takes the place of the first.
func checkUpload(s *session, b button) {
	before := s.snapshot()
	require.False(s.t, s.post(b.form, b.form.values()).accepted(), "a form without its file is refused")
	require.Equal(s.t, before, s.snapshot(), "a refused form changes nothing")

	require.True(s.t, s.press(b, b.form.values()).accepted())
	after := s.snapshot()
	require.NotEqual(s.t, before, after)
	require.Equal(s.t, before.of(s.otherOrg), after.of(s.otherOrg), "the form acts in the organization that its page shows")

	once := len(s.reload(b.form.page).forms)
	require.True(s.t, s.press(b, b.form.values()).accepted())
	require.Len(s.t, s.reload(b.form.page).forms, once, "a second sending adds nothing to the page's list")
}
