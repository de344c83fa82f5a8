import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BudgetExceededError } from '@costgraph/computesdk';
import { codes, failure, mockClock, never, reversed, success, wrap } from './support/wrapper.js';

const md = { sizeClass: 'md' };
const refusal = ({ providers }) => success({ order: providers, enforced_budget: true, reason: 'budget_exceeded', budget_name: 'daily' });

function admitting() {
  let count = 0;
  return ({ providers }) => success({ order: providers, enforced_budget: true, reservation_id: `r${++count}` });
}

for (const options of [md, {}, { provider: 'beam' }, { ...md, blockNetwork: true }]) {
  test(`a refusal of ${JSON.stringify(options)} is a typed error, and reaches no provider`, async () => {
    const { create, server, modal, beam, routeCalls, reports } = wrap(['modal', 'beam']);
    server.route = refusal;
    const error = await create({ ...options, metadata: { customer: 7 } }).catch((thrown) => thrown);
    assert.ok(error instanceof BudgetExceededError);
    assert.deepEqual([error.budgetName, error.fallback], ['daily', false]);
    assert.deepEqual([modal.creates, beam.creates, await reports()], [[], [], []]);
    assert.deepEqual(routeCalls.map(({ metadata }) => metadata), [{ customer: '7' }]);
  });
}

test('under a budget no answer is shared, even by creates that began before it was known', async () => {
  const { create, server, routeCalls, reports } = wrap(['modal']);
  server.route = admitting();
  await Promise.all(['a', 'b', 'c'].map((customer) => create({ ...md, metadata: { customer } })));
  await create({ ...md, metadata: { customer: 'd' } });
  assert.deepEqual(routeCalls.map(({ metadata }) => metadata.customer), ['a', 'b', 'c', 'd']);
  assert.deepEqual((await reports()).map((start) => start.metadata.customer + start.reservation_id), ['ar1', 'br2', 'cr3', 'dr4']);
});

test('a burst of creates that shares its first call is refused by that call, unless its tags differ', async () => {
  const { create, server, modal, routeCalls } = wrap(['modal']);
  server.route = (body) => (body.metadata.customer === 'a' ? refusal(body) : admitting()(body));
  const results = await Promise.allSettled(['a', 'a', 'a', 'b'].map((customer) => create({ metadata: { customer } })));
  assert.deepEqual(results.map(({ status }) => status), ['rejected', 'rejected', 'rejected', 'fulfilled']);
  assert.deepEqual([routeCalls.length, modal.creates.length], [2, 1]);
});

test("a refused create asks again while other sandboxes' stops are on their way, and then gives up", async () => {
  for (const [stops, asks, outcome] of [[0, 1, 'rejected'], [2, 3, 'fulfilled'], [6, 5, 'rejected']]) {
    const { cg, create, server, routeCalls } = wrap(['modal']);
    server.route = admitting();
    const running = [];
    while (running.length < stops) running.push(await create({}));
    await cg.flush();

    routeCalls.length = 0;
    server.route = async (body) => {
      const ending = running.pop();
      await ending?.destroy();
      return ending || stops === 0 ? refusal(body) : admitting()(body);
    };
    const [{ status }] = await Promise.allSettled([create({})]);
    assert.deepEqual([routeCalls.length, status], [asks, outcome]);
  }
});

test('news of a budget empties the cache, and its removal fills it again', async () => {
  const { create, server, routeCalls } = wrap(['modal']);
  await create(md);
  server.route = refusal;
  await assert.rejects(create(), BudgetExceededError);
  await assert.rejects(create(md), BudgetExceededError);

  server.route = reversed;
  routeCalls.length = 0;
  await create(md);
  await create(md);
  assert.equal(routeCalls.length, 1);
});

test('a slow answer from before the budget is not cached', async (t) => {
  const advance = mockClock(t);
  const { create, server } = wrap(['modal'], { routeTimeoutMs: 300 });
  server.route = (body) => new Promise((resolve) => setTimeout(() => resolve(reversed(body)), 1_000));
  const first = create(md);
  await advance(300);
  await first;
  server.route = refusal;
  await assert.rejects(create(), BudgetExceededError);
  await advance(700);
  await assert.rejects(create(md), BudgetExceededError);
});

