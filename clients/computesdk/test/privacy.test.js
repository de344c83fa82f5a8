import assert from 'node:assert/strict';
import { subscribe } from 'node:diagnostics_channel';
import { test } from 'node:test';
import { costgraph } from '@costgraph/computesdk';
import { compute } from 'computesdk';
import { serve } from './support/loopback.js';
import { fakeProvider } from './support/provider.js';
import { realDaytona, realNorthflank, VENDOR_KEYS } from './support/vendors.js';
import { DECISION_ID } from './support/wrapper.js';

const DOCUMENTED = {
  route: ['providers', 'size_class', 'vcpus', 'memory_mib', 'gpu', 'metadata'],
  started: [
    'type', 'provider', 'sandbox_id', 'at', 'create_requested_at', 'expires_at',
    'decision_id', 'reservation_id', 'size_class', 'vcpus', 'memory_mib', 'gpu', 'metadata',
  ],
  stopped: ['type', 'provider', 'sandbox_id', 'at'],
  failed: ['type', 'provider', 'at', 'decision_id', 'reservation_id', 'failure_class'],
};
const HEADERS_OF_FETCH = [
  'accept', 'accept-encoding', 'accept-language', 'connection', 'content-length', 'host', 'sec-fetch-mode', 'user-agent',
];

const undocumented = (object, allowed) => Object.keys(object).filter((key) => !allowed.includes(key));

test('AutoPilot receives the documented fields and nothing else, and vendors never see its key', async (t) => {
  const ports = new Set();
  subscribe('net.client.socket', ({ socket }) => socket.once('connect', () => ports.add(socket.remotePort)));
  const daytona = await realDaytona(t);
  const northflank = await realNorthflank(t);
  const autopilot = await serve(t, ({ body }) => ({
    body: { status: 'success', data: { decision_id: DECISION_ID, order: body.providers } },
  }));
  const providers = [daytona.provider, northflank.provider];
  const cg = costgraph({ apiKey: 'autopilot-key', baseUrl: autopilot.url, providers, routeTimeoutMs: 30_000 });
  const sdk = compute({ provider: cg });

  const options = {
    image: 'secret-registry/app:1',
    envs: { TOKEN: 'secret-variable' },
    metadata: { agent: 'researcher', config: { password: 'secret-nested' } },
  };
  const sandbox = await sdk.sandbox.create({ ...options, sizeClass: 'md' });
  assert.equal((await sandbox.runCommand('echo secret-command')).stdout, 'secret-output');
  await sandbox.destroy();
  daytona.refusal = { status: 400, body: { message: 'secret-refusal' } };
  await sdk.sandbox.destroy((await sdk.sandbox.create(options)).sandboxId);
  await cg.flush();

  const toVendors = JSON.stringify([daytona.requests, northflank.requests]);
  for (const secret of [VENDOR_KEYS.daytona, VENDOR_KEYS.northflank, 'secret-variable', 'secret-command', 'secret-registry']) {
    assert.ok(toVendors.includes(secret), `the vendor gets ${secret}`);
  }
  assert.doesNotMatch(toVendors, /autopilot-key/);
  assert.doesNotMatch(JSON.stringify(autopilot.requests), /secret/);
  assert.deepEqual(ports, new Set([daytona.port, northflank.port, autopilot.port]));

  const routes = autopilot.requests.filter(({ path }) => path.endsWith('/route'));
  const batches = autopilot.requests.filter((request) => !routes.includes(request));
  assert.deepEqual(routes.flatMap(({ body }) => undocumented(body, DOCUMENTED.route)), []);
  for (const { body } of batches) assert.deepEqual(Object.keys(body), ['events']);
  const events = batches.flatMap(({ body }) => body.events);
  assert.deepEqual(events.map(({ type }) => type), ['started', 'stopped', 'failed', 'started', 'stopped']);
  for (const event of events) assert.deepEqual(undocumented(event, DOCUMENTED[event.type]), []);
  for (const { path, headers } of autopilot.requests) {
    assert.match(path, /^\/api\/v1\/tenant\/sandboxes\/(route|events)$/);
    assert.deepEqual(undocumented(headers, HEADERS_OF_FETCH).sort(), ['content-type', 'x-api-key']);
  }
});

test('the key does not follow a redirect', async (t) => {
  const elsewhere = await serve(t, () => ({}));
  const autopilot = await serve(t, () => ({ status: 307, headers: { Location: elsewhere.url } }));
  const errors = [];
  const options = { apiKey: 'key', baseUrl: autopilot.url, routeTimeoutMs: 30_000 };
  const cg = costgraph({ ...options, providers: [fakeProvider('e2b')], onError: (error) => errors.push(error) });
  await cg.instances.create();
  await cg.flush(50);
  assert.equal(elsewhere.requests.length, 0);
  assert.match(errors[0].message, /307.*baseUrl/);
});
