// The real computesdk, Daytona and Northflank packages, against the real server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { costgraph } from '@costgraph/computesdk';
import { compute } from 'computesdk';
import { startAutoPilot } from './support/autopilot.js';
import { serve } from './support/loopback.js';
import { fakeProvider } from './support/provider.js';
import { realDaytona, realNorthflank } from './support/vendors.js';

const tags = { agent: 'researcher', customer: 'Åre & Co' };
const md = { sizeClass: 'md', image: 'python:3.12', metadata: tags };
// For tests that need the answer, however busy the machine is.
const patient = { routeTimeoutMs: 30_000 };

async function setUp(t, options) {
  const daytona = await realDaytona(t);
  const northflank = await realNorthflank(t);
  const errors = [];
  const cg = costgraph({ providers: [daytona.provider, northflank.provider], onError: (error) => errors.push(error), ...options });
  return { cg, sdk: compute({ provider: cg }), daytona, northflank, errors };
}

async function startRouting(t) {
  const autopilot = await startAutoPilot(t);
  await autopilot.enableRouting();
  return autopilot;
}

test('a create goes to the cheaper provider with the right plan, and History shows it routed', async (t) => {
  const autopilot = await startRouting(t);
  const { cg, sdk, daytona, northflank, errors } = await setUp(t, { ...autopilot.connection, ...patient });

  const sandbox = await sdk.sandbox.create(md);
  assert.deepEqual(daytona.requests, []);
  assert.deepEqual(northflank.creates.map(({ billing }) => billing), [{ deploymentPlan: 'nf-compute-200' }]);
  await cg.flush();
  assert.deepEqual((await autopilot.history()).map(({ state }) => state), ['running']);

  await sandbox.destroy();
  await cg.flush();
  assert.equal(northflank.live.size, 0);
  const [row] = await autopilot.history();
  assert.deepEqual(
    [row.provider, row.sandbox_id, row.state, row.size_class, row.routed_from, row.tags],
    ['northflank', sandbox.sandboxId, 'stopped', 'md', 'daytona', tags],
  );
  assert.ok(row.baseline_cost_usd > row.estimated_cost_usd);
  assert.equal((await autopilot.totals()).routed, 1);
  assert.match(await autopilot.page('/autopilot/sandboxes/history'), /routed from[^]*researcher/i);
  assert.deepEqual(errors, []);
});

test('with routing off, it stays on the first provider at the right size, and is recorded', async (t) => {
  const autopilot = await startAutoPilot(t);
  const { cg, sdk, daytona, errors } = await setUp(t, { ...autopilot.connection, ...patient });
  await sdk.sandbox.destroy((await sdk.sandbox.create(md)).sandboxId);
  await cg.flush();
  assert.deepEqual(daytona.creates.map(({ cpu, memory }) => [cpu, memory]), [[2, 4]]);
  const [row] = await autopilot.history();
  assert.deepEqual([row.provider, row.state, row.routed_from, errors], ['daytona', 'stopped', null, []]);
});

test('the server accepts every kind of report, over several batches', async (t) => {
  const autopilot = await startRouting(t);
  const providers = [fakeProvider('vercel'), fakeProvider('e2b')];
  const { cg, errors } = await setUp(t, { ...autopilot.connection, ...patient, providers });
  for (let run = 0; run < 120; run++) {
    await (await cg.instances.create({ sizeClass: 'xs', metadata: { run: `${run}${'😀'.repeat(100)}` } })).destroy();
  }
  providers[0].createError = new Error('No capacity');
  await cg.instances.create();
  await cg.flush();

  const kinds = (await autopilot.history()).map((row) => `${row.provider} ${row.state} ${row.memory_mib} ${row.default_size}`);
  assert.deepEqual(kinds.sort(), ['e2b running 512 true', ...Array(120).fill('vercel stopped 2048 false')]);
  assert.deepEqual(errors, []);
});

test('with the server stopped, a create succeeds in list order', async (t) => {
  const autopilot = await startRouting(t);
  await autopilot.stop();
  const { sdk, errors } = await setUp(t, { ...autopilot.connection, ...patient });
  assert.equal((await sdk.sandbox.create(md)).provider, 'daytona');
  assert.match(errors[0].message, /could not be reached.*ECONNREFUSED/);
});

test('with the server frozen, a create succeeds in list order, and is recorded once it thaws', async (t) => {
  const autopilot = await startRouting(t);
  const { cg, sdk, errors } = await setUp(t, autopilot.connection);
  autopilot.freeze();
  assert.equal((await sdk.sandbox.create(md)).provider, 'daytona');
  assert.equal(errors[0].code, 'route_slow');
  autopilot.thaw();
  await cg.flush();
  assert.deepEqual((await autopilot.history()).map((row) => [row.provider, row.routed_from]), [['daytona', null]]);
});

test("with a wrong key, a create succeeds in list order, and onError has the server's words", async (t) => {
  const autopilot = await startRouting(t);
  const { cg, sdk, errors } = await setUp(t, { ...autopilot.connection, ...patient, apiKey: 'mistyped' });
  assert.equal((await sdk.sandbox.create(md)).provider, 'daytona');
  await cg.flush();
  assert.deepEqual(errors.map(({ code }) => code), ['route_failed', 'reports_dropped']);
  assert.match(errors[0].message, /401: .*key/i);
});

test('with a server that answers nonsense, a create succeeds in list order', async (t) => {
  for (const body of ['<html>', '{"status":"success","data":{"order":["nor', { status: 'success', data: { order: ['e2b'] } }]) {
    const { url } = await serve(t, () => ({ body }));
    const { cg, sdk, errors } = await setUp(t, { apiKey: 'key', baseUrl: url, ...patient });
    assert.equal((await sdk.sandbox.create(md)).provider, 'daytona');
    await cg.flush(50);
    assert.equal(errors[0].code, 'route_failed');
  }
});
