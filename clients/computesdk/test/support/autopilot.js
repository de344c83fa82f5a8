// The real server, on a throwaway database.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const EMAIL = 'owner@example.com';
const PASSWORD = 'a long enough password';

const scratch = mkdtempSync(join(tmpdir(), 'autopilot-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

const binary = process.env.AUTOPILOT_BIN || build();

function build() {
  const path = join(scratch, 'autopilot');
  execFileSync('go', ['build', '-o', path, './cmd/autopilot'], { cwd: new URL('../../../..', import.meta.url) });
  return path;
}

export async function startAutoPilot(t) {
  const db = ['--db', join(mkdtempSync(join(scratch, 'db-')), 'autopilot.db')];
  const owner = [...db, '--email', EMAIL, '--org', 'Acme'];
  execFileSync(binary, ['user', 'add', ...owner, '--role', 'owner'], { input: PASSWORD });
  const apiKey = execFileSync(binary, ['key', 'create', ...owner, '--scopes', 'sandbox:route'], { encoding: 'utf8' });

  let child;
  let exited;
  const serve = (address) => {
    child = spawn(binary, ['serve', ...db, '--addr', address], { stdio: ['ignore', 'pipe', 'inherit'] });
    exited = once(child, 'exit');
    return listeningAddress(child);
  };
  const stop = () => {
    child.kill('SIGKILL');
    return exited;
  };
  t.after(stop);
  const baseUrl = await serve('127.0.0.1:0');
  const cookie = await signIn(baseUrl);

  async function call(method, path, body) {
    const url = `${baseUrl}/api/v1/tenant/${path}`;
    const response = await fetch(url, { method, headers: { cookie }, body: JSON.stringify(body) });
    const answer = await response.json();
    assert.equal(response.status, 200, answer.message);
    return answer.data;
  }

  return {
    // The key keeps the newline that the command prints, as it does when an app reads it from a file.
    connection: { apiKey, baseUrl },
    enableRouting: () => call('PUT', 'sandboxes/autopilot/settings', { enabled: true }),
    history: async () => (await call('GET', 'sandboxes/autopilot/history?limit=1000')).sandboxes,
    totals: async () => (await call('GET', 'sandboxes/autopilot/report')).totals,
    setBudget: (budget) => call('PUT', 'budgets', { period: 'month', action: 'block', ...budget }),
    page: async (path) => (await fetch(baseUrl + path, { headers: { cookie } })).text(),
    freeze: () => child.kill('SIGSTOP'),
    thaw: () => child.kill('SIGCONT'),
    stop,
    restart: () => serve(new URL(baseUrl).host),
  };
}

async function listeningAddress(child) {
  for await (const line of createInterface({ input: child.stdout })) {
    const address = /^Listening on (\S+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error('The server ended before it listened.');
}

async function signIn(baseUrl) {
  const body = new URLSearchParams({ email: EMAIL, password: PASSWORD });
  const response = await fetch(`${baseUrl}/login`, { method: 'POST', body, redirect: 'manual' });
  assert.equal(response.status, 303);
  return response.headers.getSetCookie().map((header) => header.split(';')[0]).join('; ');
}
