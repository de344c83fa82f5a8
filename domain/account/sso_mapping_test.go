package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
)

func TestAMappingIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]account.Mapping{
		"group:platform=Acme:admin":                {Group: "platform", Org: "Acme", Role: account.Admin},
		" Group : Site Ops = Acme  Labs : OWNER\r": {Group: "Site Ops", Org: "Acme Labs", Role: account.Owner},
		"group:CN=Ops,DC=acme=R&D: Tools:member":   {Group: "CN=Ops,DC=acme", Org: "R&D: Tools", Role: account.Member},
		"DOMAIN:@Acme.Example=Acme:member":         {Domain: "acme.example", Org: "Acme", Role: account.Member},
	} {
		got, err := account.ParseMapping(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got)
	}

	for text, cause := range map[string]string{
		"platform=Acme:admin":                                      "must read like",
		"group: =Acme:admin":                                       "must read like",
		"group:platform=Acme":                                      "must read like",
		"group:platform=Acme:boss":                                 "owner, admin or member",
		"domain:*.acme.example=Acme:member":                        "one whole domain",
		"domain:@=Acme:member":                                     "one whole domain",
		"group:a=Acme:admin,group:b=Acme:member":                   "semicolon",
		"domain:a.example=Acme:admin domain:b.example=Acme:member": "semicolon",
	} {
		_, err := account.ParseMapping(text)
		require.ErrorContains(t, err, cause, text)
	}
}
