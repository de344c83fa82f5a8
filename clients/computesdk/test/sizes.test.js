import assert from 'node:assert/strict';
import { test } from 'node:test';
import { InstanceSizeError } from '@costgraph/computesdk';
import { fakeProvider, nativeSizes } from './support/provider.js';
import { wrap } from './support/wrapper.js';

const SIZES = ['xs', 'sm', 'md', 'lg', 'xl', '2xl'];
const image = 'python:3.12';

const sizeError = (code, pattern = /./) => (error) => {
  assert.ok(error instanceof InstanceSizeError);
  assert.deepEqual([error.name, error.code, error.fallback], ['InstanceSizeError', code, false]);
  assert.match(error.message, /^sizeClass: /);
  assert.match(error.message, pattern);
  return true;
};

const runloopSize = (name, cores, gb) => ({
  launch_parameters: { resource_size_request: name, ...(cores && { custom_cpu_cores: cores, custom_gb_memory: gb }) },
});

// From xs upward. A provider refuses the sizes past the end of its list.
const CREATE_OPTIONS = {
  beam: [[1, 1024], [1, 2048], [2, 4096], [4, 8192], [8, 16384]].map(([cpu, memory]) => ({ cpu, memory })),
  daytona: [[1, 1], [1, 2], [2, 4], [4, 8]].map(([cpu, memory]) => ({ resources: { cpu, memory } })),
  modal: [[0.5, 1024], [0.5, 2048], [1, 4096], [2, 8192], [4, 16384], [8, 32768]]
    .map(([cpu, memoryMiB]) => ({ cpu, cpuLimit: cpu, memoryMiB })),
  northflank: ['100-1', '100-2', '200', '400', '800-16', '1600-32'].map((plan) => ({ deploymentPlan: `nf-compute-${plan}` })),
  runloop: [['SMALL'], ['SMALL'], ['MEDIUM'], ['CUSTOM_SIZE', 4, 8], ['CUSTOM_SIZE', 8, 16], ['CUSTOM_SIZE', 16, 32]]
    .map((row) => runloopSize(...row)),
  vercel: [1, 1, 2, 4, 8].map((vcpus) => ({ resources: { vcpus } })),
  e2b: [],
  namespace: [],
  constructor: [],
};

for (const [name, expected] of Object.entries(CREATE_OPTIONS)) {
  test(`a provider named ${name} takes ${expected.length} sizes, with its own options in place of sizeClass`, async () => {
    const wrapper = wrap([name]);
    for (const [index, sizeClass] of SIZES.entries()) {
      const creating = wrapper.create({ sizeClass, image });
      await (expected[index] ? creating : assert.rejects(creating, sizeError('unsupported', new RegExp(name))));
    }
    assert.deepEqual(wrapper[name].creates, expected.map((options) => ({ image, ...options })));
  });
}

test('sizes and provider names are read in any case, and the options are left as they were', async () => {
  const { create, Modal, routeCalls } = wrap(['Modal']);
  await create(Object.freeze({ sizeClass: ' 2XL ', timeout: 1000 }));
  assert.deepEqual(Modal.creates, [{ timeout: 1000, cpu: 8, cpuLimit: 8, memoryMiB: 32768 }]);
  assert.deepEqual(routeCalls, [{ providers: ['Modal'], size_class: '2xl' }]);
});

test('Daytona takes a size only from an image', async () => {
  const { create, routeCalls, reports } = wrap(['daytona']);
  for (const options of [{}, { image, snapshotId: 'snap' }, { image, templateId: 'base' }]) {
    await assert.rejects(create({ sizeClass: 'md', ...options }), sizeError('unsupported', /only with image/));
  }
  assert.deepEqual([routeCalls, await reports()], [[], []]);
});

test('Runloop and Vercel sit out xs while another provider creates it exactly', async () => {
  for (const exact of ['beam', fakeProvider('archil', { sizes: nativeSizes('supported', { vcpus: 1, memoryMiB: 1024 }) })]) {
    const { create, routeCalls } = wrap(['vercel', exact, 'runloop']);
    await create({ sizeClass: 'xs' });
    assert.deepEqual(routeCalls, [{ providers: [exact.name ?? exact], size_class: 'xs' }]);
  }
});

test('otherwise xs is routed and reported as the size that they create', async () => {
  const { create, routeCalls, reports } = wrap(['vercel', 'daytona', 'runloop']);
  await create({ sizeClass: 'xs' });
  assert.deepEqual(routeCalls, [{ providers: ['vercel', 'runloop'], vcpus: 1, memory_mib: 2048 }]);
  const [start] = await reports();
  assert.deepEqual([start.provider, start.size_class, start.vcpus, start.memory_mib], ['runloop', undefined, 1, 2048]);
});

