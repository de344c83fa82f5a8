package e2e

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// The server ignores unknown fields, so only a change in its response proves that it and the action agree on a field's name.
func TestActionInputsChangeTheChosenRunner(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	server := installation.Serve()
	g := &gitHub{t: t, server: server, key: server.NewKey(owner)}
	admin := server.SignedIn(owner)
	const (
		providers = "/api/v1/tenant/ci/autopilot/providers"
		kept      = "ubuntu-24.04"
	)
	admin.Put(providers, map[string]any{"provider": "ubicloud", "connected": true}).Data()

	type inputs = map[string]string
	expect := func(runner string, given inputs) {
		all := inputs{"default": kept}
		maps.Copy(all, given)
		assert.Equal(t, runner, g.route(all)["runner"], "%q", given)
	}
	const moved = "ubicloud-standard-2-ubuntu-2404"
	expect(moved, nil)
	expect(moved, inputs{"policy": "Cheapest", "release": "yes", "docker": "True", "allow-gpu": "no", "allowed-arch": "X64, aarch64"})
	expect(kept, inputs{"providers": "- GitHub\r\n- Depot"})
	expect(kept, inputs{"providers": "[]"})
	expect(kept, inputs{"max-cores": "1"})
	expect(kept, inputs{"allowed-os": `["macOS"]`})
	expect(kept, inputs{"allowed-arch": "arm64"})
	expect(kept, inputs{"gpu": "true"})
	expect("ubicloud-standard-4-ubuntu-2404", inputs{"cpu": "4 vCPUs"})
	expect("ubicloud-standard-8-ubuntu-2404", inputs{"ram": "30 GB"})
	expect("ubicloud-standard-2-arm-ubuntu-2404", inputs{"arch": "ARM64"})
	expect("windows-2025", inputs{"os": "Windows"})

	admin.Put(providers, map[string]any{"provider": "ubicloud", "allow_secrets": false}).Data()
	expect(kept, nil)
	expect(moved, inputs{"secrets": "false"})
}
