package ui_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/views/ui"
)

func TestMergeKeepsWhatEachPersonChanged(t *testing.T) {
	const token = ui.TokenField + "=t&"
	for name, test := range map[string]struct {
		posted, stored string
		want           []string
		conflict       bool
	}{
		"only they changed it":           {posted: token + "_shown.f=a&f=a", stored: "f=b", want: []string{"b"}},
		"only we changed it":             {posted: token + "_shown.f=a&f=c", stored: "f=a", want: []string{"c"}},
		"we emptied it":                  {posted: token + "_shown.f=a&f=", stored: "f=a", want: []string{""}},
		"they emptied it":                {posted: token + "_shown.f=a&f=a", stored: "", want: nil},
		"both made the same change":      {posted: token + "_shown.f=a&f=b", stored: "f=b", want: []string{"b"}},
		"both changed it":                {posted: token + "_shown.f=a&f=c", stored: "f=b", want: []string{"c"}, conflict: true},
		"we emptied what they changed":   {posted: token + "_shown.f=a&f=", stored: "f=b", want: []string{""}, conflict: true},
		"the form lacks the field":       {posted: token, stored: "f=b", want: []string{"b"}},
		"a switch that we left off":      {posted: token + "_shown.f=false", stored: "f=true", want: []string{"true"}},
		"a switch that we turned off":    {posted: token + "_shown.f=true", stored: "f=true", want: nil},
		"boxes in another order":         {posted: token + "_shown.f=a&_shown.f=b&f=b&f=a", stored: "f=c", want: []string{"c"}},
		"the browser's line ends":        {posted: token + "_shown.f=a%0Ab&f=a%0D%0Ab", stored: "f=c", want: []string{"c"}},
		"a script, which shows nothing":  {posted: "other=1", stored: "f=b&other=2", want: nil},
		"a body with none of the fields": {posted: `{"f":"c"}`, stored: "f=b", want: []string{"b"}, conflict: true},
	} {
		t.Run(name, func(t *testing.T) {
			posted, err := url.ParseQuery(test.posted)
			require.NoError(t, err)
			stored, err := url.ParseQuery(test.stored)
			require.NoError(t, err)

			form := ui.Form{Values: posted}
			form.Merge(ui.Form{Values: stored})
			require.Equal(t, test.want, form.Values["f"])
			require.Equal(t, test.conflict, form.Failed())
		})
	}
}