test('a named Vercel creates xs even beside an exact provider', async () => {
  const { create, vercel } = wrap(['beam', 'vercel']);
  await create({ sizeClass: 'xs', provider: 'vercel' });
  assert.deepEqual(vercel.creates, [{ resources: { vcpus: 1 } }]);
});

test('a provider that sizes natively gets sizeClass, and is reported at the shape it declares', async () => {
  const sizes = nativeSizes('supported', { vcpus: 2, memoryMiB: 8192 });
  const { create, modal, reports } = wrap([fakeProvider('modal', { sizes, modern: true })]);
  await create({ sizeClass: 'MD' });
  assert.deepEqual(modal.creates, [{ sizeClass: 'md' }]);
  const [start] = await reports();
  assert.deepEqual([start.sandbox_id, start.size_class, start.vcpus, start.memory_mib], ['modal-1', undefined, 2, 8192]);
});

test('the mapping stands in for a native answer of unknown, and for no other', async () => {
  const { create, beam } = wrap([fakeProvider('beam', { sizes: nativeSizes('unknown') })]);
  await create({ sizeClass: 'md' });
  assert.deepEqual(beam.creates, [{ cpu: 2, memory: 4096 }]);

  for (const status of ['unsupported', 'unconfigured', 'unavailable', 'requires-build']) {
    const refusing = wrap([fakeProvider('beam', { sizes: nativeSizes(status) })]);
    await assert.rejects(refusing.create({ sizeClass: 'md' }), sizeError(status, /beam: it says/));
  }
  const unmapped = wrap([fakeProvider('archil', { sizes: nativeSizes('unknown') })]);
  await assert.rejects(unmapped.create({ sizeClass: 'md' }), sizeError('unknown'));
});

test('a member named sizes that is not of the contract is ignored', async () => {
  for (const sizes of [['small', 'large'], { resolve: () => assert.fail('unrelated') }, { ...nativeSizes('unsupported'), contract: 'v2' }]) {
    const { create, beam } = wrap([fakeProvider('beam', { sizes })]);
    await create({ sizeClass: 'md' });
    assert.deepEqual(beam.creates, [{ cpu: 2, memory: 4096 }]);
  }
});

test('a provider whose sizes member throws does not stop the others', async () => {
  const { create } = wrap(['modal', fakeProvider('archil', { sizes: { ...nativeSizes(), resolve: () => assert.fail('broken') } })]);
  assert.equal((await create({ sizeClass: 'md' })).sandboxId, 'modal-1');
});

test('an unknown size is invalid', async () => {
  const { create } = wrap(['modal']);
  for (const sizeClass of ['medium', '', 2, 'toString']) {
    await assert.rejects(create({ sizeClass }), sizeError('invalid', /xs, sm, md, lg, xl, 2xl/));
  }
});

test('a resource option beside sizeClass is a conflict, unless it is unset', async () => {
  const { create, modal } = wrap(['modal']);
  const names = 'cpu cpuLimit cpus vcpus memory memoryMiB memMiB memoryMb resources launch_parameters deploymentPlan size vmTier';
  for (const name of names.split(' ')) {
    await assert.rejects(create({ sizeClass: 'md', [name]: 0 }), sizeError('conflict', new RegExp(name)));
  }
  await create({ sizeClass: 'md', cpu: undefined });
  assert.deepEqual(modal.creates, [{ cpu: 1, cpuLimit: 1, memoryMiB: 4096 }]);
});

test('the sizes member answers compute for the whole list', () => {
  const { sizes } = wrap(['e2b', 'daytona', 'vercel']).cg;
  assert.equal(sizes.contract, 'computesdk.instance-sizes.v1');
  assert.deepEqual(sizes.resolve('xs'), {
    requested: { sizeClass: 'xs', vcpus: 1, memoryMiB: 1024 },
    provenance: 'adapter-declared',
    status: 'supported',
    resolved: { vcpus: 1, memoryMiB: 1024 },
    nativeOptions: {},
  });
  assert.deepEqual(sizes.list().map(({ status }) => status), [...Array(5).fill('supported'), 'unsupported']);
  assert.match(sizes.resolve('2xl').reason, /e2b: .*daytona: .*vercel: /);
  assert.equal(sizes.resolve('md', { provider: 'daytona' }).status, 'unsupported');
  assert.equal(sizes.resolve('md', { provider: 'daytona', image }).status, 'supported');
});
