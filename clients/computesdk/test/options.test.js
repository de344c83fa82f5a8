import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { costgraph, CostGraphError } from '@costgraph/computesdk';
import { fakeProvider } from './support/provider.js';
import { failure, reversed, flushPromises, wrap } from './support/wrapper.js';

delete process.env.COSTGRAPH_BASE_URL;

async function routeRequest(options) {
  const { create, requests } = wrap(['modal'], options);
  await create({ sizeClass: 'md' });
  return requests[0];
}

for (const [baseUrl, expected] of [
  [undefined, 'http://127.0.0.1:8080'],
  ['', 'http://127.0.0.1:8080'],
  [' https://pilot.example.com/ \n', 'https://pilot.example.com'],
  ['https://example.com/autopilot//', 'https://example.com/autopilot'],
  ['"https://pilot.example.com"', 'https://pilot.example.com'],
  ['https://pilot.example.com/api/v1/', 'https://pilot.example.com'],
  [new URL('https://pilot.example.com/#top'), 'https://pilot.example.com'],
  ['localhost:9000', 'http://localhost:9000'],
  ['localhost.example.com', 'https://localhost.example.com'],
]) {
  test(`baseUrl ${JSON.stringify(baseUrl)} means ${expected}`, async () => {
    assert.equal((await routeRequest({ baseUrl })).url, `${expected}/api/v1/tenant/sandboxes/route`);
  });
}

test('COSTGRAPH_BASE_URL is the default, and the option wins over it', async (t) => {
  process.env.COSTGRAPH_BASE_URL = 'https://env.example.com';
  t.after(() => delete process.env.COSTGRAPH_BASE_URL);
  assert.match((await routeRequest()).url, /^https:\/\/env\.example\.com\/api/);
  assert.match((await routeRequest({ baseUrl: 'https://own.example.com' })).url, /^https:\/\/own\.example\.com\/api/);
});

test('the key and the tenant go in headers, without spaces or quotes', async () => {
  const { headers } = await routeRequest({ apiKey: ' "key"\n', tenantId: ' tenant ' });
  assert.deepEqual(headers, { 'Content-Type': 'application/json', 'X-API-Key': 'key', 'X-CostGraph-Tenant-ID': 'tenant' });
  assert.equal('X-CostGraph-Tenant-ID' in (await routeRequest()).headers, false);
});

for (const apiKey of ['', '  ', undefined]) {
  test(`with the key ${JSON.stringify(apiKey)}, sizes are still mapped and nothing is sent`, async () => {
    const { cg, create, modal, requests } = wrap(['modal', 'beam'], { apiKey });
    await (await create({ sizeClass: 'md' })).destroy();
    await cg.flush();
    assert.deepEqual(modal.creates, [{ cpu: 1, cpuLimit: 1, memoryMiB: 4096 }]);
    assert.deepEqual(requests, []);
  });
}

for (const [options, message] of [
  [{ apiKey: 'secret\n# production' }, /apiKey holds a line break/],
  [{ apiKey: 'secret\u200b' }, /apiKey holds a line break or another character/],
  [{ baseUrl: 'https://me:secret@pilot.example.com' }, /must not hold a user name or password/],
  [{ baseUrl: 'https://me:secret@pilot example.com' }, /must be an http or https address/],
  [{ baseUrl: 'postgres://me:secret@db.example.com' }, /must be an http or https address/],
]) {
  test(`with ${JSON.stringify(options)}, a create works, nothing is sent, and onError is told without the secret`, async () => {
    const { cg, create, errors, requests } = wrap(['modal', 'beam'], options);
    assert.equal((await create({ sizeClass: 'md' })).sandboxId, 'modal-1');
    await cg.flush();
    assert.deepEqual(requests, []);
    assert.deepEqual(errors.map(({ code }) => code), ['bad_option']);
    assert.match(errors[0].message, message);
    assert.doesNotMatch(inspect(errors), /secret/);
  });
}

test('the global fetch is looked up at each call', async (t) => {
  const { create } = wrap(['modal', 'beam'], { fetch: undefined });
  t.mock.method(globalThis, 'fetch', async (_url, { body }) => reversed(JSON.parse(body)));
  // The create is aborted after routing, so that it leaves no report for the real fetch to send.
  const controller = new AbortController();
  const creating = create({ sizeClass: 'md', signal: controller.signal });
  controller.abort();
  await assert.rejects(creating, { name: 'AbortError' });
  assert.equal(globalThis.fetch.mock.callCount(), 1);
});

test('a bad duration is reported and replaced, and digits in a string are read', async () => {
  const { create, errors, routeCalls } = wrap(['modal', 'beam'], { routeTimeoutMs: NaN, cacheTtlMs: ' 0 ' });
  await create({ sizeClass: 'md' });
  await create({ sizeClass: 'md' });
  assert.equal(routeCalls.length, 2);
  assert.deepEqual(errors.map(({ code }) => code), ['bad_option']);
  assert.ok(errors[0] instanceof CostGraphError);
  assert.match(errors[0].message, /routeTimeoutMs/);
});

test('a list that no create could use is refused at once', () => {
  for (const [providers, message] of [
    [undefined, /at least one/],
    [[], /at least one/],
    [[fakeProvider('e2b'), fakeProvider(' E2B')], /two providers are named/],
    [[fakeProvider('e2b'), fakeProvider('')], /providers\[1\] has no name/],
    [[fakeProvider], /providers\[0\] is not a provider/],
    [[undefined], /providers\[0\] is not a provider/],
  ]) {
    assert.throws(() => costgraph({ apiKey: 'key', providers }), { name: 'TypeError', message });
  }
});

for (const [kind, handler] of Object.entries({
  throws: () => assert.fail('from onError'),
  rejects: async () => assert.fail('from onError'),
})) {
  test(`an onError that ${kind} harms nothing`, async (t) => {
    const onError = t.mock.fn(handler);
    const { cg, create, server } = wrap(['modal', 'beam'], { onError });
    server.route = server.events = () => failure(401);
    const sandbox = await create({ sizeClass: 'md' });
    await sandbox.destroy();
    await cg.flush();
    await flushPromises();
    assert.equal(sandbox.sandboxId, 'modal-1');
    assert.equal(onError.mock.callCount(), 2);
  });
}

test('a switch may be text, and a name in the wrong case is told', async () => {
  const { create, modal, beam, errors } = wrap(['modal', 'beam'], { fallbackOnError: '0', stopOverbudget: true });
  modal.createError = new Error('down');
  await assert.rejects(create({}), /down/);
  assert.deepEqual([beam.creates, errors.map(({ message }) => message)], [[], ['stopOverbudget is ignored. It is spelled stopOverBudget.']]);
});
