// Follows the install steps of the README, from a copy of this folder with nothing installed or built.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'costgraph-pack-'));
const clone = join(scratch, 'clone');
const app = join(scratch, 'app');
const installed = join(app, 'node_modules/@costgraph/computesdk');
const manifest = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

// Without this folder's tools on the PATH, which `npm test` puts there and a user would not have.
const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules')).join(delimiter);

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe', env: { ...process.env, PATH } }).trim();
}

before(() => {
  const filter = (path) => !['node_modules', 'dist'].includes(basename(path));
  cpSync(here, join(clone, 'clients/computesdk'), { recursive: true, filter });
  const tarball = run(clone, 'npm', 'pack', './clients/computesdk').split('\n').at(-1);
  assert.equal(tarball, 'costgraph-computesdk-0.2.0.tgz');

  mkdirSync(app);
  writeFileSync(join(app, 'package.json'), '{}');
  const computesdk = `computesdk@${manifest(here).devDependencies.computesdk}`;
  run(app, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', join(clone, tarball), computesdk);
});

after(() => rmSync(scratch, { recursive: true, force: true }));

test('the package holds the build and its papers, and depends on nothing', () => {
  assert.deepEqual(readdirSync(installed).sort(), ['LICENSE', 'README.md', 'dist', 'package.json']);
  assert.equal(manifest(installed).dependencies, undefined);
});

const USE = `
  const sandbox = { create: async (options) => ({ sandboxId: options.deploymentPlan }), getById() {}, destroy() {} };
  compute.setConfig({ provider: costgraph({ apiKey: '', spool: fileSpool('unused'), providers: [{ name: 'northflank', sandbox }] }) });
  compute.sandbox.create({ sizeClass: 'lg' }).then(({ sandboxId }) => console.log(sandboxId));`;

for (const [file, imports] of Object.entries({
  'app.mjs': `
    import { costgraph } from '@costgraph/computesdk';
    import { fileSpool } from '@costgraph/computesdk/node';
    import { compute } from 'computesdk';`,
  'app.cjs': `
    const { costgraph } = require('@costgraph/computesdk');
    const { fileSpool } = require('@costgraph/computesdk/node');
    const { compute } = require('computesdk');`,
})) {
  test(`it works from ${file}`, () => {
    writeFileSync(join(app, file), imports + USE);
    assert.equal(run(app, process.execPath, file), 'nf-compute-400');
  });
}

const TYPED_USE = `
  import { costgraph, InstanceSizeError, type SizeClass } from '@costgraph/computesdk';
  import { fileSpool } from '@costgraph/computesdk/node';
  import { compute, type ExplicitComputeConfig } from 'computesdk';

  declare const provider: NonNullable<ExplicitComputeConfig['provider']>;
  const cg = costgraph({ apiKey: undefined, providers: [provider], fetch, onError: (error) => console.log(error.code) });
  costgraph({ apiKey: '', providers: [provider], spool: fileSpool('spool'), safeToLose: ['envs'], stopOverBudget: true });
  compute.setConfig({ provider: cg });

  export async function use(sizeClass: SizeClass): Promise<string> {
    // @ts-expect-error: not a size
    await cg.instances.create({ sizeClass: 'medium' }).catch((error) => error instanceof InstanceSizeError && error.code);
    const sandbox = await cg.instances.create({ sizeClass, metadata: { agent: 'researcher' } });
    // @ts-expect-error: the sandbox has a real type
    sandbox.missing();
    await cg.flush(100);
    return (await sandbox.runCommand('ls')).stdout;
  }`;

const tsc = (cwd, ...args) =>
  run(cwd, process.execPath, join(here, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict', '--target', 'es2022', ...args);

test('its types check from ESM and from CommonJS', () => {
  const files = ['typed.mts', 'typed.cts'];
  for (const file of files) writeFileSync(join(app, file), TYPED_USE);
  assert.equal(tsc(app, '--module', 'node16', ...files), '');
});

test('its types take the real provider packages', () => {
  assert.equal(tsc(here, '--module', 'node16', '--skipLibCheck', 'test/support/typed-providers.ts'), '');
});
