import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** A provider that does no work and keeps nothing, so that all that is measured is the wrapper. */
export function instantProvider(name) {
  let count = 0;
  const done = async () => {};
  return { name, sandbox: { create: async () => ({ sandboxId: `${name}-${++count}`, destroy: done }), getById: done, destroy: done } };
}

export const createOptions = (run) => ({
  sizeClass: 'md',
  metadata: { agent: 'researcher', customer: `customer-${run % 500}`, run: `run-${run}` },
});

/** Stands in for AutoPilot on loopback, and counts what it is sent. */
export async function startServer() {
  const received = { routeCalls: 0, reports: 0 };
  const server = createServer(async (request, response) => {
    const { providers, events } = await json(request);
    if (events) received.reports += events.length;
    else received.routeCalls++;
    response.end(JSON.stringify({ status: 'success', data: { decision_id: crypto.randomUUID(), order: providers?.toReversed() } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => once(server.close(), 'close');
  return { baseUrl: `http://127.0.0.1:${server.address().port}`, received, stop };
}
