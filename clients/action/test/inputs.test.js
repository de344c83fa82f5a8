import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiKey, runAction } from './support/runner.js';

/**
 * @param {Record<string, unknown>} sent
 * @param {Record<string, unknown>} expected
 */
function assertFields(sent, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((field) => [field, sent[field]])), expected);
}

/** @type {[input: string, field: string, value: unknown, clean: string, typed: string][]} */
const options = [
  ['default', 'default', 'macOS-15', 'macOS-15', ' "macOS-15"\r\n'],
  ['policy', 'policy', 'cheapest', 'cheapest', ' Cheapest\r\n'],
  ['providers', 'providers', ['depot', 'github'], 'depot,github', '- Depot # fast\r\n\r\n- "GitHub"\r\n'],
  ['max-cores', 'max_cores', 16, '16', '16 cores'],
  ['allowed-os', 'allowed_os', ['linux', 'macos'], '["linux","macos"]', "[Linux, 'macOS',]"],
  ['allowed-arch', 'allowed_arch', ['x64', 'arm64'], 'x64\narm64', 'X64 ,\u00a0ARM64, x64,'],
  ['allow-gpu', 'allow_gpu', false, 'false', 'No'],
  ['os', 'os', 'linux', 'linux', 'LINUX '],
  ['arch', 'arch', 'arm64', 'arm64', '\tARM64'],
  ['cpu', 'cpu', 4, '4', '4 vCPUs'],
  ['ram', 'ram_gb', 7.5, '7.5', '7.5 GB'],
  ['gpu', 'gpu', 1, '1', 'True'],
  ['docker', 'docker', true, 'true', 'YES'],
  ['release', 'release', true, 'true', 'TRUE\r\n'],
  ['secrets', 'secrets', false, 'false', ' False '],
];

test('every option reaches the server, the same whether clean or as people type it', async (t) => {
  const clean = await runAction(t, { inputs: Object.fromEntries(options.map((row) => [row[0], row[3]])) });
  const typed = await runAction(t, {
    inputs: { ...Object.fromEntries(options.map((row) => [row[0], row[4]])), 'api-key': ` ${apiKey}\r\n` },
  });

  assertFields(clean.sent, Object.fromEntries(options.map(([, field, value]) => [field, value])));
  assert.deepEqual(typed.sent, clean.sent);
  assert.equal(typed.requests[0]?.headers['x-api-key'], apiKey);
});

test('only [] is an empty list', async (t) => {
  const run = await runAction(t, { inputs: { providers: '[ ]', 'allowed-os': ' , ', 'allowed-arch': '\r\n' } });

  assertFields(run.sent, { providers: [], allowed_os: undefined, allowed_arch: undefined });
});

for (const [form, jobs] of Object.entries({
  JSON: '{"Unit tests": "ubuntu-latest", "build": "depot-ubuntu-24.04,dagger=1"}',
  'JSON from Windows': '\ufeff{\r\n " Unit tests ": " ubuntu-latest",\r\n "build": "depot-ubuntu-24.04,dagger=1"\r\n}\r\n',
  'JSON with a trailing comma': '{"Unit tests":"ubuntu-latest","build":"depot-ubuntu-24.04,dagger=1",}',
  lines: 'Unit tests: ubuntu-latest\nbuild: depot-ubuntu-24.04,dagger=1\n',
  'untidy lines': '---\r\n# jobs\r\n  - "Unit tests" :ubuntu-latest # slow\r\n\r\nbuild:\t\'depot-ubuntu-24.04,dagger=1\',\r\n',
  'one line': 'Unit tests: ubuntu-latest, build: depot-ubuntu-24.04,dagger=1',
  'one line with no spaces': 'Unit tests:ubuntu-latest,build:depot-ubuntu-24.04,dagger=1',
  'labels below their names': 'Unit tests:\r\n  - ubuntu-latest\r\nbuild:\r\n  # fast\r\n  depot-ubuntu-24.04,dagger=1',
  'a pair after a label that is below its name': '{"Unit tests":\n  "ubuntu-latest", "build": "depot-ubuntu-24.04,dagger=1"}',
  'lines where a blank label means the default': 'Unit tests:\nbuild: depot-ubuntu-24.04,dagger=1',
})) {
  test(`jobs as ${form}`, async (t) => {
    const run = await runAction(t, { inputs: { jobs } });

    assert.equal(run.warnings, '');
    assert.deepEqual(run.sent.jobs, { 'Unit tests': 'ubuntu-latest', build: 'depot-ubuntu-24.04,dagger=1' });
  });
}

