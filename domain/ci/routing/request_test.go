package routing_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
)

func TestARequestMeansTheSameHoweverAWorkflowFillsItIn(t *testing.T) {
	for clean, typed := range map[string]string{
		`"run_id":"9007199254740993","run_attempt":2,"pull_request":"7"`: `"run_id":9007199254740993,"run_attempt":"2","pull_request":7`,
		`"fork":true,"secrets":false,"private":false,"gpu":true`:         `"fork":"True","secrets":"false","private":" FALSE","gpu":1`,
		`"os":"linux","arch":"x86_64","cpu":4,"ram_gb":7.5`:              `"os":" Linux","arch":"AMD64","cpu":"4","ram_gb":"7.5"`,
		`"policy":"fastest","allowed_arch":["x86_64","arm64"]`:           `"policy":"Fastest\n","allowed_arch":"x64, aarch64, arm64"`,
		`"jobs":{"a":"ubuntu-latest","b":"ubuntu-latest"}`:               `"jobs":{"b":null,"a":""}`,
		`"unheard_of":1`: `"jobs":null,"run_id":0,"run_attempt":"","cpu":0,"os":"","policy":null,"max_cores":0,"providers":"",` +
			`"release":false,"secrets":"","private":null,"allow_gpu":""`,
	} {
		want, err := parse(`"default":"ubuntu-latest",` + clean)
		require.NoError(t, err)
		got, err := parse(`"default":" ubuntu-latest\n",` + typed)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestABadRequestIsRefusedByField(t *testing.T) {
	jobs := func(n int) string {
		named := map[string]string{}
		for i := range n {
			named[fmt.Sprint("job-", i)] = ""
		}
		text, _ := json.Marshal(named)
		return `"jobs":` + string(text)
	}
	_, err := parse(`"default":"ubuntu-latest",` + jobs(500))
	require.NoError(t, err)

	for members, message := range map[string]string{
		`"policy":"quick"`:               `policy: "quick" is not one of cheapest, balanced, fastest`,
		`"os":"ubuntu"`:                  `os: "ubuntu" is not one of linux, macos, windows`,
		`"allowed_arch":["ppc"]`:         `allowed_arch: "ppc"`,
		`"cpu":-1`:                       "cpu: must be a number",
		`"ram_gb":"NaN"`:                 "ram_gb: must be a number",
		`"max_cores":2.5`:                "max_cores: must be a whole number",
		`"fork":"maybe"`:                 "fork: must be true or false",
		`"run_id":{}`:                    "run_id: must be text",
		`"workflow":"a\u0000"`:           "workflow: must be text",
		`"providers":[1]`:                "providers: item 0 must be a string",
		`"jobs":["test"]`:                "jobs: must be an object",
		`"jobs":{"test":[]}`:             "jobs.test: must be a label, a list",
		`"jobs":{"test":[1]}`:            "jobs.test: must be a label, a list",
		`"jobs":{"test":{"cpus":4}}`:     "jobs.test.cpus: is not one of",
		`"jobs":{"test":{"cpu":"many"}}`: "jobs.test.cpu: must be a number",
		`"names":["a"]`:                  "names: must be an object",
		`"names":{"a":{}}`:               "names.a: must be text",
		`"repository_id":"x"`:            "repository_id: must be a whole number",
		`"jobs":{"a":"","a":""}`:         `jobs: "a" is named twice`,
		`"jobs":{" ":""}`:                "jobs: a job's name",
		`"jobs":{"a` + strings.Repeat(" ", 5000) + `":""}`: "jobs: a job's name",
		jobs(501): "jobs: must hold at most 500",
	} {
		_, err := parse(`"default":"ubuntu-latest",` + members)
		assert.ErrorContains(t, err, message)
	}

	_, err = routing.ParseRequest(json.RawMessage(`{}`))
	require.ErrorContains(t, err, "repository: is needed")
	require.ErrorContains(t, err, "default: is needed")
}
