import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { startAutoPilot } from './support/autopilot.js';
import { realDaytona, VENDOR_KEYS } from './support/vendors.js';

test("the program in the dashboard's setup steps runs as pasted", async (t) => {
  const autopilot = await startAutoPilot(t);
  const daytona = await realDaytona(t);
  const [, escaped] = /<code>(import \{[^<]+)<\/code>/.exec(await autopilot.page('/autopilot/sandboxes'));
  const program = escaped.replaceAll('&#39;', "'").replaceAll('&gt;', '>');

  await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', program], {
    cwd: new URL('..', import.meta.url),
    env: { ...process.env, COSTGRAPH_API_KEY: autopilot.connection.apiKey, DAYTONA_API_KEY: VENDOR_KEYS.daytona },
  });

  const [row] = await autopilot.history();
  assert.deepEqual([row.provider, row.state, row.size_class, row.tags], ['daytona', 'stopped', 'md', { customer: 'acme' }]);
  assert.equal(daytona.live.size, 0);
});
