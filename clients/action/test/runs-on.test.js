import assert from 'node:assert/strict';
import { test } from 'node:test';

import { parseRunsOn } from '../src/runs-on.js';
import { runAction } from './support/runner.js';
import { decide, refuse } from './support/server.js';

/** @import { Step } from './support/runner.js' */

const list = ['self-hosted', 'gpu'];
const group = { group: 'big pool', labels: list };

/** @type {[text: string, runsOn: unknown][]} */
const forms = [
  ['[self-hosted, gpu]', list],
  ['["self-hosted","gpu"]', list],
  ["[ 'self-hosted' , , gpu, ] # training", list],
  ['\'["self-hosted", "gpu"]\'', list],
  ['[\r\n  self-hosted, # ours\r\n  gpu\r\n]', list],
  ['- self-hosted\r\n\r\n# ours\r\n- "gpu"', list],
  ['[ubuntu-latest]', ['ubuntu-latest']],
  ['[self-hosted,image=ami:1, "a,b=c"]', ['self-hosted', 'image=ami:1', 'a,b=c']],
  ['- ubuntu-latest', 'ubuntu-latest'],
  ['{group: big pool, labels: [self-hosted, gpu]}', group],
  [JSON.stringify(group, null, 2), group],
  ['Group: "big pool"\nlabels:\n  - self-hosted\n  - gpu', group],
  ['group: big pool\nlabels:\n- self-hosted\n- gpu', group],
  ['{group: heavy}', { group: 'heavy' }],
  ['group: heavy\nlabels: gpu', { group: 'heavy', labels: 'gpu' }],
];

for (const [text, runsOn] of forms) {
  test(`the default ${JSON.stringify(text)} is read as ${JSON.stringify(runsOn)}`, () => {
    assert.deepEqual(parseRunsOn(text), runsOn);
  });
}

/** @type {[text: string, message: RegExp][]} */
const mistakes = [
  ['[self-hosted, gpu', /lacks a closing \]/],
  ['{group: heavy]', /lacks a closing \}/],
  ['[self-hosted] gpu', /has "gpu" after its closing \]/],
  ['[]', /a list with no label/],
  ['[a, [b]]', /must be one runner label/],
  ['["a", null, {}]', /must be one runner label, not \{\}/],
  ['self-hosted, gpu', /or a list such as \[self-hosted, gpu\]/],
  ['{}', /needs a group or labels/],
  ['{heavy}', /must hold "field: value" pairs, not "heavy"/],
  ['{group: a, group: b}', /has group twice/],
  ['{group: a, label: b}', /has the field "label"/],
];

for (const [text, message] of mistakes) {
  test(`the default ${text} is refused`, () => {
    assert.throws(() => parseRunsOn(text), message);
  });
}

const inputs = {
  default: '[self-hosted, gpu]',
  jobs: 'test: ubuntu-latest\ntrain:\nrender: {group: big pool, labels: [self-hosted, gpu]}',
};

test('a list and a group are sent as JSON and kept, while the other job moves', async (t) => {
  const run = await runAction(t, { inputs });

  assert.deepEqual(run.sent.default, list);
  assert.deepEqual(run.sent.jobs, { test: 'ubuntu-latest', train: list, render: group });
  assert.equal(run.outputs.runner, '["self-hosted","gpu"]');
  assert.equal(run.outputs.runners, JSON.stringify({ test: 'moved-ubuntu-latest', train: list, render: group }));
  assert.match(run.summary, /train.*self-hosted.*is never moved/);
  assert.equal(run.warnings, '');
});

const keptForFork = { runner: 'ubuntu-latest', reason: 'fork' };

/** @type {[cause: string, step: Step][]} */
const fallbacks = [
  ['no key', { inputs: { 'api-key': '' } }],
  ['a bad input', { inputs: { cpu: 'many' } }],
  ['a timeout', { respond: () => {} }],
  ['an error', { respond: refuse(500, 'Oops.') }],
  ['a fork', { respond: decide({ runner: list, reason: 'fork', jobs: { test: keptForFork, train: { runner: list, reason: 'fork' } } }) }],
  ['an answer that moves a list', { respond: decide({ runner: 'ubicloud', jobs: { train: { runner: ['ubicloud'] } } }) }],
];

for (const [cause, step] of fallbacks) {
  test(`a list and a group are in the outputs after ${cause}`, async (t) => {
    const run = await runAction(t, { ...step, inputs: { ...inputs, ...step.inputs } });

    assert.equal(run.outputs.runner, '["self-hosted","gpu"]');
    assert.equal(run.outputs.runners, JSON.stringify({ test: 'ubuntu-latest', train: list, render: group }));
    assert.equal(run.exitCode, 0);
  });
}
