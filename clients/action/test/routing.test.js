import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiKey, manifest, runAction } from './support/runner.js';
import { decide, decisionId, startServer } from './support/server.js';

test('one job is routed, and nothing that was left out is sent', async (t) => {
  const run = await runAction(t);

  assert.deepEqual(
    run.requests.map(({ method, path, headers }) => [method, path, headers['x-api-key']]),
    [['POST', '/api/v1/tenant/ci/route', apiKey]],
  );
  assert.deepEqual(run.sent, {
    repository: 'acme/api',
    repository_id: '123456789',
    github_server_url: 'https://github.com',
    workflow: 'CI',
    workflow_path: '.github/workflows/ci.yml',
    run_id: '19876543210',
    run_attempt: 2,
    route_job: 'route',
    runner_name: 'GitHub Actions 1000000042',
    event: 'push',
    fork: false,
    private: true,
    default: 'ubuntu-latest',
    jobs: {},
  });
  assert.deepEqual(run.outputs, { runner: 'moved-ubuntu-latest', runners: '{}', 'decision-id': decisionId });
  assert.deepEqual(Object.keys(run.outputs), Object.keys(manifest.outputs));
  assert.match(run.summary, /ubuntu-latest.*moved-ubuntu-latest.*cheapest.*the lowest cost/);
  assert.ok(run.summary.includes(decisionId));
  assert.equal(run.warnings, '');
  assert.equal(run.exitCode, 0);
});

test('with only jobs given, the first label is the default', async (t) => {
  const run = await runAction(t, { inputs: { default: '', jobs: 'test: macos-15\nlint: ubuntu-slim', 'fail-on-error': 'true' } });

  assert.equal(run.sent.default, 'macos-15');
  assert.equal(run.outputs.runners, '{"test":"moved-macos-15","lint":"moved-ubuntu-slim"}');
  assert.match(run.summary, /test.*moved-macos-15.*\n.*lint.*moved-ubuntu-slim/);
  assert.equal(run.exitCode, 0);
});

test('a default that the server keeps is passed on, whatever its shape', async (t) => {
  const label = 'Blacksmith-4vcpu-ubuntu-2404;cache=off';
  const run = await runAction(t, { inputs: { default: label }, respond: decide({ runner: label, reason: 'unknown_default' }) });

  assert.equal(run.outputs.runner, label);
  assert.equal(run.warnings, '');
});

test('each job with no usable answer keeps its own default, and the others move', async (t) => {
  const good = { runner: 'ubicloud-standard-2', reason: 'balanced' };
  const run = await runAction(t, {
    inputs: { jobs: 'good: a\nmissing: b\nblank: c\nnumber: d\nnull: e\nprose: f\nconstructor: g' },
    respond: decide({
      runner: ['ubicloud'],
      jobs: { good, unasked: good, blank: { runner: '' }, number: { runner: 4 }, null: null, prose: { runner: 'try later' } },
    }),
  });

  assert.deepEqual(run.outputs, {
    runner: 'ubuntu-latest',
    runners: '{"good":"ubicloud-standard-2","missing":"b","blank":"c","number":"d","null":"e","prose":"f","constructor":"g"}',
    'decision-id': decisionId,
  });
  assert.match(run.warnings, /for the runner output, "missing", "blank", "number", "null", "prose", "constructor"\.$/);
  assert.equal(run.exitCode, 0);
});

for (const [suffix, prefix] of [
  ['/ \r\n', ''],
  ['/api/v1/', ''],
  ['/api/v1/tenant/ci/route', ''],
  ['/behind/proxy/', '/behind/proxy'],
]) {
  test(`api-url may end in ${JSON.stringify(suffix)}`, async (t) => {
    const server = await startServer(t);
    await runAction(t, { inputs: { 'api-url': server.url.toUpperCase() + suffix } });

    assert.equal(server.requests[0]?.path, `${prefix}/api/v1/tenant/ci/route`);
  });
}
