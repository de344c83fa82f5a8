package routing

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARequestKeepsTheFingerprintThatStoredDecisionsHold(t *testing.T) {
	request, err := ParseRequest([]byte(`{"repository": "acme/api", "workflow_path": "ci.yml", "run_id": 7, "default": "ubuntu-24.04",
		"jobs": {"test": ""}, "policy": "cheapest", "max_cores": 8}`))
	require.NoError(t, err)
	require.Equal(t, "7504dbfdce8ecb10fb78e3ee2acf8404", request.fingerprint())
}
