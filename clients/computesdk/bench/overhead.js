// The time that the wrapper adds to a create whose routing answer is cached.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { costgraph } from '@costgraph/computesdk';
import { fileSpool } from '@costgraph/computesdk/node';
import { createOptions, instantProvider, startServer } from './workload.js';

const WARM_UP = 2_000;
const CREATES = 50_000;

async function measure(provider, count) {
  const times = new Float64Array(count);
  const cpuBefore = process.cpuUsage();
  for (let run = 0; run < count; run++) {
    const options = createOptions(run);
    const start = performance.now();
    await provider.sandbox.create(options);
    times[run] = performance.now() - start;
    await setImmediate(); // Lets reports go out, as a real create's I/O would.
  }
  await provider.flush?.();
  const { user, system } = process.cpuUsage(cpuBefore);
  times.sort();
  return { median: times[count / 2], p99: times[count * 0.99], 'CPU a create': (user + system) / 1000 / count };
}

const { baseUrl, received, stop } = await startServer();
const providers = ['modal', 'vercel', 'northflank'].map(instantProvider);
const options = { apiKey: 'key', baseUrl, providers, onError: console.error };
const folder = mkdtempSync(join(tmpdir(), 'costgraph-bench-'));
const subjects = {
  'provider alone': providers[0],
  wrapped: costgraph(options),
  'with a spool': costgraph({ ...options, spool: fileSpool(folder) }),
};

console.log(`Milliseconds, over ${CREATES} creates:`);
for (const [name, provider] of Object.entries(subjects)) {
  await measure(provider, WARM_UP);
  const figures = Object.entries(await measure(provider, CREATES)).map(([label, ms]) => `${label} ${ms.toFixed(4)}`);
  console.log(`  ${name.padEnd(16)}${figures.join('   ')}`);
}
console.log(`  The server had ${received.routeCalls} routing calls and ${received.reports} reports, for ${2 * (WARM_UP + CREATES)} creates.`);
await stop();
rmSync(folder, { recursive: true });
