// Kills the real server, or the app, under load. AUTOPILOT_TEST_OUTAGE_SECONDS sets how long the server stays away.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { costgraph } from '@costgraph/computesdk';
import { fileSpool } from '@costgraph/computesdk/node';
import { startAutoPilot } from './support/autopilot.js';
import { fakeProvider } from './support/provider.js';
import { scratchFolder } from './support/scratch.js';
import { codes } from './support/wrapper.js';

const OUTAGE_MS = Number(process.env.AUTOPILOT_TEST_OUTAGE_SECONDS ?? 60) * 1000;

test('with the server killed under load, no report is lost', async (t) => {
  const autopilot = await startAutoPilot(t);
  const errors = [];
  const cg = costgraph({ ...autopilot.connection, providers: [fakeProvider('modal')], onError: (error) => errors.push(error) });
  let count = 0;
  async function workFor(ms) {
    for (const end = Date.now() + ms; Date.now() < end; count++) {
      const sandbox = await cg.instances.create({ sizeClass: 'md' });
      await setTimeout(15);
      await sandbox.destroy();
    }
  }

  await workFor(2_500);
  await autopilot.stop();
  await workFor(OUTAGE_MS);
  await Promise.all([autopilot.restart(), workFor(1_000)]);
  await cg.flush(120_000);

  const { sandboxes, running } = await autopilot.totals();
  t.diagnostic(`${count} sandboxes`);
  assert.deepEqual([sandboxes, running], [count, 0]);
  assert.ok(!codes(errors).includes('reports_dropped'));
});

/** Runs an app until it has printed some lines, kills it, and returns every line that it printed. */
async function runAndKill(settings, lineCount) {
  const script = fileURLToPath(new URL('support/busy-app.js', import.meta.url));
  const child = spawn(process.execPath, [script, JSON.stringify(settings)], { stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = [];
  for await (const line of createInterface({ input: child.stdout })) {
    if (lines.push(line) === lineCount) child.kill('SIGKILL');
  }
  return lines;
}

test('with apps that share a spool killed, with the server up and down, the next one delivers everything', async (t) => {
  const autopilot = await startAutoPilot(t);
  const settings = { connection: autopilot.connection, folder: scratchFolder(t) };
  const crashes = async () => (await Promise.all([1, 150, 251].map((lineCount) => runAndKill(settings, lineCount)))).flat();

  const lines = await crashes();
  await autopilot.stop();
  lines.push(...(await crashes()));
  await autopilot.restart();
  await costgraph({ ...autopilot.connection, providers: [fakeProvider('modal')], spool: fileSpool(settings.folder) }).flush(120_000);

  const rows = await autopilot.history();
  const recorded = new Set(rows.flatMap(({ sandbox_id: id, state }) => [`started ${id}`, `${state} ${id}`]));
  assert.ok(lines.length >= 804);
  assert.deepEqual(lines.filter((line) => !recorded.has(line)), []);
  assert.equal(new Set(rows.map((row) => row.sandbox_id)).size, rows.length);
});
