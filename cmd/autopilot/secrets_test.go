package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/db/secretstore"
)

func TestOnlyALostCookieSecretSignsEveryoneOut(t *testing.T) {
	forget := secretsForgetCommand{Yes: true}
	require.NotContains(t, forget.conclusion([]secretstore.Loss{{Org: "Acme"}}), "sign in")
	require.Contains(t, forget.conclusion([]secretstore.Loss{{Org: "Acme"}, {SignsOut: true}}), "Everyone must sign in")
}
