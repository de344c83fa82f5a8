import assert from 'node:assert/strict';
import { tmpdir } from 'node:os';
import { describe, test } from 'node:test';

import { runAction } from './support/runner.js';
import { decide, refuse, reply } from './support/server.js';

/** @import { Step } from './support/runner.js' */

const defaults = { runner: 'ubuntu-latest', runners: '{"test":"macos-15"}', 'decision-id': '' };

/** @type {[cause: string, step: Step, message: RegExp][]} */
const failures = [
  ['no key', { inputs: { 'api-key': '' } }, /api-key is empty.*forks and Dependabot/],
  ['a bad input', { inputs: { cpu: 'many' } }, /Input cpu must be/],
  ['a broken event file', { event: '{"repository"' }, /event file.*could not be read/],
  ['a 401', { respond: refuse(401, 'The key was revoked.') }, /answered 401: The key was revoked\./],
  ['a 500', { respond: reply(500, '<h1>Oops</h1>') }, /answered 500\.$/],
  ['a web page', { respond: reply(200, '<h1>Sign in</h1>') }, /not a routing decision/],
  ['an answer with no data', { respond: reply(200, { status: 'success', data: null }) }, /not a routing decision/],
  ['an answer with no runners', { respond: decide({ decision_id: null, jobs: null }) }, /no usable runner/],
  ['a huge answer', { respond: reply(200, ' '.repeat(3 << 20)) }, /too large/],
  ['a dropped connection', { respond: (response) => response.destroy() }, /request to http.* failed: (?!fetch failed)\w/],
  ['a server that never answers', { respond: () => {} }, /did not answer within 3 s/],
  ['an answer that never ends', { respond: (response) => response.write('{') }, /did not answer within 3 s/],
];

for (const [cause, step, message] of failures) {
  describe(cause, { concurrency: true }, () => {
    const inputs = { jobs: 'test: macos-15', ...step.inputs };

    test('warns, outputs the defaults and succeeds', async (t) => {
      const run = await runAction(t, { ...step, inputs });

      assert.match(run.warnings, message);
      assert.deepEqual(run.outputs, defaults);
      assert.match(run.summary, /macos-15.*routing failed/);
      assert.ok(run.requests.length <= 1, 'the request was retried');
      assert.equal(run.exitCode, 0);
    });

    test('fails with fail-on-error, and still outputs the defaults', async (t) => {
      const run = await runAction(t, { ...step, inputs: { ...inputs, 'fail-on-error': ' True ' } });

      assert.match(run.commands.find(({ name }) => name === 'error')?.data ?? '', message);
      assert.deepEqual(run.outputs, defaults);
      assert.equal(run.exitCode, 1);
    });
  });
}

test('an output file that cannot be written is a warning', async (t) => {
  const run = await runAction(t, { env: { GITHUB_OUTPUT: tmpdir() } });

  assert.match(run.warnings, /outputs could not be written/);
  assert.equal(run.exitCode, 0);
});

test('a summary that cannot be written does not undo the routing', async (t) => {
  const run = await runAction(t, { env: { GITHUB_STEP_SUMMARY: tmpdir() }, inputs: { 'fail-on-error': 'true' } });

  assert.match(run.warnings, /summary could not be written/);
  assert.equal(run.outputs.runner, 'moved-ubuntu-latest');
  assert.equal(run.exitCode, 0);
});
