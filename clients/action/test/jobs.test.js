import assert from 'node:assert/strict';
import { test } from 'node:test';

import { stringify } from 'yaml';

import { parseJobs } from '../src/jobs.js';
import { runAction } from './support/runner.js';

const jobs = {
  build: { default: 'depot-ubuntu-24.04', cpu: 8, ram_gb: 7.5, docker: true, secrets: false, providers: ['depot', 'github'] },
  train: ['self-hosted', 'size:large'],
  port: { default: { group: 'heavy', labels: ['a', 'b'] }, os: 'linux', arch: 'arm64', gpu: true },
  test: 'macos-15',
  render: { group: 'heavy' },
};

for (const [form, text] of Object.entries({
  JSON: JSON.stringify(jobs),
  'JSON with a comment and trailing commas': `# jobs\n${JSON.stringify(jobs, null, 2).replace(/(["\]}])\n/g, '$1,\n')}`,
  'indented YAML': stringify(jobs),
  'YAML with lists level with their keys': stringify(jobs, { indentSeq: false }),
  'YAML with tabs, comments and Windows line endings': stringify(jobs).replaceAll('  ', '\t').replaceAll('\n', ' # note\r\n\r\n'),
  'flow style on one line': stringify(jobs, { collectionStyle: 'flow', lineWidth: 0 }),
  'flow style over several lines': stringify(jobs, { collectionStyle: 'flow', lineWidth: 20 }),
  'people type them': `
build: {Default: "depot-ubuntu-24.04", CPU: 8 cores, ram: 7.5 GB, docker: yes, secrets: No, providers: Depot, GitHub}
train: [self-hosted,size:large], port: {group: heavy, labels: [a, b], os: Linux, arch: ARM64, gpu: 2}
test:
  default: macos-15
  cpu:
render: {group: heavy}`,
})) {
  test(`jobs with needs, lists and groups as ${form}`, async (t) => {
    const run = await runAction(t, { inputs: { jobs: text } });

    assert.equal(run.warnings, '');
    assert.deepEqual(run.sent.jobs, jobs);
    assert.deepEqual(JSON.parse(run.outputs.runners ?? ''), {
      ...jobs,
      build: 'moved-depot-ubuntu-24.04',
      port: jobs.port.default,
      test: 'moved-macos-15',
    });
  });
}

test('a job with only needs takes the default input', () => {
  assert.deepEqual(parseJobs('build: {cpu: 8}', 'ubuntu-latest').jobs.get('build'), { default: 'ubuntu-latest', needs: { cpu: 8 } });
});

/** @type {[job: string, message: RegExp, kept?: unknown][]} */
const mistakes = [
  ['{default: windows-2025, cpu: many}', /"build" cpu must be a whole number/, 'windows-2025'],
  ['{default: [a, b], ram: 4, ram_gb: 8}', /"build" ram_gb is given twice/, ['a', 'b']],
  ['\n  default: windows-2025\n  cores: 8', /unknown field "cores"\. A job's fields are default, cpu/, 'windows-2025'],
  ['\n  default: windows-2025\n  docker', /"build" must hold "field: value" pairs, not "docker"/, 'windows-2025'],
  ['{docker: maybe}', /"build" docker must be true or false/, 'ubuntu-latest'],
  ['{defualt: windows-2025}', /unknown field "defualt"/],
  ['{group: heavy, lables: [a]}', /unknown field "lables"/],
  ['{default: a, default: b}', /has default twice/],
  ['{default: a, group: heavy}', /has group or labels beside default/],
  ['[self-hosted, gpu', /"build" lacks a closing \]/],
];

for (const [job, message, kept] of mistakes) {
  test(`the job ${JSON.stringify(job)} is refused, and ${kept ? 'keeps its default' : 'gets no output'}`, async (t) => {
    const run = await runAction(t, { inputs: { jobs: `build: ${job}\ntest: [a]` } });

    assert.match(run.warnings, message);
    assert.equal(run.outputs.runners, JSON.stringify({ build: kept, test: ['a'] }));
    assert.deepEqual(run.requests, []);
  });
}

test('a need after a label is read as a job, with a warning', () => {
  for (const text of ['build: a\n  providers: github', 'build: a, cpu: 8']) {
    const { jobs, problems, warnings } = parseJobs(text, '');

    assert.equal(jobs.size, 2);
    assert.deepEqual(problems, []);
    assert.match(warnings.join(), /is read as a job/);
  }
  assert.deepEqual(parseJobs('build: a\ndocker: ubuntu-latest', '').warnings, []);
});
