import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

import { parse } from 'yaml';

import { startServer } from './server.js';

/** @import { TestContext } from 'node:test' */
/** @import { Responder } from './server.js' */

/**
 * @typedef {object} Step
 * @property {Record<string, string>} [inputs] on top of a working address, key and default
 * @property {NodeJS.ProcessEnv} [env]
 * @property {unknown} [event] written as it is if a string, else as JSON
 * @property {Responder} [respond]
 */

const root = fileURLToPath(new URL('../..', import.meta.url));

/** @type {{ inputs: Record<string, { default?: string }>, outputs: object, runs: { main: string } }} */
export const manifest = parse(readFileSync(join(root, 'action.yml'), 'utf8'));

export const apiKey = 'ap_keyForTests0123456789';

/**
 * Runs the action as GitHub's runner does, against a stand-in server.
 * @param {TestContext} t
 * @param {Step} [step]
 */
export async function runAction(t, { inputs, env, event = { repository: { private: true } }, respond } = {}) {
  const server = await startServer(t, respond);
  const folder = mkdtempSync(join(tmpdir(), 'autopilot-action-'));
  t.after(() => rmSync(folder, { recursive: true }));

  /** @type {(name: string, content?: string) => string} */
  const file = (name, content = '') => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const files = {
    GITHUB_EVENT_PATH: file('event.json', typeof event === 'string' ? event : JSON.stringify(event)),
    GITHUB_OUTPUT: file('output'),
    GITHUB_STEP_SUMMARY: file('summary'),
  };

  const child = spawn(process.execPath, [join(root, manifest.runs.main)], {
    cwd: folder,
    // A hung action is killed, and its test then fails on the exit code.
    timeout: 30_000,
    env: {
      GITHUB_REPOSITORY: 'acme/api',
      GITHUB_REPOSITORY_ID: '123456789',
      GITHUB_SERVER_URL: 'https://github.com',
      RUNNER_NAME: 'GitHub Actions 1000000042',
      GITHUB_WORKFLOW: 'CI',
      GITHUB_WORKFLOW_REF: 'acme/api/.github/workflows/ci.yml@refs/heads/main',
      GITHUB_RUN_ID: '19876543210',
      GITHUB_RUN_ATTEMPT: '2',
      GITHUB_JOB: 'route',
      GITHUB_EVENT_NAME: 'push',
      ...files,
      ...inputVariables({ 'api-url': server.url, 'api-key': apiKey, default: 'ubuntu-latest', ...inputs }),
      ...env,
    },
  });
  const [stdout, stderr, [exitCode]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  assert.equal(stderr, '');

  const commands = readCommands(stdout);
  return {
    exitCode,
    stdout,
    commands,
    warnings: commands.flatMap(({ name, data }) => (name === 'warning' ? [data] : [])).join('\n'),
    outputs: readOutputs(readFileSync(files.GITHUB_OUTPUT, 'utf8')),
    summary: readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8'),
    requests: server.requests,
    sent: server.requests[0]?.body,
  };
}

/**
 * The runner sets a variable for every declared input, given or not.
 * @param {Record<string, string>} given
 */
function inputVariables(given) {
  for (const name of Object.keys(given)) assert.ok(name in manifest.inputs, `action.yml lacks the input ${name}`);
  return Object.fromEntries(
    Object.entries(manifest.inputs).map(([name, input]) => [`INPUT_${name.toUpperCase()}`, given[name] ?? input.default ?? '']),
  );
}

/**
 * Finds workflow commands, in both the `::name::` and the `##[name]` form.
 * @param {string} stdout
 */
function readCommands(stdout) {
  return stdout.split(/\r\n|\r|\n/).flatMap((line) => {
    const [, name, data = ''] = /^\s*::(\S+?)(?: .*?)?::(.*)$/.exec(line) ?? /##\[([^\s\]]+).*?\](.*)/.exec(line) ?? [];
    return name ? [{ name, data: data.replace(/%(0A|0D|25)/g, (escape) => decodeURIComponent(escape)) }] : [];
  });
}

/** @param {string} content */
function readOutputs(content) {
  /** @type {Record<string, string>} */
  const outputs = {};
  const rest = content.replace(/([\w-]+)<<(.+)\n([^]*?)\n\2\n/gy, (_, name, _delimiter, value) => {
    outputs[name] = value;
    return '';
  });
  assert.equal(rest, '', 'the output file holds text outside its blocks');
  return outputs;
}
