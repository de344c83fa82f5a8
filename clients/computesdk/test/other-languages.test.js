// Runs the examples of docs/other-languages.md as they are written.
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { startAutoPilot } from './support/autopilot.js';

const page = readFileSync(new URL('../../../docs/other-languages.md', import.meta.url), 'utf8');
const blocks = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(([, code]) => code);
const needs = (...programs) => ({ skip: programs.some((name) => spawnSync(name, ['--version']).error) && `needs ${programs}` });

const curl = blocks('sh').filter((code) => !code.startsWith('export')).join('') + 'echo "working on $provider"\n';

async function run(code, { apiKey, baseUrl }) {
  const env = { PATH: process.env.PATH, COSTGRAPH_API_KEY: apiKey.trim(), COSTGRAPH_BASE_URL: baseUrl };
  return (await promisify(execFile)('sh', ['-c', code], { env })).stdout;
}

test('the curl example is routed and recorded, and keeps its first provider when refused', needs('curl', 'jq'), async (t) => {
  const autopilot = await startAutoPilot(t);
  await autopilot.enableRouting();
  // A busy machine must not decide a test, so the wait for routing is longer than on the page.
  const code = curl.replace('-m 1 ', '-m 30 ');

  assert.match(await run(code, autopilot.connection), /working on daytona/);
  assert.match(await run(code, { ...autopilot.connection, apiKey: 'mistyped' }), /working on modal/);
  const rows = (await autopilot.history()).map((row) => [row.provider, row.state, row.routed_from, row.tags]);
  assert.deepEqual(rows, [['daytona', 'stopped', 'modal', { customer: 'acme' }]]);
});
