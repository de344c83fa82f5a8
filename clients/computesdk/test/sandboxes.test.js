import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fakeProvider, rejecting } from './support/provider.js';
import { wrap } from './support/wrapper.js';

const stops = (events) => events.filter(({ type }) => type === 'stopped').map((stop) => `${stop.provider} ${stop.sandbox_id}`);

test('instances and sandbox are one manager, over providers of either generation', async () => {
  const { cg, reports } = wrap([fakeProvider('e2b', { modern: true }), 'modal']);
  assert.equal(cg.instances, cg.sandbox);
  await (await cg.sandbox.create()).destroy();
  await (await cg.instances.create({ provider: 'modal' })).destroy();
  assert.deepEqual(stops(await reports()), ['e2b e2b-1', 'modal modal-1']);
});

for (const [kind, prepare] of Object.entries({ plain: (sandbox) => sandbox, frozen: Object.freeze })) {
  test(`a ${kind} sandbox keeps its class and its methods, and its stop is reported`, async () => {
    const { create, e2b, reports } = wrap(['e2b']);
    const original = prepare(await e2b.sandbox.create());
    e2b.sandbox.create = async () => original;
    const sandbox = await create();
    assert.ok(sandbox instanceof original.constructor);
    assert.equal(sandbox === original, kind === 'plain');
    assert.deepEqual(await sandbox.runCommand('ls'), { stdout: 'e2b ran ls' });
    await sandbox.destroy();
    assert.deepEqual(stops(await reports()), ['e2b e2b-1']);
  });
}

test('a sandbox destroyed in every way at once has one stop', async () => {
  const { cg, create, e2b, modal, reports } = wrap(['e2b', 'modal']);
  const sandbox = await create({ provider: 'modal' });
  const fetched = await cg.instances.getById('modal-1');
  const [listed] = await cg.instances.list();
  await Promise.all([sandbox.destroy(), fetched.destroy(), listed.destroy(), cg.instances.destroy('modal-1')]);
  assert.deepEqual([e2b.destroyed.length, modal.destroyed.length], [0, 4]);
  assert.deepEqual(stops(await reports()), ['modal modal-1']);
});

test("another process's sandbox is found before it is destroyed, past a provider that fails", async () => {
  const { cg, e2b, vercel, modal, reports } = wrap(['e2b', 'vercel', 'modal']);
  await modal.sandbox.create();
  vercel.sandbox.getById = rejecting(new Error('malformed id'));
  await cg.instances.destroy('modal-1');
  assert.deepEqual([e2b.destroyed, vercel.destroyed, modal.destroyed], [[], [], ['modal-1']]);
  assert.deepEqual(stops(await reports()), ['modal modal-1']);
});

test('an id that nobody knows is null to getById and already gone to destroy', async () => {
  const { cg, e2b, reports } = wrap(['e2b', 'modal']);
  assert.equal(await cg.instances.getById('missing'), null);
  await cg.instances.destroy('missing');
  assert.deepEqual([e2b.destroyed, await reports()], [[], []]);
});

test('destroy does not claim success while a provider that failed might own the sandbox', async () => {
  const { cg, modal } = wrap(['e2b', 'modal']);
  modal.sandbox.getById = rejecting(new Error('vendor down'));
  await assert.rejects(cg.instances.destroy('modal-1'), /vendor down/);
});

test('the owners of old sandboxes are forgotten, and found again', async (t) => {
  const { cg, create, modal } = wrap(['e2b', 'modal'], { apiKey: '' });
  for (let count = 0; count <= 20_000; count++) await create({ provider: 'modal' });
  const lookUp = t.mock.method(modal.sandbox, 'getById');
  await cg.instances.destroy('modal-20000');
  await cg.instances.destroy('modal-1');
  assert.deepEqual(lookUp.mock.calls.map((call) => call.arguments), [['modal-1']]);
  assert.deepEqual(modal.destroyed, ['modal-20000', 'modal-1']);
});

test('two providers may use one id, and one provider may use it again', async () => {
  const { create, reports } = wrap(['e2b', 'modal']);
  const twins = [await create({ name: 'job' }), await create({ name: 'job', provider: 'modal' })];
  for (const sandbox of twins) await sandbox.destroy();
  await (await create({ name: 'job', provider: 'modal' })).destroy();
  assert.deepEqual(stops(await reports()), ['e2b job', 'modal job', 'modal job']);
});

test('list shows the other providers when one fails or cannot list, and throws when all fail', async () => {
  const { cg, create, modal, beam, e2b, errors } = wrap(['modal', 'beam', 'e2b']);
  modal.sandbox.list = rejecting(new Error('not supported'));
  delete beam.sandbox.list;
  await create({ provider: 'e2b' });
  assert.deepEqual((await cg.instances.list()).map(({ sandboxId }) => sandboxId), ['e2b-1']);
  assert.deepEqual(errors.map(({ code }) => code), ['list_failed']);

  e2b.sandbox.list = rejecting(new Error('vendor down'));
  await assert.rejects(cg.instances.list(), AggregateError);
});
