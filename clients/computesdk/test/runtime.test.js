import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { createContext, runInContext } from 'node:vm';
import { fakeProvider } from './support/provider.js';
import { accepted, reversed } from './support/wrapper.js';

/** Runs a script in a process of its own, and returns what `result` holds when that process ends by itself. */
async function resultAtExit(script, result) {
  const source = `
    import { failure, never, wrap } from ${JSON.stringify(new URL('support/wrapper.js', import.meta.url))};
    const { cg, create, server, batches, modal } = wrap(['modal', 'beam'], { routeTimeoutMs: 20 });
    process.on('exit', () => console.log(JSON.stringify(${result})));
    ${script}`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', source]);
  return JSON.parse(stdout);
}

test('a queued report does not keep the process alive', async () => {
  assert.equal(await resultAtExit('await create();', 'batches.length'), 0);
});

test('nor does a retry', async () => {
  const script = 'server.events = () => failure(503, { "Retry-After": "30" }); await create(); await cg.flush(20);';
  assert.equal(await resultAtExit(script, 'batches.length'), 1);
});

test('the process does stay alive for a create that waits for routing, and for a flush that retries', async () => {
  const script = `
    server.route = never;
    server.events = () => failure(batches.length === 1 ? 503 : 400);
    await create({ sizeClass: 'md' });
    await cg.flush();`;
  assert.deepEqual(await resultAtExit(script, '[modal.creates.length, batches.length]'), [1, 2]);
});

/** Loads the built package where only web APIs exist, and where computesdk exports what the test says. */
function loadWithoutNode(computesdk) {
  const context = createContext({
    AbortController,
    TextDecoder,
    URL,
    TextEncoder,
    clearTimeout,
    setTimeout: (run, ms) => Number(setTimeout(run, ms)),
  });
  const modules = new Map();
  const load = (url) => {
    if (!modules.has(url.href)) {
      modules.set(url.href, {});
      const require = (name) => (name === 'computesdk' ? computesdk : load(new URL(name, url)));
      runInContext(`(exports, require) => {${readFileSync(url, 'utf8')}\n}`, context)(modules.get(url.href), require);
    }
    return modules.get(url.href);
  };
  return load(new URL('../dist/cjs/index.js', import.meta.url));
}

test('it routes and reports with web APIs alone', async () => {
  const events = [];
  const fetch = async (url, init) => {
    const body = JSON.parse(init.body);
    events.push(...(body.events ?? []));
    return url.endsWith('/route') ? reversed(body) : accepted(body);
  };
  const providers = [fakeProvider('modal'), fakeProvider('beam')];
  const cg = loadWithoutNode({}).costgraph({ apiKey: 'key', providers, fetch, routeTimeoutMs: 30_000 });
  await (await cg.instances.create({ sizeClass: 'md', metadata: { note: 'x'.repeat(300) } })).destroy();
  await cg.flush();
  assert.deepEqual(events.map(({ type, provider }) => `${type} ${provider}`), ['started beam', 'stopped beam']);
});

test("size errors are of ComputeSDK's own class when it has one", async () => {
  class InstanceSizeError extends Error {
    constructor(code, message, resolution) {
      super(`sizeClass: ${message}`);
      Object.assign(this, { code, resolution });
    }
  }
  const cg = loadWithoutNode({ InstanceSizeError }).costgraph({ apiKey: '', providers: [fakeProvider('e2b')] });
  const error = await cg.instances.create({ sizeClass: 'md' }).catch((thrown) => thrown);
  assert.ok(error instanceof InstanceSizeError);
  assert.deepEqual([error.code, error.resolution.requested.vcpus], ['unsupported', 2]);
  assert.match(error.message, /^sizeClass: no provider/);
});
