import { setImmediate } from 'node:timers/promises';
import { costgraph } from '@costgraph/computesdk';
import { fakeProvider } from './provider.js';

export const DECISION_ID = '7b0e4f0c-52f1-4c58-9d0b-3f6c1a2e8d44';

export const success = (data) => Response.json({ status: 'success', data });
export const failure = (status, headers) => Response.json({ status: 'error', message: `refused with ${status}` }, { status, headers });
export const never = () => new Promise(() => {});

/** The reverse of the caller's order, so that a routed create is easy to tell from one that was not. */
export const reversed = ({ providers }) => success({ decision_id: DECISION_ID, order: [...providers].reverse() });
export const accepted = ({ events }) => success({ accepted: events.length, duplicates: 0, rejected: [] });

/**
 * Wraps providers (or fakes of those names), with a fetch that stands in for AutoPilot.
 * A test changes the answers by assigning server.route, server.events and server.stops.
 */
export function wrap(providers, options = {}) {
  const server = { route: reversed, events: accepted, stops: () => success({ sandboxes: [] }) };
  const requests = [];
  const routeCalls = [];
  const batches = [];
  const errors = [];
  const wrapped = providers.map((provider) => (typeof provider === 'string' ? fakeProvider(provider) : provider));
  const cg = costgraph({
    apiKey: 'test-key',
    providers: wrapped,
    routeTimeoutMs: 30_000, // A busy machine must not decide a test.
    onError: (error) => errors.push(error),
    fetch(url, init) {
      requests.push({ url, ...init });
      if (url.endsWith('/stops')) return server.stops();
      const body = JSON.parse(init.body);
      if (url.endsWith('/route')) {
        routeCalls.push(body);
        return server.route(body);
      }
      batches.push(body.events);
      return server.events(body);
    },
    ...options,
  });
  return {
    cg,
    server,
    requests,
    routeCalls,
    batches,
    errors,
    ...Object.fromEntries(wrapped.map((provider) => [provider.name, provider])),
    create: cg.instances.create,
    /** Flushes, and returns every event sent so far. */
    async reports() {
      await cg.flush();
      return batches.flat();
    },
  };
}

/** Lets pending promises and response bodies finish, without moving a mocked clock. */
export async function flushPromises() {
  for (let turn = 0; turn < 3; turn++) await setImmediate();
}

export const codes = (errors) => errors.map(({ code }) => code);

export const START = Date.parse('2026-06-01T12:00:00Z');

/** Stops the clock, and returns a function that moves it on. */
export function mockClock(t) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'], now: START });
  return async (ms) => {
    await flushPromises();
    t.mock.timers.tick(ms);
    await flushPromises();
  };
}
