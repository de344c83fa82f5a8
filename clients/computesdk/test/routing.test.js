import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DECISION_ID, failure, mockClock, never, reversed, flushPromises, success, wrap } from './support/wrapper.js';

const md = { sizeClass: 'md' };
const providerOf = async (creating) => (await creating).sandboxId.split('-')[0];

test('a sized create goes to the head of the order, among providers that have the size', async () => {
  const { create, routeCalls, reports } = wrap(['e2b', 'modal', 'daytona', 'beam']);
  assert.equal(await providerOf(create(md)), 'beam');
  assert.deepEqual(routeCalls, [{ providers: ['modal', 'beam'], size_class: 'md' }]);
  assert.equal((await reports())[0].decision_id, DECISION_ID);
});

test('an unsized create stays on the first provider, and asks only about that one', async () => {
  const { create, routeCalls, modal } = wrap(['modal', 'beam']);
  await create();
  await create();
  await create({ sizeClass: undefined, cpu: 2 });
  assert.deepEqual(modal.creates, [{}, {}, { cpu: 2 }]);
  assert.deepEqual(routeCalls, [{ providers: ['modal'] }, { providers: ['modal'], vcpus: 4, memory_mib: 128 }]);
});

test('an answer is reused for its size and provider list, for five minutes', async (t) => {
  const advance = mockClock(t);
  const { create, routeCalls } = wrap(['northflank', 'daytona']);
  await create(md);
  await create({ sizeClass: 'lg' });
  await create({ ...md, image: 'node:22' });
  await advance(299_999);
  assert.equal(await providerOf(create({ ...md, image: 'python:3.12' })), 'daytona');
  assert.equal(routeCalls.length, 3);
  await advance(1);
  await create(md);
  assert.equal(routeCalls.length, 4);
});

test('concurrent creates share one call', async () => {
  const { create, routeCalls, beam } = wrap(['modal', 'beam'], { cacheTtlMs: 0, routeTimeoutMs: Infinity });
  await Promise.all(Array.from({ length: 50 }, () => create(md)));
  assert.equal(routeCalls.length, 1);
  assert.equal(beam.creates.length, 50);
});

for (const [routeTimeoutMs, limit] of [[undefined, 300], [50, 50]]) {
  test(`with routeTimeoutMs ${routeTimeoutMs}, a create waits ${limit} ms and a late answer serves the next`, async (t) => {
    const advance = mockClock(t);
    const { create, server, modal, routeCalls, errors, reports } = wrap(['modal', 'beam'], { routeTimeoutMs });
    server.route = (body) => new Promise((resolve) => setTimeout(() => resolve(reversed(body)), 1000));

    const first = Promise.all([create(md), create(md)]);
    await advance(limit - 1);
    assert.equal(modal.creates.length, 0);
    await advance(1);
    assert.equal(modal.creates.length, 2);
    await first;
    assert.equal(await providerOf(create(md)), 'modal', 'no second wait for an overdue call');

    await advance(1000);
    assert.equal(await providerOf(create(md)), 'beam');
    assert.equal(routeCalls.length, 1);
    assert.deepEqual(errors.map(({ code }) => code), ['route_slow']);
    assert.deepEqual((await reports()).map((event) => event.decision_id), [undefined, undefined, undefined, DECISION_ID]);
  });
}

for (const [fault, answer] of Object.entries({
  'a 500': () => failure(500),
  'a 401': () => failure(401),
  'a network error': () => Promise.reject(new TypeError('fetch failed')),
  'a fetch that throws': () => assert.fail('from fetch'),
  'a fetch that gives no response': async () => undefined,
  'a web page': () => new Response('<html>'),
  'a null': () => Response.json(null),
  'no data': () => success(null),
  'an order that is no list': () => success({ order: 'beam' }),
  'an order of strangers': () => success({ order: [7, null, 'e2b', '__proto__'] }),
})) {
  test(`after ${fault}, creates keep the list order for 30 s`, async (t) => {
    const advance = mockClock(t);
    const { create, server, routeCalls, errors } = wrap(['modal', 'beam']);
    server.route = answer;
    assert.equal(await providerOf(create(md)), 'modal');
    assert.deepEqual(errors.map(({ code }) => code), ['route_failed']);

    server.route = reversed;
    await advance(29_999);
    assert.equal(await providerOf(create({ sizeClass: 'lg' })), 'modal');
    assert.equal(routeCalls.length, 1);
    await advance(1);
    assert.equal(await providerOf(create(md)), 'beam');
  });
}

test('a call that never ends is given up and aborted', async (t) => {
  const advance = mockClock(t);
  const { create, server, requests, errors } = wrap(['modal', 'beam'], { routeTimeoutMs: 300 });
  server.route = never;
  const creating = create(md);
  await advance(5_000);
  assert.equal(await providerOf(creating), 'modal');
  assert.equal(requests[0].signal.aborted, true);
  assert.match(errors.at(-1).message, /no answer in 5000 ms/);
});

test('a failure for one size leaves the answer for another in use', async () => {
  const { create, server } = wrap(['modal', 'beam']);
  await create(md);
  server.route = () => failure(503);
  assert.equal(await providerOf(create({ sizeClass: 'lg' })), 'modal');
  assert.equal(await providerOf(create(md)), 'beam');
});

test('an answer cannot choose a provider that was not asked about', async () => {
  const { create, server } = wrap(['modal', 'e2b', 'beam']);
  server.route = () => success({ order: ['e2b', 'BEAM'], decision_id: {} });
  assert.equal(await providerOf(create(md)), 'beam');
});

test('an abort ends the wait for an answer, and starts nothing', async (t) => {
  mockClock(t);
  const { create, server, modal, errors, reports } = wrap(['modal', 'beam']);
  server.route = never;
  const controller = new AbortController();
  const creating = create({ ...md, signal: controller.signal });
  await flushPromises();
  controller.abort('no longer needed');
  await assert.rejects(creating, { name: 'AbortError', cause: 'no longer needed' });
  assert.deepEqual([modal.creates, errors, await reports()], [[], [], []]);
});

test('a named provider is used without routing, and is still reported', async () => {
  const { create, beam, routeCalls, reports } = wrap(['modal', 'beam']);
  await create({ ...md, provider: ' Beam ' });
  assert.deepEqual(beam.creates, [{ cpu: 2, memory: 4096 }]);
  assert.deepEqual(routeCalls, [{ providers: ['beam'], size_class: 'md' }]);
  const [start] = await reports();
  assert.deepEqual([start.provider, start.size_class, start.decision_id], ['beam', 'md', undefined]);
});

test('an unknown provider name is an error that lists the known ones', async () => {
  const { create } = wrap(['modal', 'beam']);
  await assert.rejects(create({ provider: 'bean' }), /"bean".*modal, beam/);
  assert.equal(await providerOf(create({ ...md, provider: 'costgraph' })), 'beam');
});
