import assert from 'node:assert/strict';
import { test } from 'node:test';
import { accepted, failure, mockClock, never, flushPromises, START, success, wrap } from './support/wrapper.js';

const lengths = (batches) => batches.map(({ length }) => length);

function setUp(t, options) {
  const advance = mockClock(t);
  const wrapper = wrap(['e2b'], options);
  const createMany = async (count) => {
    for (let made = 0; made < count; made++) await wrapper.create();
  };
  return { ...wrapper, advance, createMany };
}

/** Starts a flush, and returns an object whose `done` says whether it has ended. */
function watchFlush(cg, ms) {
  const flush = { done: false };
  cg.flush(ms).then(() => {
    flush.done = true;
  });
  return flush;
}

test('reports go out 2 s after the first, and then nothing is sent while idle', async (t) => {
  const { advance, createMany, batches } = setUp(t);
  await createMany(1);
  await advance(1_999);
  await createMany(1);
  assert.deepEqual(batches, []);
  await advance(1);
  await advance(60_000);
  assert.deepEqual(lengths(batches), [2]);
});

test('full batches of 100 go at once, and the rest at the next interval', async (t) => {
  const { advance, createMany, batches } = setUp(t);
  await createMany(250);
  await advance(1);
  assert.deepEqual(lengths(batches), [100, 100]);
  await advance(2_000);
  assert.deepEqual(lengths(batches), [100, 100, 50]);
});

for (const [fault, answer] of Object.entries({
  429: () => failure(429),
  503: () => failure(503),
  'a network error': () => Promise.reject(new TypeError('fetch failed')),
})) {
  test(`after ${fault} the same batch is sent again, with no error`, async (t) => {
    const { advance, createMany, cg, server, batches, errors } = setUp(t);
    server.events = (body) => (batches.length < 3 ? answer() : accepted(body));
    await createMany(2);
    const flush = watchFlush(cg);
    await advance(250);
    assert.equal(flush.done, false);
    await advance(1_000);
    assert.deepEqual(batches, Array(3).fill(batches[0]));
    assert.deepEqual([flush.done, errors], [true, []]);
  });
}

for (const [fault, answer] of Object.entries({
  500: () => failure(500),
  silence: never,
  "a proxy's 404": () => new Response('no such route', { status: 404 }),
  "a proxy's 400": () => new Response('<html>', { status: 400 }),
  "a firewall's 403": () => Response.json({ message: 'Forbidden' }, { status: 403 }),
  'a web page': () => new Response('<html>'),
})) {
  test(`reports outlast an hour of ${fault}, with backoff and one notice`, async (t) => {
    const { advance, createMany, server, batches, errors } = setUp(t);
    server.events = answer;
    await createMany(150);
    for (let step = 0; step < 720; step++) await advance(5_000);
    assert.ok(batches.length > 100 && batches.length < 330, `${batches.length} tries`);
    assert.deepEqual(errors.map(({ code }) => code), ['reports_delayed']);

    batches.length = 0;
    server.events = accepted;
    for (let step = 0; step < 5; step++) await advance(5_000);
    assert.deepEqual(lengths(batches), [100, 50]);
  });
}

test('a flush during a long outage tries again within a second', async (t) => {
  const { advance, createMany, cg, server } = setUp(t);
  server.events = () => failure(503);
  await createMany(1);
  for (let step = 0; step < 6; step++) await advance(20_000);
  server.events = accepted;
  const flush = watchFlush(cg);
  await advance(1_000);
  assert.equal(flush.done, true);
});

test('a flush that runs out of time says what is at stake', async (t) => {
  const { advance, createMany, cg, server, errors } = setUp(t);
  server.events = never;
  await createMany(2);
  void cg.flush(100);
  await advance(100);
  assert.match(errors[0].message, /2 of the reports unsent. They are lost if the process exits/);
});

test('a batch that always fails makes room once the queue is full', async (t) => {
  const { advance, createMany, server, errors, reports } = setUp(t, { maxQueuedReports: 3 });
  server.events = (body) => (body.events[0].sandbox_id === 'e2b-1' ? failure(500) : accepted(body));
  await createMany(1);
  await advance(2_000);
  await createMany(3);
  await advance(250);
  await advance(1_000);
  assert.deepEqual((await reports()).slice(-3).map((start) => start.sandbox_id), ['e2b-2', 'e2b-3', 'e2b-4']);
  assert.match(errors[0].message, /Dropped 1 report: more than 3/);
});

