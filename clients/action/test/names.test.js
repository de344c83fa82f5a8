import assert from 'node:assert/strict';
import { test } from 'node:test';

import { stringify } from 'yaml';

import { runAction } from './support/runner.js';

const names = {
  api: 'Test: server, worker (C#) #1',
  web: '"Smoke" | it\'s "fast" 🚀',
  e2e: '[e2e] ${{ matrix.os }} / *',
};
const jobs = 'api: a\nweb: b\ne2e: c';

for (const [form, text] of Object.entries({
  JSON: JSON.stringify(names),
  'JSON with a comment and a trailing comma': `# names\n${JSON.stringify(names, null, 2).replace('\n}', ',\n}')}`,
  lines: `api: ${names.api}\nweb: ${names.web}\ne2e: ${names.e2e}`,
  'untidy lines': `---\r\n# names\r\n  - "API" :${names.api}  \r\n\r\nweb:\t${names.web}\r\ne2e: '${names.e2e}' # matrix\r\n`,
  'single-quoted YAML': stringify(names, { defaultStringType: 'QUOTE_SINGLE' }),
  'double-quoted YAML': stringify(names, { defaultStringType: 'QUOTE_DOUBLE' }),
  'flow style': stringify(names, { collectionStyle: 'flow', lineWidth: 0 }),
})) {
  test(`names as ${form}`, async (t) => {
    const run = await runAction(t, { inputs: { jobs, names: text } });

    assert.equal(run.warnings, '');
    assert.deepEqual(run.sent.names, names);
  });
}

/** @type {[text: string, warning: RegExp, sent?: Record<string, string>][]} */
const mistakes = [
  ['api: Server\nwbe: Browser', /"wbe" is not a key in jobs/, { api: 'Server' }],
  ['api: Server\nBrowser tests', /"Browser tests" is left out/, { api: 'Server' }],
  ['api: Server\nweb:', /"web" has a blank name/, { api: 'Server' }],
  ['api: Server\nAPI: Worker', /"api" has two names/],
  ['{"api": ["Server"]}', /"api" has a name that is not text/],
  [`api: ${'🚀'.repeat(300)}`, /"api" has a name of more than \d+ bytes/],
  ['["Server"]', /must be "key: display name" lines/],
  ['api: Server # slow', /"# slow" is read as part of the name of "api"/, { api: 'Server # slow' }],
  ['api: Server, web: Browser', /", web: Browser" is read as part of the name/, { api: 'Server, web: Browser' }],
];

for (const [text, warning, sent] of mistakes) {
  test(`names ${JSON.stringify(text.slice(0, 40))} warns, and the jobs are still routed`, async (t) => {
    const run = await runAction(t, { inputs: { jobs, names: text, 'fail-on-error': 'true' } });

    assert.match(run.warnings, warning);
    assert.deepEqual(run.sent.names, sent);
    assert.equal(run.outputs.runners, '{"api":"moved-a","web":"moved-b","e2e":"moved-c"}');
    assert.equal(run.exitCode, 0);
  });
}
