// The real provider packages, each pointed at a loopback stand-in for its vendor's API.
import { randomUUID } from 'node:crypto';
import { serve } from './loopback.js';

process.env.NO_PROXY = process.env.no_proxy = '127.0.0.1';

export const VENDOR_KEYS = {
  daytona: 'secret-daytona-key',
  northflank: 'secret-northflank-token',
  e2b: `e2b_${'5ec2e7'.repeat(6)}5ec2`,
};

const E2B_TEMPLATES = { md: { cpuCount: 2, memoryMB: 4096 }, big: { cpuCount: 8, memoryMB: 8192 } };

const notFound = { status: 404, body: { message: 'not found', error: { status: 404, message: 'not found' } } };

/** Keeps a vendor's sandboxes. Setting `refusal` on the result makes it answer creates with that. */
async function fakeVendor(t, { createPath, itemPath, describe, envelope = (item) => item, other = () => notFound }) {
  const vendor = { live: new Map(), creates: [], refusal: undefined };
  const server = await serve(t, (request) => {
    const { method, path, body } = request;
    if (method === 'POST' && path === createPath) {
      if (vendor.refusal) return vendor.refusal;
      vendor.creates.push(body);
      const item = describe(body, server.url);
      vendor.live.set(item.id, item);
      return { body: envelope(item) };
    }
    const id = itemPath.exec(path)?.[1];
    if (!id) return other(request);
    const item = vendor.live.get(id);
    if (method === 'DELETE') vendor.live.delete(id);
    return item ? { body: envelope(item) } : notFound;
  });
  return Object.assign(vendor, server);
}

/** `shown` is what the vendor says of each sandbox, beyond its id and state. */
export async function realDaytona(t, shown) {
  const vendor = await fakeVendor(t, {
    createPath: '/sandbox',
    itemPath: /^\/sandbox\/([^/?]+)/,
    describe: ({ labels }, url) => ({ id: randomUUID(), state: 'started', labels, toolboxProxyUrl: `${url}/toolbox`, ...shown }),
    other: ({ path }) => (path.endsWith('/process/execute') ? { body: { exitCode: 0, result: 'secret-output' } } : notFound),
  });
  process.env.DAYTONA_API_URL = vendor.url;
  const { daytona } = await import('@computesdk/daytona');
  return Object.assign(vendor, { provider: daytona({ apiKey: VENDOR_KEYS.daytona }) });
}

export async function realNorthflank(t) {
  const vendor = await fakeVendor(t, {
    createPath: '/v1/projects/agents/services/deployment',
    itemPath: /^\/v1\/projects\/agents\/services\/([^/?]+)/,
    describe: ({ name }) => ({ id: name, name, createdAt: new Date().toISOString() }),
    envelope: (data) => ({ data }),
  });
  const { northflank } = await import('@computesdk/northflank');
  return Object.assign(vendor, { provider: northflank({ token: VENDOR_KEYS.northflank, projectId: 'agents', host: vendor.url }) });
}

export async function realE2B(t, config) {
  const vendor = await fakeVendor(t, {
    createPath: '/v2/sandboxes',
    itemPath: /^(?:\/v2)?\/sandboxes\/([^/?]+)/,
    describe: ({ templateID, timeout }) => ({ id: randomUUID(), templateID, endAt: new Date(Date.now() + timeout * 1000) }),
    envelope: ({ id, templateID, endAt }) => ({ sandboxID: id, envdVersion: '0.4.0', endAt, ...E2B_TEMPLATES[templateID] }),
  });
  process.env.E2B_API_URL = process.env.E2B_SANDBOX_URL = vendor.url;
  const { e2b } = await import('@computesdk/e2b');
  return Object.assign(vendor, { provider: e2b({ apiKey: VENDOR_KEYS.e2b, ...config }) });
}
