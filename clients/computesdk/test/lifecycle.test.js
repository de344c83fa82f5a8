import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fakeProvider } from './support/provider.js';
import { mockClock, never, START, wrap } from './support/wrapper.js';

const minutesIn = (time) => (Date.parse(time) - START) / 60_000;
const resolves = (...names) => Object.fromEntries(names.map((name) => [name, async () => {}]));

async function setUp(t, name, { instance, ...options } = {}) {
  const advance = mockClock(t);
  const provider = fakeProvider(name, { instance });
  const wrapper = wrap([provider]);
  return {
    ...wrapper,
    provider,
    sandbox: await wrapper.create(options),
    wait: (minutes) => advance(minutes * 60_000),
    /** Each report as its type, its minute and the minute of its expiry. */
    timeline: async () =>
      (await wrapper.reports()).map(({ type, at, expires_at: end }) => `${type} ${minutesIn(at)}${end ? `-${minutesIn(end)}` : ''}`),
  };
}

for (const [way, destroy] of Object.entries({
  'the sandbox': (_cg, sandbox) => sandbox.destroy(),
  'the manager': (cg, sandbox) => cg.instances.destroy(sandbox.sandboxId),
})) {
  test(`a destroy through ${way} after the expiry reports a stop at the expiry`, async (t) => {
    const { cg, sandbox, wait, timeline } = await setUp(t, 'e2b');
    await wait(2);
    await sandbox.runCommand('ls');
    await wait(178);
    await destroy(cg, sandbox);
    assert.deepEqual(await timeline(), ['started 0-5', 'stopped 5']);
  });
}

test('a use after the expiry shows that the sandbox lived until then', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'e2b');
  await wait(40);
  await sandbox.filesystem.exists('/tmp');
  await wait(140);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-5', 'extended 40-40', 'stopped 40']);
});

test('a call that resolves with a failure, as on a sandbox that is gone, is no use', async (t) => {
  const { sandbox, provider, wait, timeline } = await setUp(t, 'e2b');
  await wait(40);
  provider.isAlive = false;
  assert.equal((await sandbox.runCommand('ls')).exitCode, 127);
  assert.equal(await sandbox.filesystem.exists('/tmp'), false);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-5', 'stopped 5']);
});

test('an idle limit moves with use, in few reports, and the last use is not left out', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'daytona');
  for (let minute = 1; minute <= 12; minute++) {
    await wait(1);
    await sandbox.runCommand('ls');
  }
  await wait(60);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-15', 'extended 4-19', 'extended 8-23', 'extended 12-27', 'stopped 27']);
});

test('a flush reports a use that was being held back', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'daytona');
  await wait(1);
  await sandbox.runCommand('ls');
  assert.deepEqual(await timeline(), ['started 0-15', 'extended 1-16']);
});

test('a sandbox with no end shows life hourly while it is used, and stops when it is destroyed', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'northflank');
  for (let step = 0; step < 5; step++) {
    await wait(30);
    await sandbox.runCommand('ls');
  }
  await wait(600);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0', 'extended 60', 'extended 120', 'stopped 750']);
});

test('a sandbox that sleeps when idle has a new run when a use wakes it', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'cloudflare');
  await wait(60);
  await sandbox.runCommand('ls');
  assert.deepEqual(await timeline(), ['started 0-10', 'resumed 60-70']);
});

test("E2B's own setTimeout, pause, connect and kill are followed", async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'e2b', { instance: resolves('setTimeout', 'pause', 'connect', 'kill') });
  await wait(1);
  await sandbox.getInstance().setTimeout(3_600_000);
  await wait(29);
  await sandbox.getInstance().pause();
  await wait(240);
  await sandbox.getInstance().connect({ timeoutMs: 1_800_000 });
  await wait(10);
  await sandbox.getInstance().kill();
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-5', 'extended 1-61', 'paused 30', 'resumed 270-300', 'stopped 280']);
});

test("E2B's getById lengthens a sandbox's life, and resumes one that is paused", async (t) => {
  const { cg, sandbox, wait, timeline } = await setUp(t, 'e2b', { instance: resolves('pause') });
  await wait(4);
  await cg.instances.getById('e2b-1');
  await wait(4);
  await sandbox.getInstance().pause();
  await wait(52);
  await cg.instances.getById('e2b-1');
  assert.deepEqual(await timeline(), ['started 0-5', 'extended 4-9', 'paused 8', 'resumed 60-65']);
});

test("E2B's getById takes the expiry that another process has set", async (t) => {
  const instance = { getInfo: async () => ({ endAt: new Date(START + 62 * 60_000) }) };
  const { cg, wait, timeline } = await setUp(t, 'e2b', { instance });
  await wait(2);
  await cg.instances.getById('e2b-1');
  await wait(0);
  assert.deepEqual(await timeline(), ['started 0-5', 'extended 2-62']);
});

