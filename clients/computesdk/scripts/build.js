// Compiles src/ to dist/, once as ESM and once as CommonJS.
// `npm pack` runs this on a fresh clone, so it needs nothing installed: npm fetches the compiler alone,
// and checking types is left to `npm run typecheck`.
import { execSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';

const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

function compile(flags) {
  // --no-dry-run: `npm pack --dry-run` hands its flag down, and the compiler would not be fetched.
  const npmExec = `npm exec --yes --no-dry-run --prefer-offline --package typescript@${devDependencies.typescript}`;
  execSync(`${npmExec} -- tsc --project tsconfig.build.json --noCheck ${flags}`, { stdio: 'inherit' });
}

rmSync('dist', { recursive: true, force: true });
compile('--outDir dist/esm');
compile('--outDir dist/cjs --module commonjs --moduleResolution node10');
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
