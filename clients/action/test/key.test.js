import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiKey, runAction } from './support/runner.js';
import { refuse, startServer } from './support/server.js';

test('the key is masked first and not shown again, even when the server repeats it', async (t) => {
  const run = await runAction(t, { respond: refuse(401, `Unknown key ${apiKey}. `.repeat(100)) });
  const [firstLine, ...laterLines] = run.stdout.split('\n');

  assert.equal(firstLine, `::add-mask::${apiKey}`);
  assert.match(run.warnings, /Unknown key \*\*\*/);
  assert.doesNotMatch(laterLines.join('\n') + run.summary, /ap_/);
});

test('each line of a badly pasted key is masked, and none is sent', async (t) => {
  const run = await runAction(t, { inputs: { 'api-key': 'ap_first%0A\r\nsecond' } });

  assert.deepEqual(run.commands.slice(0, 2), [
    { name: 'add-mask', data: 'ap_first%0A' },
    { name: 'add-mask', data: 'second' },
  ]);
  assert.deepEqual(run.requests, []);
});

for (const status of [302, 307]) {
  test(`the key does not follow a ${status} redirect`, async (t) => {
    const target = await startServer(t);
    const run = await runAction(t, { respond: (response) => response.writeHead(status, { Location: target.url }).end() });

    assert.deepEqual(target.requests, []);
    assert.match(run.warnings, /a redirect, which is never followed/);
    assert.equal(run.outputs.runner, 'ubuntu-latest');
  });
}
