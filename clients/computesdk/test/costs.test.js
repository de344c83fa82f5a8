// What the real server charges and refuses, given what the wrapper tells it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BudgetExceededError, costgraph } from '@costgraph/computesdk';
import { compute } from 'computesdk';
import { startAutoPilot } from './support/autopilot.js';
import { fakeProvider } from './support/provider.js';
import { realDaytona, realE2B } from './support/vendors.js';

const MINUTE_MS = 60_000;

async function setUp(t, providers, options) {
  const autopilot = await startAutoPilot(t);
  const errors = [];
  const cg = costgraph({ ...autopilot.connection, providers, routeTimeoutMs: 30_000, onError: (error) => errors.push(error), ...options });
  return { autopilot, cg, create: cg.instances.create, errors };
}

/** Sets this process's clock three hours back, and returns a function that moves it on. */
function startThreeHoursAgo(t) {
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() - 180 * MINUTE_MS });
  return (minutes) => t.mock.timers.tick(minutes * MINUTE_MS);
}

test('an E2B sandbox that timed out costs its five minutes, though it is destroyed three hours later', async (t) => {
  const { autopilot, cg, create, errors } = await setUp(t, [(await realE2B(t)).provider]);
  const wait = startThreeHoursAgo(t);
  const sandbox = await create();
  await cg.flush();
  wait(180);
  await sandbox.destroy();
  await cg.flush();
  const [row] = await autopilot.history();
  assert.deepEqual([row.state, row.estimated_cost_usd, errors], ['stopped', 0.009075, []]);
});

test("an E2B sandbox is costed at its template's size, which is looked up once", async (t) => {
  const e2b = await realE2B(t);
  const { autopilot, cg, create, errors } = await setUp(t, [e2b.provider]);
  await Promise.all([create({ templateId: 'big' }), create({ templateId: 'big' })]);
  await create({ templateId: 'big' });
  await cg.flush();
  assert.deepEqual((await autopilot.history()).map((row) => [row.vcpus, row.memory_mib, row.default_size]), Array(3).fill([8, 8192, false]));
  assert.deepEqual([e2b.requests.filter(({ method }) => method === 'GET').length, errors], [1, []]);
});

test('a size that is learned after the start has been sent still reaches the run', async (t) => {
  let answer;
  const instance = { getInfo: () => new Promise((resolve) => (answer = resolve)) };
  const { autopilot, cg, create } = await setUp(t, [fakeProvider('e2b', { instance })]);
  await create();
  await cg.flush();
  assert.equal((await autopilot.history())[0].default_size, true);
  answer({ cpuCount: 8, memoryMB: 8192 });
  await cg.flush();
  assert.deepEqual((await autopilot.history()).map((row) => [row.vcpus, row.default_size]), [[8, false]]);
});

test('a Daytona sandbox is costed at the size that it shows, until it stops itself after its last use', async (t) => {
  const daytona = await realDaytona(t, { cpu: 2, memory: 4, gpu: 0, autoStopInterval: 20 });
  const { autopilot, cg, create, errors } = await setUp(t, [daytona.provider]);
  const wait = startThreeHoursAgo(t);
  const sandbox = await create({ templateId: 'agent', metadata: { customer_id: 42 } });
  wait(10);
  await sandbox.runCommand('ls');
  await cg.flush();
  const [row] = await autopilot.history();
  assert.deepEqual([row.state, row.size_class, row.estimated_cost_usd, row.tags, errors], ['expired', 'md', 0.0828, { customer_id: '42' }, []]);
});

test('a GPU is priced, or else leaves the run unpriced', async (t) => {
  const daytona = await realDaytona(t, { cpu: 2, memory: 4, gpu: 1 });
  const { autopilot, cg, create } = await setUp(t, [fakeProvider('modal'), daytona.provider]);
  startThreeHoursAgo(t);
  await create({ sizeClass: 'md', gpu: 'H100:2', timeout: 60 * MINUTE_MS });
  await create({ provider: 'daytona' });
  await cg.flush();
  const costs = Object.fromEntries((await autopilot.history()).map((row) => [row.provider, row.estimated_cost_usd]));
  assert.deepEqual(costs, { modal: 8.13636, daytona: null });
});

test('with room for 7, exactly 7 of 30 parallel creates start, and another customer is not affected', async (t) => {
  const { autopilot, cg, create } = await setUp(t, [fakeProvider('modal')]);
  await autopilot.setBudget({ name: 'per-customer', tag_key: 'customer', max_running: 7 });
  const results = await Promise.allSettled(Array.from({ length: 30 }, () => create({ metadata: { customer: 42 } })));
  assert.equal(results.filter(({ reason }) => reason instanceof BudgetExceededError).length, 23);
  await create({ metadata: { customer: 43 } });

  const sdk = compute({ provider: cg, fallbackOnError: false });
  await assert.rejects(sdk.sandbox.create({ metadata: { customer: '42' } }), { name: 'BudgetExceededError', budgetName: 'per-customer' });
  await autopilot.stop();
  assert.equal((await create({ metadata: { customer: 42 } })).sandboxId, 'modal-9', 'an outage refuses nothing');
});

test('with room for one, a destroy, a failure and an abort each make room for the next create at once', async (t) => {
  const modal = fakeProvider('modal');
  const { autopilot, create, errors } = await setUp(t, [modal]);
  await autopilot.setBudget({ name: 'one', max_running: 1 });
  for (let round = 0; round < 5; round++) await (await create()).destroy();
  for (const name of ['Error', 'AbortError']) {
    modal.createError = Object.assign(new Error('no sandbox'), { name });
    await assert.rejects(create(), /no sandbox/);
  }
  modal.createError = undefined;
  await create();
  await assert.rejects(create(), BudgetExceededError);
  assert.deepEqual(errors, []);
});

test('a stop budget destroys a running sandbox, and its stop is recorded', async (t) => {
  const modal = fakeProvider('modal');
  let told;
  const stopped = new Promise((resolve) => (told = resolve));
  const { autopilot, cg, create } = await setUp(t, [modal], { stopOverBudget: true, onError: told });
  await create({ sizeClass: '2xl', gpu: 'H100:8' });
  await autopilot.setBudget({ name: 'tiny', limit_usd: 0.01, action: 'stop' });

  assert.match((await stopped).message, /Destroyed modal sandbox modal-1.*"tiny"/);
  await cg.flush();
  assert.deepEqual([modal.destroyed, (await autopilot.history())[0].state], [['modal-1'], 'stopped']);
});
