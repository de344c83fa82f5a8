// Runs the examples of docs/other-languages.md as they are written.
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { startAutoPilot } from './support/autopilot.js';

const page = readFileSync(new URL('../../../docs/other-languages.md', import.meta.url), 'utf8');
const blocks = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(([, code]) => code);
const needs = (...programs) => ({ skip: programs.some((name) => spawnSync(name, ['--version']).error) && `needs ${programs}` });

const curl = blocks('sh').filter((code) => !code.startsWith('export')).join('') + 'echo "working on $provider"\n';
const [python] = blocks('python');

async function run(command, code, { apiKey, baseUrl }) {
  const env = { PATH: process.env.PATH, COSTGRAPH_API_KEY: apiKey.trim(), COSTGRAPH_BASE_URL: baseUrl };
  return (await promisify(execFile)(command, ['-c', code], { env })).stdout;
}

for (const [name, command, code, options] of [
  // A busy machine must not decide a test, so the waits for routing are longer than on the page.
  ['curl', 'sh', curl.replace('-m 1 ', '-m 30 '), needs('curl', 'jq')],
  ['Python', 'python3', python.replace('timeout=0.3', 'timeout=30'), needs('python3')],
]) {
  test(`the ${name} example is routed and recorded, and keeps its first provider when refused`, options, async (t) => {
    const autopilot = await startAutoPilot(t);
    await autopilot.enableRouting();

    assert.match(await run(command, code, autopilot.connection), /working on daytona/);
    assert.match(await run(command, code, { ...autopilot.connection, apiKey: 'mistyped' }), /working on modal/);
    const rows = (await autopilot.history()).map((row) => [row.provider, row.state, row.routed_from, row.tags]);
    assert.deepEqual(rows, [['daytona', 'stopped', 'modal', { customer: 'acme' }]]);
  });
}

test('the Python example reports from an atexit handler', needs('python3'), async (t) => {
  const autopilot = await startAutoPilot(t);
  const atExit = 'import atexit\natexit.register(report, type="started", provider="e2b", sandbox_id="late")';
  await run('python3', python + atExit, autopilot.connection);
  assert.ok((await autopilot.history()).some((row) => row.sandbox_id === 'late'));
});

test('the Python example does not send the key after a redirect', needs('python3'), async (t) => {
  const keysRedirected = new Set();
  const server = createServer(({ url, headers }, response) => {
    if (url === '/elsewhere') keysRedirected.add(headers['x-api-key']);
    response.writeHead(url === '/elsewhere' ? 404 : 302, { Location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());

  await run('python3', python, { apiKey: 'key', baseUrl: `http://127.0.0.1:${server.address().port}` });
  assert.deepEqual([...keysRedirected], [undefined]);
});
