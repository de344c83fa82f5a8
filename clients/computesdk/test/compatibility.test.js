// The fixtures are release 0.1.0 of this package, as `npm pack` built it, and an app written for it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { startAutoPilot } from './support/autopilot.js';
import { scratchFolder } from './support/scratch.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Returns the path of a copy of the app that has the released package installed. */
function withReleasedPackage(t) {
  const app = scratchFolder(t);
  const installed = join(app, 'node_modules/@costgraph/computesdk');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', path('fixtures/costgraph-computesdk-0.1.0.tgz'), '-C', installed, '--strip-components=1']);
  symlinkSync(path('../node_modules/computesdk'), join(app, 'node_modules/computesdk'));
  copyFileSync(path('fixtures/app-0.1.0.mjs'), join(app, 'app.mjs'));
  return join(app, 'app.mjs');
}

for (const [version, install] of Object.entries({ 'this package': () => path('fixtures/app-0.1.0.mjs'), '0.1.0': withReleasedPackage })) {
  test(`an app written for 0.1.0 runs with ${version}, against this server and under a budget`, async (t) => {
    const autopilot = await startAutoPilot(t);
    await autopilot.enableRouting();
    await autopilot.setBudget({ name: 'roomy', limit_usd: 100 });

    const env = { COSTGRAPH_API_KEY: autopilot.connection.apiKey, COSTGRAPH_BASE_URL: autopilot.connection.baseUrl };
    const output = JSON.parse(execFileSync(process.execPath, [install(t)], { env }));
    assert.deepEqual(output, { started: ['northflank-1', 'e2b-1'], sizeError: 'invalid', problems: [] });
    assert.deepEqual((await autopilot.history()).map((row) => [row.provider, row.state, row.routed_from, row.tags]).sort(), [
      ['e2b', 'stopped', null, {}],
      ['northflank', 'stopped', 'modal', { customer: 'acme' }],
    ]);
  });
}
