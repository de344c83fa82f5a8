import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fakeProvider, nativeSizes } from './support/provider.js';
import { codes, wrap } from './support/wrapper.js';

const image = 'python:3.12';

/** The stand-in for AutoPilot chooses the last provider that it is offered. */
async function place(providers, options, settings) {
  const { create, errors, routeCalls } = wrap(providers, settings);
  const { sandboxId } = await create({ sizeClass: 'md', ...options });
  return { provider: sandboxId.split('-')[0], errors, offered: routeCalls[0]?.providers };
}

function configured(name, config) {
  const provider = fakeProvider(name);
  provider.sandbox.config = config;
  return provider;
}

for (const [providers, options, reason] of [
  [['modal', 'northflank'], { templateId: 'im-1' }, /northflank is not known to honor templateId/],
  [['modal', 'northflank'], { gpu: 'H100' }, /honor gpu/],
  [['modal', 'northflank'], { blockNetwork: true }, /honor blockNetwork/],
  [['modal', 'northflank'], { timeout: 60_000 }, /honor timeout/],
  [['modal', 'northflank'], { allowInternetAccess: false }, /honor allowInternetAccess/],
  [['modal', 'northflank'], { outboundCidrAllowlist: [] }, /honor outboundCidrAllowlist/],
  [['vercel', 'northflank'], { networkPolicy: {} }, /honor networkPolicy/],
  [['modal', 'northflank'], { constructor: 1 }, /honor constructor/],
  [['modal', 'northflank'], { image }, /modal is not known to honor image/],
  [['modal', 'northflank'], { runtime: 'python' }, /modal is not known to honor runtime/],
  [['modal', 'vercel'], { envs: { A: 'b' } }, /vercel is not known to honor envs/],
  [['modal', 'vercel'], { templateId: 'im-1' }, /templateId would mean something else/],
  [['modal', 'beam'], { gpu: 'H100:2' }, /gpu would mean something else/],
  [['modal', 'beam'], { timeout: 60_000 }, /beam is not known to honor timeout/],
  [['daytona', 'beam'], { image }, /beam is not known to honor image/],
  [['daytona', 'beam'], { image: { base: image } }, /image would mean something else/],
  [['northflank', 'modal'], {}, /modal would end the sandbox sooner/],
  [['runloop', 'vercel'], {}, /vercel would end the sandbox sooner/],
]) {
  test(`${JSON.stringify(options)} is not routed from ${providers.join(' to ')}, and onError says why`, async () => {
    const { provider, errors, offered } = await place(providers, options);
    assert.deepEqual([provider, offered, codes(errors)], [providers[0], [providers[0]], ['move_skipped']]);
    assert.match(errors[0].message, reason);

    const safeToLose = /add (.*) to safeToLose/.exec(errors[0].message)[1].split(', ');
    assert.equal((await place(providers, options, { safeToLose })).provider, providers[1], 'the advice works');
  });
}

for (const [providers, options] of [
  [['modal', 'northflank'], { metadata: { a: 'b' }, signal: new AbortController().signal }],
  [['modal', 'northflank'], { envs: { A: 'b' }, name: 'northflank-job', ports: [3000], runtime: 'node' }],
  [['modal', 'vercel'], { envs: {}, ports: [], gpu: undefined, templateId: null }],
  [['runloop', 'vercel'], { timeout: 60_000 }],
  [['daytona', 'northflank'], { image }],
]) {
  test(`${JSON.stringify(options)} is routed from ${providers.join(' to ')}`, async () => {
    const { provider, errors } = await place(providers, options);
    assert.deepEqual([provider, errors], [providers[1], []]);
  });
}

test('a create is routed among the providers that honor it, and not to the others', async () => {
  const { offered } = await place(['modal', 'northflank', 'runloop', 'vercel'], { timeout: 60_000, envs: { A: 'b' } });
  assert.deepEqual(offered, ['modal', 'runloop']);
});

test('a provider that we do not know gets only creates with no options', async () => {
  const providers = () => ['modal', fakeProvider('archil', { sizes: nativeSizes('supported') })];
  assert.equal((await place(providers(), {})).provider, 'archil');
  assert.equal((await place(providers(), { envs: { A: 'b' } })).provider, 'modal');
});

test("what the baseline's factory was given counts as an option, unless the other's was given one too", async () => {
  assert.equal((await place([configured('modal', { timeout: 60_000 }), 'northflank'])).provider, 'modal');
  assert.equal((await place([configured('modal', { timeout: 60_000 }), configured('vercel', { timeout: 60_000 })])).provider, 'vercel');
  assert.equal((await place([configured('northflank', { image }), 'beam'])).provider, 'northflank');
  assert.equal((await place(['northflank', configured('modal', { timeout: 3_600_000 })])).provider, 'modal');
});

test('when the first provider cannot create the size, the baseline is the first that can and loses nothing', async () => {
  const unrouted = { apiKey: '' };
  assert.equal((await place(['e2b', 'daytona'], { image }, unrouted)).provider, 'daytona');
  assert.equal((await place(['e2b', 'northflank', 'modal'], { timeout: 60_000 }, unrouted)).provider, 'modal');
  assert.equal((await place(['vercel', 'northflank'], { sizeClass: 'xs', timeout: 60_000 }, unrouted)).provider, 'vercel');

  const { provider, errors } = await place(['e2b', 'northflank'], { timeout: 60_000 });
  assert.deepEqual([provider, codes(errors)], ['northflank', ['option_lost']]);
  assert.match(errors[0].message, /e2b cannot create this size.*northflank.*timeout/);
});

test("a template that may be the first provider's is not sent to another without a word", async () => {
  const { provider, errors } = await place(['e2b', 'modal'], { templateId: 'mine' });
  assert.deepEqual([provider, codes(errors)], ['modal', ['option_lost']]);
  assert.match(errors[0].message, /templateId must name one of modal's own/);
});

test('each reason is told once', async () => {
  const { create, errors } = wrap(['modal', 'northflank']);
  for (const timeout of [1_000, 2_000]) await create({ sizeClass: 'md', timeout });
  assert.equal(errors.length, 1);
});

test('a failed create falls back past the providers that would lose an option', async () => {
  const { create, modal, errors } = wrap(['modal', 'northflank', 'runloop']);
  modal.createError = new Error('down');
  assert.equal((await create({ timeout: 60_000 })).sandboxId, 'runloop-1');
  assert.match(errors[0].message, /does not fall back from modal to northflank.*timeout/);
  await assert.rejects(create({ blockNetwork: true }), (error) => error === modal.createError);
});

test('it still falls back with an option that the first provider ignores too, or to a provider that we do not know', async () => {
  for (const second of ['northflank', 'own']) {
    const { create, daytona } = wrap(['daytona', second]);
    daytona.createError = new Error('down');
    assert.equal((await create({ timeout: 60_000, envs: { A: 'b' } })).sandboxId, `${second}-1`);
  }
});

test('safeToLose may be one string, and a bad value loses nothing', async () => {
  const options = { timeout: 60_000, gpu: 'T4' };
  assert.equal((await place(['modal', 'northflank'], options, { safeToLose: ' timeout, gpu ' })).provider, 'northflank');
  const { provider, errors } = await place(['modal', 'northflank'], options, { safeToLose: true });
  assert.deepEqual([provider, errors[0].code], ['modal', 'bad_option']);
});
