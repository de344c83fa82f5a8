package overview

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/sandbox"
)

func TestTheKeyThatSaysWhoIsSpending(t *testing.T) {
	// Each key has so many distinct values over 12 sandboxes.
	for want, cases := range map[string][]map[string]int{
		"customer":        {{"customer": 12, "agent": 2}, {"customer": 1, "run_id": 12}},
		"app.Customer-ID": {{"app.Customer-ID": 12, "region": 2}},
		"tenantId":        {{"tenantId": 3, "user_name": 3}},
		"department":      {{"department": 3, "env": 1, "nonce": 12}},
		"":                {{}, {"nonce": 12}, {"run_id": 2}, {"taskUUID": 3}, {"id": 2}, {"env": 1}},
	} {
		for _, distinct := range cases {
			running := make([]sandbox.Run, 12)
			for i := range running {
				tags := map[string]string{}
				for key, values := range distinct {
					tags[key] = strconv.Itoa(i % values)
				}
				running[i].Tags = sandbox.TagsOf(tags)
			}
			assert.Equal(t, want, ownerKey(slices.Values(running)), distinct)
		}
	}
}

func TestAKeyOnFewSandboxesDoesNotSayWhoIsSpending(t *testing.T) {
	running := make([]sandbox.Run, 12)
	running[0].Tags = sandbox.Tags{{Key: "customer", Value: "acme"}}
	assert.Empty(t, ownerKey(slices.Values(running)))
}