for (const [fault, answer] of Object.entries({ 'an error': () => failure(503), silence: never })) {
  test(`after a refusal, ${fault} lets the create go ahead`, async () => {
    const { create, server } = wrap(['modal'], { routeTimeoutMs: 200 });
    server.route = refusal;
    await assert.rejects(create(), BudgetExceededError);
    server.route = answer;
    assert.equal((await create()).sandboxId, 'modal-1');
  });
}

test("one create's bad input does not switch off the check of the next", async () => {
  const { create, server, errors } = wrap(['modal']);
  server.route = (body) => (body.vcpus ? failure(400) : refusal(body));
  await create({ cpu: 1e12 });
  await assert.rejects(create(), BudgetExceededError);
  assert.deepEqual(codes(errors), ['route_failed']);
});

test('a failed create gives its reservation back, and its fallback asks for one of its own', async () => {
  const { create, server, modal, reports } = wrap(['modal', 'e2b', 'beam']);
  const admit = admitting();
  server.route = (body) => (body.providers[0] === 'e2b' ? refusal(body) : admit(body));
  modal.createError = new Error('down');
  await create();
  assert.deepEqual((await reports()).map((event) => `${event.type} ${event.provider} ${event.reservation_id}`), ['failed modal r1', 'started beam r2']);
});

test('an aborted create and a late answer give their reservations back without blaming the provider', async (t) => {
  const advance = mockClock(t);
  const { create, server, modal, reports } = wrap(['modal'], { routeTimeoutMs: 300 });
  const admit = admitting();
  server.route = admit;
  modal.createError = Object.assign(new Error('aborted'), { name: 'AbortError' });
  await assert.rejects(create(), /aborted/);

  modal.createError = undefined;
  server.route = (body) => new Promise((resolve) => setTimeout(() => resolve(admit(body)), 1_000));
  const creating = create();
  await advance(300);
  await creating;
  await advance(700);
  const summary = (await reports()).map((event) => `${event.failure_class ?? event.type} ${event.reservation_id}`);
  assert.deepEqual(summary, ['aborted r1', 'started undefined', 'aborted r2']);
});

test('under a budget, reports leave at once', async (t) => {
  const advance = mockClock(t);
  const { create, server, batches } = wrap(['modal']);
  server.route = admitting();
  await create();
  await advance(1);
  assert.equal(batches.length, 1);
});

const listed = (...ids) => () => success({ sandboxes: ids.map((id) => ({ provider: id.split('-')[0], sandbox_id: id, budget_name: 'daily' })) });
const polls = (requests) => requests.filter(({ url }) => url.endsWith('/stops')).length;

test('with stopOverBudget, only the listed sandboxes that this process created are destroyed, and then polling ends', async (t) => {
  const advance = mockClock(t);
  const { cg, create, server, Modal, requests, errors } = wrap(['Modal'], { stopOverBudget: 'true' });
  await create({ name: 'modal-mine' });
  const spared = await create({ name: 'modal-spared' });
  await Modal.sandbox.create({ name: 'modal-theirs' });
  await cg.instances.list();

  server.stops = listed('modal-mine', 'modal-theirs');
  await advance(10_000);
  await advance(10_000);
  assert.deepEqual([Modal.destroyed, codes(errors)], [['modal-mine'], ['budget_stop']]);

  await spared.destroy();
  for (let step = 0; step < 5; step++) await advance(10_000);
  assert.equal(polls(requests), 3);
});

test('a destroy that fails is told, and tried again at the next poll', async (t) => {
  const advance = mockClock(t);
  const { create, server, modal, errors } = wrap(['modal'], { stopOverBudget: true });
  await create();
  server.stops = listed('modal-1');
  t.mock.method(modal, 'remove', () => Promise.reject(new Error('vendor busy')), { times: 1 });
  await advance(10_000);
  await advance(10_000);
  assert.deepEqual([modal.destroyed, codes(errors)], [['modal-1'], ['stop_failed', 'budget_stop']]);
});

for (const stopOverBudget of [undefined, ' False ', 'maybe']) {
  test(`with stopOverBudget ${stopOverBudget}, nothing is polled`, async (t) => {
    const advance = mockClock(t);
    const { create, requests } = wrap(['modal'], { stopOverBudget });
    await create();
    await advance(60_000);
    assert.equal(polls(requests), 0);
  });
}
