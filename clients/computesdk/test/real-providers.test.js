// Behavior that rests on how the published packages really work.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compute } from 'computesdk';
import { realDaytona, realE2B, realNorthflank } from './support/vendors.js';
import { wrap } from './support/wrapper.js';

test("E2B's expiry is the one its vendor was given, wherever the timeout was set", async (t) => {
  for (const [config, options, seconds] of [
    [{}, {}, 300],
    [{ timeout: 3_600_000 }, {}, 3600],
    [{ timeout: 3_600_000 }, { timeout: 60_000 }, 60],
    [{}, { timeout: 60_000, timeoutMs: 90_000 }, 90],
  ]) {
    const e2b = await realE2B(t, config);
    const { create, reports } = wrap([e2b.provider]);
    await create(options);
    const [start] = await reports();
    assert.deepEqual([e2b.creates[0].timeout, (Date.parse(start.expires_at) - Date.parse(start.at)) / 1000], [seconds, seconds]);
  }
});

test('a destroy by id reaches the owner, though the providers before it would claim success', async (t) => {
  const vendors = [await realE2B(t), await realDaytona(t), await realNorthflank(t)];
  const northflank = vendors.at(-1);
  const { sandboxId } = await northflank.provider.sandbox.create();
  const { cg, reports } = wrap(vendors.map(({ provider }) => provider));

  await compute({ provider: cg }).sandbox.destroy(sandboxId);
  assert.equal(northflank.live.size, 0);
  assert.deepEqual((await reports()).map(({ type, provider }) => [type, provider]), [['stopped', 'northflank']]);
});

test("another process's E2B sandbox is reported as resumed by getById, with the end that the vendor gives", async (t) => {
  const e2b = await realE2B(t);
  const { sandboxId } = await e2b.provider.sandbox.create({ timeout: 3_600_000 });
  const { cg, reports } = wrap([e2b.provider]);
  await cg.instances.getById(sandboxId);
  const [resumed] = await reports();
  assert.equal(resumed.type, 'resumed');
  assert.ok(Math.abs(Date.parse(resumed.expires_at) - e2b.live.get(sandboxId).endAt) < 1_000);
});

test("the packages' own errors are classed", async (t) => {
  const daytona = await realDaytona(t);
  const northflank = await realNorthflank(t);
  daytona.refusal = { status: 400, body: { message: 'Total CPU quota exceeded' } };
  northflank.refusal = { status: 401, body: { error: { status: 401, message: 'Refused' } } };
  const { create, reports } = wrap([daytona.provider, northflank.provider]);
  await assert.rejects(create(), AggregateError);
  assert.deepEqual((await reports()).map((event) => event.failure_class), ['quota', 'auth']);
});

test("a size error keeps its class through compute only with compute's own fallback off", async () => {
  const { cg } = wrap(['e2b']);
  const create = (config) => compute({ provider: cg, ...config }).sandbox.create({ sizeClass: 'md' });
  await assert.rejects(create({ fallbackOnError: false }), { name: 'InstanceSizeError' });
  await assert.rejects(create(), { name: 'Error', message: /sizeClass: no provider can create md/ });
});
