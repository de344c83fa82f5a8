import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileSpool } from '@costgraph/computesdk/node';
import { scratchFolder } from './support/scratch.js';
import { accepted, codes, failure, never, wrap } from './support/wrapper.js';

const ids = (events) => events.map((event) => event.sandbox_id).sort();

function setUp(t) {
  const folder = join(scratchFolder(t), 'spool');
  return {
    folder,
    open: (options) => wrap(['e2b'], { spool: fileSpool(folder), ...options }),
    files: () => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.json')).map((name) => join(folder, name)),
  };
}

/** Leaves one report in the spool, from a process that will never send it. */
async function abandon(open, name, options) {
  const { create, server } = open(options);
  server.events = never;
  await create({ name });
}

test('a report is on disk when the create returns, for its owner alone, until the server has it', async (t) => {
  const { open, files } = setUp(t);
  const { create, reports } = open();
  await create();
  const [file] = files();
  const stored = readFileSync(file, 'utf8');
  assert.equal(statSync(file).mode & 0o077, 0);
  assert.doesNotMatch(file + stored, /test-key/);
  assert.deepEqual(await reports(), [JSON.parse(stored)]);
  assert.deepEqual(files(), []);
});

test("the next process sends what others left, but not another organization's", async (t) => {
  const { open, files } = setUp(t);
  await abandon(open, 'first');
  await abandon(open, 'stranger', { apiKey: 'another-key' });
  assert.deepEqual(ids(await open().reports()), ['first']);
  assert.equal(files().length, 1);
});

test('reports stay through a refused key, and with a tenantId the next key sends them', async (t) => {
  const { open } = setUp(t);
  const { create, server, errors, reports } = open({ tenantId: 'acme' });
  server.events = () => failure(401);
  await create();
  await reports();
  assert.deepEqual(new Set(codes(errors)), new Set(['reports_delayed']));
  assert.deepEqual(ids(await open({ tenantId: 'acme', apiKey: 'new-key' }).reports()), ['e2b-1']);
});

test('reports that overflow the memory wait on disk, and none is lost', async (t) => {
  const { open, files } = setUp(t);
  const { create, server, errors, reports } = open({ maxQueuedReports: 10 });
  const arrived = new Set();
  server.events = () => failure(503);
  for (let count = 0; count < 250; count++) await create();

  server.events = (body) => {
    for (const id of ids(body.events)) arrived.add(id);
    return accepted(body);
  };
  await reports();
  assert.deepEqual([arrived.size, files()], [250, []]);
  assert.ok(!codes(errors).includes('reports_dropped'));
});

test('a file that a crash cut short is dropped once it is old, and other files are left alone', async (t) => {
  const { open, files } = setUp(t);
  await abandon(open, 'whole');
  const beside = (name) => join(files()[0], '..', name);
  const kept = [beside(`${Date.now()}-being-written.json`), beside('notes.json')];
  for (const file of [...kept, beside('1700000000000-cut.json')]) writeFileSync(file, '{"type":"sta');

  const { errors, reports } = open();
  assert.deepEqual(ids(await reports()), ['whole']);
  assert.deepEqual([files().sort(), codes(errors)], [kept, ['reports_dropped']]);
});

test('a folder that is cleaned away is made again', async (t) => {
  const { open, folder, files } = setUp(t);
  const { create } = open();
  await create();
  rmSync(folder, { recursive: true });
  await create();
  assert.equal(files().length, 1);
});

test('a spool that cannot be written is told once, and reports still go from memory', async (t) => {
  const { open, folder } = setUp(t);
  writeFileSync(folder, 'a file in the way');
  const { create, errors, reports } = open();
  await create();
  await create();
  assert.deepEqual([ids(await reports()), codes(errors)], [['e2b-1', 'e2b-2'], ['spool_failed']]);
});

test('a path in place of a spool, or a folder that is unset, is told and breaks nothing', async () => {
  for (const [spool, code] of [['/var/spool', 'bad_option'], [fileSpool(undefined), 'bad_option'], [fileSpool(' '), 'bad_option']]) {
    const { create, errors, reports } = wrap(['e2b'], { spool });
    await create();
    assert.deepEqual([ids(await reports()), codes(errors)], [['e2b-1'], [code]]);
  }
});
