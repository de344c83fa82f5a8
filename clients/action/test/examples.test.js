import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { parse } from 'yaml';

import { runAction } from './support/runner.js';

/** @param {string} path from the root of the repository */
const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

/** @param {string} name */
const setupWorkflow = (name) => read(`views/citab/workflows/${name}.yml`);

const readme = read('clients/action/README.md');

test("the docs show the Setup page's workflows", () => {
  for (const name of ['one-job', 'several-jobs', 'reusable']) assert.ok(read('docs/ci-setup.md').includes(setupWorkflow(name)), name);
  assert.ok(readme.includes(setupWorkflow('several-jobs')));
});

test('the workflow with several jobs lists and names each job that it routes', async (t) => {
  const { route, ...routed } = parse(setupWorkflow('several-jobs')).jobs;
  const { jobs, names } = route.steps[0].with;
  const run = await runAction(t, { inputs: { default: '', jobs, names } });

  assert.equal(run.warnings, '');
  assert.deepEqual(Object.keys(run.sent.names), Object.keys(routed));
  for (const [key, job] of Object.entries(routed)) {
    const runsOn = job['runs-on'] ?? job.with.runner;
    assert.ok(runsOn.includes(`.${key} || '${run.sent.jobs[key]}'`), runsOn);
  }
});

test("the README's jobs and names are read as it says", async (t) => {
  const examples = [...readme.matchAll(/^(?:jobs|names): \|\n[^`]+/gm)];
  const inputs = parse(examples.join(''));
  const run = await runAction(t, { inputs });

  assert.equal(run.warnings, '');
  assert.deepEqual(run.sent.jobs, parse(inputs.jobs));
  assert.deepEqual(run.sent.names, { lint: 'Style: Go, C# | docs 🧹', test: 'Unit tests on Node *' });
});
