import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DECISION_ID, mockClock, wrap } from './support/wrapper.js';

const errorWith = (message, fields) => Object.assign(new Error(message), fields);
const summary = (events) => events.map(({ type, provider }) => `${type} ${provider}`);

test('an unsized create goes down the list until a provider succeeds', async () => {
  const { create, e2b, modal, reports } = wrap(['e2b', 'modal', 'beam']);
  e2b.createError = errorWith('down', { fallback: 0 });
  modal.createError = 'not even an Error';
  assert.equal((await create()).sandboxId, 'beam-1');
  assert.deepEqual(summary(await reports()), ['failed e2b', 'failed modal', 'started beam']);
});

test('when all fail, the error holds each of theirs', async () => {
  const { create, e2b, modal } = wrap(['e2b', 'modal']);
  e2b.createError = new Error('first reason');
  modal.createError = new Error('second reason');
  await assert.rejects(create(), {
    name: 'AggregateError',
    message: /e2b: first reason\n- modal: second reason/,
    errors: [e2b.createError, modal.createError],
  });
});

for (const [when, { options, settings, fields }] of Object.entries({
  'the create has a size': { options: { sizeClass: 'md' }, settings: { apiKey: '' } },
  'the provider was named': { options: { provider: 'modal' } },
  'the error is an abort': { fields: { name: 'AbortError' } },
  'fallbackOnError is false': { settings: { fallbackOnError: false } },
})) {
  test(`no second provider is tried when ${when}`, async () => {
    const { create, modal, beam } = wrap(['modal', 'beam'], settings);
    modal.createError = errorWith('refused', fields);
    await assert.rejects(create(options), (error) => error === modal.createError);
    assert.deepEqual(beam.creates, []);
  });
}

for (const [reason, reported] of [[undefined, []], [new DOMException('late', 'TimeoutError'), ['timeout']]]) {
  test(`a signal that aborts with ${reason?.name ?? 'no reason'} ends the create, whatever the provider throws`, async () => {
    const { create, modal, beam, reports } = wrap(['modal', 'beam']);
    const controller = new AbortController();
    modal.sandbox.create = async () => {
      controller.abort(reason);
      throw new Error('socket closed');
    };
    await assert.rejects(create({ signal: controller.signal }), /socket closed/);
    assert.deepEqual(beam.creates, []);
    assert.deepEqual((await reports()).map((event) => event.failure_class), reported);
  });
}

test('a routed create that fails is reported with its decision, and without its text', async (t) => {
  mockClock(t);
  const { create, beam, reports } = wrap(['modal', 'beam']);
  beam.createError = new Error('Quota exceeded for account 1234');
  await assert.rejects(create({ sizeClass: 'md' }), /Quota/);
  assert.deepEqual(await reports(), [
    { type: 'failed', provider: 'beam', decision_id: DECISION_ID, at: '2026-06-01T12:00:00.000Z', failure_class: 'quota' },
  ]);
});

test('failures in one millisecond stay distinct', async (t) => {
  mockClock(t);
  const { create, e2b, reports } = wrap(['e2b']);
  e2b.createError = new Error('down');
  await Promise.allSettled([create(), create(), create()]);
  assert.equal(new Set((await reports()).map(({ at }) => at)).size, 3);
});

for (const [error, failureClass] of [
  [new Error('Rate limit reached for this API key'), 'quota'],
  [errorWith('refused', { status: 429 }), 'quota'],
  [new Error('Missing Beam token.'), 'auth'],
  [new Error('Request failed with status code 403'), 'auth'],
  [new Error('No capacity in this region'), 'capacity'],
  [errorWith('refused', { statusCode: 503 }), 'capacity'],
  [errorWith('connect', { code: 'ETIMEDOUT' }), 'timeout'],
  [new Error('Unexpected token < in JSON'), 'other'],
  [{}, 'other'],
]) {
  test(`${error.message ?? 'an empty object'} ${JSON.stringify(error)} is classed as ${failureClass}`, async () => {
    const { create, e2b, reports } = wrap(['e2b']);
    e2b.createError = error;
    await assert.rejects(create(), (thrown) => thrown === error);
    assert.equal((await reports())[0].failure_class, failureClass);
  });
}
