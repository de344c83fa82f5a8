import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DECISION_ID, mockClock, wrap } from './support/wrapper.js';

async function startOn(name, options) {
  const { create, reports } = wrap([name]);
  await create(options);
  return (await reports())[0];
}

test('a start and a stop carry these fields and times', async (t) => {
  const advance = mockClock(t);
  const { create, modal, reports } = wrap(['modal']);
  const start = modal.sandbox.create;
  modal.sandbox.create = (options) => new Promise((resolve) => setTimeout(() => resolve(start(options)), 700));

  const metadata = { agent: 'researcher' };
  const creating = create({ sizeClass: 'md', metadata });
  await advance(700);
  await advance(500);
  await (await creating).destroy();
  assert.equal(modal.creates[0].metadata, metadata);
  assert.deepEqual(await reports(), [
    {
      type: 'started',
      provider: 'modal',
      sandbox_id: 'modal-1',
      decision_id: DECISION_ID,
      size_class: 'md',
      metadata,
      create_requested_at: '2026-06-01T12:00:00.000Z',
      at: '2026-06-01T12:00:00.700Z',
      expires_at: '2026-06-01T12:05:00.700Z',
    },
    { type: 'stopped', provider: 'modal', sandbox_id: 'modal-1', at: '2026-06-01T12:00:01.200Z' },
  ]);
});

const minute = { timeout: 60_000 };
for (const [names, options, seconds] of [
  [['e2b', 'modal', 'vercel'], {}, 300],
  [['runloop'], {}, 1800],
  [['e2b', 'modal', 'vercel', 'runloop'], minute, 60],
  [['e2b', 'modal'], { timeoutMs: 90_000 }, 90],
  [['runloop'], { ...minute, launch_parameters: { keep_alive_time_seconds: 90 } }, 90],
  [['namespace'], minute, 3600],
  [['blaxel', 'beam', 'cloudflare'], minute, 60],
  [['daytona'], minute, 900],
  [['daytona'], { autoStopInterval: 5 }, 300],
  [['daytona'], { autoStopInterval: 0 }, undefined],
  [['beam'], {}, 300],
  [['cloudflare'], {}, 600],
  [['modal'], { timeout: 3_600_000, idleTimeoutMs: 120_000 }, 120],
  [['runloop'], { launch_parameters: { after_idle: { idle_time_seconds: 45, on_idle: 'suspend' } } }, 45],
  [['e2b'], { timeout: '60000' }, 60],
  [['blaxel'], {}, undefined],
  [['northflank', 'archil', 'own-cluster'], minute, undefined],
  [['e2b'], { timeout: Number.MAX_VALUE }, undefined],
  [['e2b'], { timeout: -1 }, undefined],
]) {
  test(`the lifetime on ${names.join(', ')} with ${JSON.stringify(options)} is ${seconds} s`, async () => {
    for (const name of names) {
      const start = await startOn(name, options);
      assert.equal(start.expires_at && (Date.parse(start.expires_at) - Date.parse(start.at)) / 1000, seconds, name);
    }
  });
}

test('strings under keys of up to 64 bytes are tags, kept as written, and nested values are not', async () => {
  const kept = { ' Agent ': ' Big ', empty: '', ['é'.repeat(32)]: 'fits', ['__proto__']: 'plain' };
  const metadata = { ...kept, nan: NaN, nested: { a: 'b' }, none: null, '': 'no key', ['é'.repeat(33)]: 'too long' };
  assert.deepEqual((await startOn('e2b', { metadata })).metadata, kept);
  for (const odd of ['text', ['a'], null]) assert.equal((await startOn('e2b', { metadata: odd })).metadata, undefined);
});

test('numbers and booleans become text, as they do over HTTP', async () => {
  const { metadata } = await startOn('e2b', { metadata: { customer_id: 42, ratio: 0.5, trial: false, big: 2n ** 64n } });
  assert.deepEqual(metadata, { customer_id: '42', ratio: '0.5', trial: 'false', big: '18446744073709551616' });
});