test('an E2B sandbox that resumes by itself has a new run when it is used after its timeout', async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'e2b', { lifecycle: { onTimeout: 'pause', autoResume: true } });
  await wait(180);
  await sandbox.runCommand('ls');
  await wait(2);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-5', 'resumed 180-185', 'stopped 182']);
});

test('a sandbox is not idle while a command runs in it, but still ends with its lifetime', async (t) => {
  const instance = { sandbox: { exec: never } };
  for (const [minutes, last] of [[30, 'stopped 30'], [90, 'stopped 60']]) {
    await t.test(`destroyed after ${minutes} minutes`, async (t) => {
      const { sandbox, wait, timeline } = await setUp(t, 'modal', { instance, timeout: 3_600_000, idleTimeoutMs: 180_000 });
      void sandbox.getInstance().sandbox.exec('train');
      for (let minute = 0; minute < minutes; minute++) await wait(1);
      await sandbox.destroy();
      const reports = await timeline();
      assert.deepEqual([reports[1], reports.at(-1)], ['extended 1-4', last]);
    });
  }
});

test('a sandbox that its provider shows as running after its idle limit was kept alive by someone else', async (t) => {
  const { cg, wait, timeline } = await setUp(t, 'daytona', { instance: { state: 'started', autoStopInterval: 15 } });
  await wait(10);
  await cg.instances.list();
  await wait(170);
  await (await cg.instances.getById('daytona-1')).destroy();
  assert.deepEqual(await timeline(), ['started 0-15', 'extended 180-195', 'stopped 180']);
});

test("a look-up that hangs does not hold up the destroy of another process's sandbox", async (t) => {
  const advance = mockClock(t);
  const provider = fakeProvider('e2b');
  provider.sandbox.getById = never;
  const { cg, reports } = wrap([provider]);
  const destroyed = cg.instances.destroy('theirs');
  await advance(2_000);
  await destroyed;
  assert.deepEqual((await reports()).map(({ type }) => type), ['stopped']);
});

test("Vercel's extendTimeout adds to the lifetime", async (t) => {
  const { sandbox, wait, timeline } = await setUp(t, 'vercel', { instance: resolves('extendTimeout') });
  await wait(2);
  await sandbox.getInstance().extendTimeout(600_000);
  assert.deepEqual(await timeline(), ['started 0-5', 'extended 2-15']);
});

test("Daytona's own SDK counts as use, and can stop, start and lift the idle limit", async (t) => {
  const instance = { autoStopInterval: 30, process: resolves('codeRun'), ...resolves('stop', 'start', 'setAutostopInterval') };
  const { sandbox, wait, timeline } = await setUp(t, 'daytona', { instance });
  await wait(20);
  await sandbox.getInstance().process.codeRun('1');
  await wait(20);
  await instance.stop();
  await wait(20);
  await instance.start();
  await instance.setAutostopInterval(0);
  await wait(600);
  await sandbox.destroy();
  assert.deepEqual(await timeline(), ['started 0-30', 'extended 20-50', 'paused 40', 'resumed 60-90', 'extended 60-525660', 'stopped 660']);
});

test("a call on the vendor's SDK that fails changes nothing, and keeps its error", async (t) => {
  const refusal = new Error('too long');
  const { sandbox, timeline } = await setUp(t, 'e2b', { instance: { setTimeout: () => Promise.reject(refusal) } });
  await assert.rejects(sandbox.getInstance().setTimeout(1e9), (error) => error === refusal);
  assert.deepEqual(await timeline(), ['started 0-5']);
});

test("another process's sandbox gets no stop once it has ended, since the server has its real end", async () => {
  const daytona = fakeProvider('daytona', { instance: { state: 'stopped' } });
  await daytona.sandbox.create();
  for (const [provider, id] of [[daytona, 'daytona-1'], [fakeProvider('e2b'), 'gone']]) {
    const { cg, reports } = wrap([provider]);
    await cg.instances.destroy(id);
    assert.deepEqual([provider.destroyed, await reports()], [[id], []]);
  }
});

test("a use of another process's sandbox moves its expiry only where the sandbox shows its limit", async (t) => {
  mockClock(t);
  for (const [name, instance, expected] of [['daytona', { autoStopInterval: 30 }, [30]], ['modal', {}, []], ['beam', {}, []]]) {
    const provider = fakeProvider(name, { instance });
    const { sandboxId } = await provider.sandbox.create();
    const { cg, reports } = wrap([provider]);
    await (await cg.instances.getById(sandboxId)).runCommand('ls');
    assert.deepEqual((await reports()).map((event) => minutesIn(event.expires_at)), expected, name);
  }
});