for (const status of [400, 401, 413]) {
  test(`a batch that is refused with ${status} is dropped, and later ones still go`, async (t) => {
    const { advance, createMany, server, batches, errors, reports } = setUp(t);
    server.events = () => failure(status);
    await createMany(3);
    for (let second = 0; second < 40; second++) await advance(1_000);
    assert.equal(batches.length, 1);
    assert.deepEqual(errors.map(({ code }) => code), ['reports_dropped']);
    assert.match(errors[0].message, /Dropped 3 reports/);

    server.events = accepted;
    await createMany(1);
    assert.equal((await reports()).at(-1).sandbox_id, 'e2b-4');
  });
}

test('a retry waits as long as Retry-After asks', async (t) => {
  const { advance, createMany, server, batches } = setUp(t);
  server.events = () => failure(429, { 'Retry-After': '7' });
  await createMany(1);
  await advance(2_000);
  await advance(6_999);
  assert.equal(batches.length, 1);
  await advance(1);
  assert.equal(batches.length, 2);
});

test('a rejected report goes to onError by name, and is not sent again', async (t) => {
  const { createMany, server, errors, reports } = setUp(t);
  server.events = () => success({ accepted: 1, rejected: [{ index: 1, message: 'check the clock' }] });
  await createMany(2);
  assert.equal((await reports()).length, 2);
  assert.deepEqual(errors.map(({ code }) => code), ['report_rejected']);
  assert.match(errors[0].message, /e2b-2: check the clock/);
});

test('a field that the server left out goes to onError', async (t) => {
  const { createMany, server, errors, reports } = setUp(t);
  server.events = () => success({ accepted: 1, warnings: [{ index: 0, field: 'gpu', message: 'gpu: unreadable' }] });
  await createMany(1);
  await reports();
  assert.deepEqual(errors.map(({ code }) => code), ['report_warning']);
  assert.match(errors[0].message, /e2b-1: gpu: unreadable/);
});

test('past 10,000 the oldest are dropped, and onError hears of them together', async (t) => {
  const { createMany, errors, reports } = setUp(t);
  await createMany(10_025);
  const sent = await reports();
  assert.deepEqual([sent.length, sent[0].sandbox_id, sent.at(-1).sandbox_id], [10_000, 'e2b-26', 'e2b-10025']);
  assert.equal(errors.length, 1);
  assert.match(errors[0].message, /Dropped 25 reports/);
});

for (const [ms, limit] of [[undefined, 10_000], [500, 500]]) {
  test(`flush(${ms ?? ''}) gives up on a silent server after ${limit} ms`, async (t) => {
    const { advance, createMany, cg, server } = setUp(t);
    server.events = never;
    await createMany(1);
    const flush = watchFlush(cg, ms);
    await advance(limit - 1);
    assert.equal(flush.done, false);
    await advance(1);
    assert.equal(flush.done, true);
  });
}

test('flush waits for a batch in flight, and not for reports made after the call', async (t) => {
  const { advance, createMany, cg, server, batches } = setUp(t);
  server.events = (body) => new Promise((resolve) => setTimeout(() => resolve(accepted(body)), 100));
  await createMany(1);
  await advance(2_000);
  const flushes = [watchFlush(cg), watchFlush(cg)];
  await createMany(1);
  await flushPromises();
  assert.deepEqual(flushes, [{ done: false }, { done: false }]);
  await advance(100);
  assert.deepEqual([flushes, lengths(batches)], [[{ done: true }, { done: true }], [1]]);
});

test('sending resumes after an edge runtime has cancelled the timers and the request in flight', async (t) => {
  const { advance, createMany, server, reports } = setUp(t);
  server.events = never;
  await createMany(1);
  await advance(2_000);

  t.mock.timers.reset();
  t.mock.timers.enable({ apis: ['Date'], now: START + 60_000 });
  t.mock.method(globalThis, 'clearTimeout', (timer) => timer?.close?.());
  server.events = accepted;
  await createMany(1);
  assert.deepEqual((await reports()).map((start) => start.sandbox_id), ['e2b-1', 'e2b-1', 'e2b-2']);
});
