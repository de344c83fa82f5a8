import assert from 'node:assert/strict';
import { test } from 'node:test';

import { runAction } from './support/runner.js';
import { decide, refuse } from './support/server.js';

/** @import { Step } from './support/runner.js' */

const markup = '##[error]x %0A </code></table><img src=x> [link](x) `a` | **b** &lt;';
const multiline = `x\nEOF\nextra=1\r::error::x\u2028::error::x\n\n# ${markup}`;

/** @type {[source: string, step: Step, outputs: Record<string, string>][]} */
const sources = [
  [
    'a job name',
    { inputs: { jobs: JSON.stringify({ [multiline]: 'macos-15' }) } },
    { runners: JSON.stringify({ [multiline]: 'moved-macos-15' }) },
  ],
  ['a job name that starts like a command', { inputs: { jobs: '"::error::x": a' } }, { runners: '{"::error::x":"moved-a"}' }],
  ['a job named __proto__', { inputs: { jobs: '__proto__: a' } }, { runners: '{"__proto__":"moved-a"}' }],
  ['a label', { inputs: { default: markup } }, { runner: markup }],
  ['a label of several lines', { inputs: { default: multiline } }, { runner: '' }],
  ["a job's label of several lines", { inputs: { jobs: JSON.stringify({ test: multiline }) } }, { runners: '{}' }],
  ['a label in a list', { inputs: { default: JSON.stringify(['a', markup]) } }, { runner: JSON.stringify(['a', markup]) }],
  ['a key in names', { inputs: { names: JSON.stringify({ [multiline]: 'Tests' }) } }, { runner: 'moved-ubuntu-latest' }],
  ['a bad input', { inputs: { cpu: multiline } }, { runner: 'ubuntu-latest' }],
  ["the server's message", { respond: refuse(400, multiline) }, { runner: 'ubuntu-latest' }],
  ["the server's runner", { respond: decide({ runner: multiline }) }, { runner: 'ubuntu-latest' }],
  ['a runner with shell syntax', { respond: decide({ runner: 'a$(b)' }) }, { runner: 'ubuntu-latest' }],
  [
    "the server's reason and id",
    { respond: decide({ runner: 'ubicloud', reason: multiline, decision_id: multiline }) },
    { runner: 'ubicloud', 'decision-id': '' },
  ],
];

for (const [source, step, outputs] of sources) {
  test(`${source} adds no output, command or markup`, async (t) => {
    const run = await runAction(t, step);

    assert.deepEqual(Object.keys(run.outputs), ['runner', 'runners', 'decision-id']);
    for (const [name, value] of Object.entries(outputs)) assert.equal(run.outputs[name], value);

    assert.match(run.commands.map(({ name }) => name).join(' '), /^add-mask( warning)?$/);
    assert.doesNotMatch(run.warnings, /\n|##\[/);

    // A blank line would end the HTML block and turn Markdown back on.
    const [, block = '', ...laterBlocks] = run.summary.trim().split(/\n\s*\n/);
    assert.deepEqual(laterBlocks, []);
    assert.equal(block.split('</table>').length, 2);
    assert.doesNotMatch(block.replace(/<\/?(table|tr|th|td|p|code)>|&#\d+;/g, ''), /[<>&[\]`*|\r]/);
    assert.equal(run.exitCode, 0);
  });
}
