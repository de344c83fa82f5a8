import assert from 'node:assert/strict';
import { test } from 'node:test';

import { runAction } from './support/runner.js';
import { decide } from './support/server.js';

for (const [reason, words] of Object.entries({
  pinned: 'an admin pinned',
  provider_at_limit: 'reached a limit',
  provider_stalled: 'not starting jobs',
  keeps_failing: 'kept failing',
  closed_to_secrets: 'use secrets',
})) {
  test(`the summary explains ${reason}`, async (t) => {
    const run = await runAction(t, { respond: decide({ runner: 'ubuntu-latest', reason }) });

    assert.match(run.summary, new RegExp(`${reason}</code>: .*${words}`));
    assert.doesNotMatch(run.summary, /assumed/);
  });
}

test('the summary says when the repository was assumed to be private', async (t) => {
  const run = await runAction(t, { respond: decide({ runner: 'ubicloud', reason: 'balanced', assumed_private: true }) });

  assert.match(run.summary, /assumed that it is private/);
  assert.equal(run.warnings, '');
});

test('the summary says where an observed job would have run', async (t) => {
  const observed = { runner: 'ubicloud-standard-2' };
  const run = await runAction(t, { respond: decide({ runner: 'ubuntu-latest', reason: 'observe_only', observed }) });

  assert.match(run.summary, /only notes where the job would go\. It would have run on <code>ubicloud-standard-2<\/code>/);
});