const image = 'python:3.12';
for (const [name, options, machine] of [
  ['modal', { cpu: 4, memoryMiB: 16384 }, { vcpus: 8, memory_mib: 16384 }],
  ['modal', { cpu: 1 }, { vcpus: 2, memory_mib: 128 }],
  ['modal', { gpu: 'H100:2' }, { gpu: 'H100:2' }],
  ['modal', { sizeClass: 'md', gpu: 'T4' }, { size_class: 'md', gpu: 'T4' }],
  ['beam', { cpu: 4, memory: 8192 }, { vcpus: 4, memory_mib: 8192 }],
  ['beam', { cpu: '500m', memory: '2Gi', gpu: 'A10G', gpuCount: 2 }, { vcpus: 0.5, memory_mib: 2048, gpu: 'A10G:2' }],
  ['beam', { gpu: ['A10G', 'H100'] }, { gpu: 1 }],
  ['daytona', { image, resources: { cpu: 4, memory: 8, gpu: 1 } }, { vcpus: 4, memory_mib: 8192, gpu: 1 }],
  ['daytona', { image, resources: { gpu: 1, gpuType: ['H100'] } }, { vcpus: 1, memory_mib: 1024, gpu: 'H100' }],
  ['daytona', { templateId: 'base', resources: { cpu: 4, memory: 8 } }, {}],
  ['vercel', { resources: { vcpus: 4 } }, { vcpus: 4, memory_mib: 8192 }],
  ['northflank', { deploymentPlan: 'nf-compute-400-16' }, { vcpus: 4, memory_mib: 16384 }],
  ['northflank', { deploymentPlan: 'nf-gpu-h100' }, { size_class: 'nf-gpu-h100' }],
  ['northflank', { cpu: 8, memory: 16384, gpu: 'H100' }, {}],
  ['runloop', { launch_parameters: { resource_size_request: 'LARGE' } }, { vcpus: 2, memory_mib: 8192 }],
  ['blaxel', { memory: 8192 }, { vcpus: 4, memory_mib: 8192 }],
  ['codesandbox', { vmTier: { cpuCores: 4, memoryGiB: 8 } }, { vcpus: 4, memory_mib: 8192 }],
  ['own-cluster', { cpus: 2, memoryMb: 3000 }, { vcpus: 2, memory_mib: 3000 }],
  ['own-cluster', { cpus: 'many', memoryMb: -1 }, {}],
]) {
  test(`${JSON.stringify(options)} on ${name} is reported as ${JSON.stringify(machine)}`, async () => {
    const start = await startOn(name, options);
    const fields = ['size_class', 'vcpus', 'memory_mib', 'gpu'].filter((key) => key in start);
    assert.deepEqual(Object.fromEntries(fields.map((key) => [key, start[key]])), machine);
  });
}

test('a value is cut to 256 bytes, between characters', async () => {
  const { metadata } = await startOn('e2b', { metadata: { ascii: 'a'.repeat(300), emoji: `a${'😀'.repeat(100)}` } });
  assert.deepEqual(metadata, { ascii: 'a'.repeat(256), emoji: `a${'😀'.repeat(63)}` });
});

test('of more than 20 tags, the first in sorted order stay', async () => {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const { metadata } = await startOn('e2b', { metadata: Object.fromEntries(letters.toReversed().map((key) => [key, 'x'])) });
  assert.deepEqual(Object.keys(metadata), letters.slice(0, 20));
});

test('tags are those of the moment of the call, though the caller reuses the object', async () => {
  const { create, reports } = wrap(['modal']);
  const metadata = {};
  await Promise.all(['one', 'two'].map((run) => create({ sizeClass: 'md', metadata: Object.assign(metadata, { run }) })));
  assert.deepEqual((await reports()).map((start) => start.metadata.run), ['one', 'two']);
});

test('a create succeeds though its report cannot be written', async () => {
  const { create, e2b, errors, reports } = wrap(['e2b', 'modal']);
  const nameless = {};
  e2b.sandbox.create = async () => nameless;
  const metadata = Object.defineProperty({}, 'trap', { enumerable: true, get: () => assert.fail('from a getter') });
  assert.equal(await create({ metadata }), nameless);
  assert.deepEqual(errors.map(({ code }) => code), ['reports_dropped', 'reports_dropped']);
  assert.deepEqual(await reports(), []);
});