/** @type {[input: string, text: string, warning: RegExp][]} */
const badInputs = [
  ['api-url', '', /api-url is empty/],
  ['api-url', '127.0.0.1:1', /api-url must be an address that starts with https/],
  ['api-url', 'http://user:word@127.0.0.1:1', /api-url must not hold a user name or password\.$/],
  ['api-key', 'ap_one two', /api-key holds a space/],
  ['max-cores', '-2', /max-cores must be a whole number such as 4, not "-2"/],
  ['cpu', '2.5', /cpu must be a whole number/],
  ['ram', '512 MB', /ram must be a number of GB/],
  ['gpu', 'T4', /gpu must be true, false or a whole number/],
  ['secrets', 'maybe', /secrets must be true or false/],
  ['fail-on-error', 'ture', /fail-on-error must be true or false/],
  ['providers', '["depot"', /providers must be names/],
  ['jobs', 'lint ubuntu-slim\ntest: macos-15', /"name: label" lines or a JSON object, not "lint ubuntu-slim"/],
  ['jobs', 'lint: a build: b\ntest: macos-15', /"lint" must be one runner label/],
  ['jobs', 'lint:a build:b\ntest: macos-15', /"lint" must be one runner label, not "a build:b"/],
  ['jobs', 'lint:a;build:b\ntest: macos-15', /"lint" must be one runner label/],
  ['jobs', 'lint: self-hosted, linux\ntest: macos-15', /"lint" must be one runner label/],
  ['jobs', 'lint:\n  runs-on: windows-latest\ntest: macos-15', /"lint" has the unknown field "runs-on"/],
  ['jobs', '{"lint": 4, "test": "macos-15"}', /"lint" must be one runner label, not 4/],
  ['jobs', '{" ": "a", "test": "macos-15"}', /"" needs a name/],
  ['jobs', 'test: macos-15\nTest: ubuntu-slim', /"Test" is listed twice/],
];

for (const [input, text, warning] of badInputs) {
  test(`${input} ${JSON.stringify(text)} warns and keeps the defaults`, async (t) => {
    const run = await runAction(t, { inputs: { jobs: 'test: macos-15', [input]: text } });

    assert.match(run.warnings, warning);
    assert.deepEqual(run.outputs, { runner: 'ubuntu-latest', runners: '{"test":"macos-15"}', 'decision-id': '' });
    assert.deepEqual(run.requests, []);
    assert.equal(run.exitCode, 0);
  });
}

for (const list of ['self-hosted,linux', 'self-hosted\nlinux']) {
  test(`the default ${JSON.stringify(list)} gives no runner output, so the workflow's own fallback applies`, async (t) => {
    const run = await runAction(t, { inputs: { default: list, jobs: 'test: macos-15' } });

    assert.match(run.warnings, /Input default must be one runner label/);
    assert.deepEqual(run.outputs, { runner: '', runners: '{"test":"macos-15"}', 'decision-id': '' });
    assert.equal(run.exitCode, 0);
  });
}

test('a label may hold a space, a colon or options', async (t) => {
  const labels = ['big pool', 'ghcr.io/acme/runner:14', 'runs-on,runner=2cpu,image=ami:1', 'nscloud-ubuntu-24.04;tag=a:b'];
  const run = await runAction(t, { inputs: { jobs: labels.map((label, index) => `job${index}: ${label}`).join('\n') } });

  assert.deepEqual(Object.values(run.sent.jobs), labels);
});

test('every problem is reported at once, a missing default included', async (t) => {
  const run = await runAction(t, { inputs: { default: '', cpu: 'many', docker: 'please' } });

  assert.match(run.warnings, /Give the default input, or jobs.*\n.*Input cpu.*\n.*Input docker/);
  assert.deepEqual(run.outputs, { runner: '', runners: '{}', 'decision-id': '' });
  assert.equal(run.exitCode, 0);
});
