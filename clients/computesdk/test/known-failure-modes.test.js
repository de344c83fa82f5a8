// Guards against bugs that have been reported in similar systems.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compute } from 'computesdk';
import { wrap } from './support/wrapper.js';

const types = (events) => events.map(({ type }) => type);

for (const [way, destroy] of Object.entries({
  'the sandbox': (_cg, sandbox) => sandbox.destroy(),
  'the manager': (cg, sandbox) => cg.instances.destroy(sandbox.sandboxId),
})) {
  test(`a destroy through ${way} that rejects is rethrown unreported, and its retry reports one stop`, async (t) => {
    const { cg, create, e2b, reports } = wrap(['e2b', 'modal']);
    const sandbox = await create();
    const refusal = new Error('vendor busy');
    t.mock.method(e2b, 'remove', () => Promise.reject(refusal), { times: 1 });

    await assert.rejects(destroy(cg, sandbox), (error) => error === refusal);
    assert.deepEqual(types(await reports()), ['started']);
    await destroy(cg, sandbox);
    assert.deepEqual(types(await reports()), ['started', 'stopped']);
  });
}

test('an error with fallback false reaches no second provider, and no start is reported', async () => {
  const { cg, e2b, modal, reports } = wrap(['e2b', 'modal']);
  e2b.createError = Object.assign(new Error('the sandbox may exist'), { fallback: false });
  await assert.rejects(compute({ provider: cg }).sandbox.create(), /the sandbox may exist/);
  assert.deepEqual(modal.creates, []);
  assert.deepEqual(types(await reports()), ['failed']);
});
