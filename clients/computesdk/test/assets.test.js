import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compute } from 'computesdk';
import { fakeAssets, fakeProvider } from './support/provider.js';
import { mockClock, never, wrap } from './support/wrapper.js';

const routed = (routeCalls) => routeCalls.filter(({ providers }) => providers.length > 1);

/** Beam has no assets. Left to routing, a create would go to Northflank, which has none either. */
function wrapWith(kind, heldByRunloop) {
  return wrap([
    'beam',
    fakeProvider('modal', { [kind]: fakeAssets('modal') }),
    fakeProvider('runloop', { [kind]: fakeAssets('runloop', heldByRunloop) }),
    'northflank',
  ]);
}

test('a manager is present only when a provider has one', () => {
  const { cg } = wrapWith('snapshot');
  assert.deepEqual(['snapshot', 'volume', 'template'].filter((kind) => kind in cg), ['snapshot']);
});

test("a snapshot is made, used and deleted at its sandbox's provider", async () => {
  const { cg, modal, runloop, routeCalls } = wrapWith('snapshot');
  const sdk = compute({ provider: cg });
  const { sandboxId } = await cg.instances.create({ provider: 'runloop' });
  const snapshot = await sdk.snapshot.create(sandboxId, { name: 'ready' });
  assert.deepEqual(runloop.snapshot.creates, [[sandboxId, { name: 'ready' }]]);

  assert.equal((await sdk.sandbox.create({ snapshotId: snapshot.id, sizeClass: 'md' })).sandboxId, 'runloop-2');
  assert.equal((await sdk.sandbox.create({ templateId: snapshot.id })).sandboxId, 'runloop-3');
  await sdk.snapshot.delete(snapshot.id);
  assert.deepEqual([routed(routeCalls), modal.snapshot.deleted, runloop.snapshot.deleted], [[], [], [snapshot.id]]);
});

test('a snapshot of a sandbox that cannot have one is an error', async () => {
  const { cg, create } = wrapWith('snapshot');
  await assert.rejects(cg.snapshot.create((await create()).sandboxId), /beam does not support snapshots/);
  await assert.rejects(cg.snapshot.create('missing'), /no provider has its sandbox/);
});

test("another process's snapshot is looked for, and its holder has no fallback", async () => {
  const { create, modal, runloop } = wrapWith('snapshot', [{ id: 'old' }]);
  runloop.createError = new Error('vendor down');
  await assert.rejects(create({ snapshotId: 'old' }), /vendor down/);
  assert.deepEqual(modal.creates, []);
});

test('a snapshot that no list shows goes, unrouted, to the first provider with snapshots', async (t) => {
  const advance = mockClock(t);
  const { create, runloop, routeCalls } = wrapWith('snapshot');
  const list = t.mock.method(runloop.snapshot, 'list', never);
  const creating = create({ snapshotId: 'unlisted', sizeClass: 'md' });
  await advance(2_000);
  assert.equal((await creating).sandboxId, 'modal-1');
  assert.equal((await create({ snapshotId: 'unlisted' })).sandboxId, 'modal-2');
  assert.deepEqual([routed(routeCalls), list.mock.callCount()], [[], 1]);
});

test('a list that comes as a page, as on Daytona, is read', async () => {
  const { cg, runloop } = wrapWith('snapshot');
  runloop.snapshot.list = async () => ({ items: [{ id: 'paged' }], total: 1 });
  assert.deepEqual(await cg.snapshot.list(), [{ id: 'paged' }]);
});

test('a volume draws creates to its provider, however it is written', async () => {
  const { cg, create, runloop, routeCalls } = wrapWith('volume');
  const made = await cg.volume.create({ name: 'data', provider: 'Runloop' });
  assert.deepEqual(runloop.volume.creates, [[{ name: 'data' }]]);
  for (const volume of [made, made.id, 'data', { id: made.id }, { name: 'data' }]) {
    await create({ sizeClass: 'md', volumes: [{ volume }] });
  }
  assert.deepEqual([runloop.creates.length, routed(routeCalls)], [5, []]);
});

test('a volume is known once listed or fetched, and until then the list order holds', async () => {
  for (const learn of [(volume) => volume.list(), (volume) => volume.get('old')]) {
    const { cg, create, runloop } = wrapWith('volume', [{ id: 'old' }]);
    const options = { sizeClass: 'md', volumes: [{ volume: 'old' }] };
    assert.equal((await create(options)).sandboxId, 'beam-1');
    await learn(cg.volume);
    assert.equal((await create(options)).sandboxId, 'runloop-1');
    await cg.volume.delete('old');
    assert.deepEqual(runloop.volume.deleted, ['old']);
  }
});

test('volumes at two providers cannot share a sandbox', async () => {
  const { cg, create } = wrapWith('volume');
  const volumes = [{ volume: await cg.volume.create() }, { volume: await cg.volume.create({ provider: 'runloop' }) }];
  await assert.rejects(create({ volumes }), /modal and runloop/);
});

test('templates pass through, and draw creates in the same way', async () => {
  const { cg, create, runloop } = wrapWith('template');
  const template = await cg.template.create({ name: 'base', provider: 'runloop' });
  assert.deepEqual(await cg.template.list(), [template]);
  assert.equal((await create({ templateId: 'base', sizeClass: 'md' })).sandboxId, 'runloop-1');
  await cg.template.delete(template.id);
  assert.deepEqual(runloop.template.deleted, [template.id]);
});
